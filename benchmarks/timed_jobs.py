"""What speed.py times, on the files that `timed_calls.prepare` leaves in the working directory."""

from dataclasses import dataclass, field

PASSPHRASE = "benchmark"


@dataclass(frozen=True)
class Job:
    secret: str  # a file or a folder; message.txt goes as text
    stego: str  # a file, or a folder for parts
    options: dict = field(default_factory=dict)  # by the library's names
    cover: str = "cover.jpg"
    to_key: bool = False


JOBS = {
    "file in a JPEG": Job("small.bin", "file.jpg"),
    "picture in a JPEG": Job("secret.jpg", "picture.jpg"),
    "picture in a JPEG, from a PNG": Job("secret.jpg", "encoded.jpg", cover="cover.png"),
    "message to a public key": Job("message.txt", "message.jpg", to_key=True),
    "folder in a JPEG": Job("folder", "folder.jpg"),
    "file in a PNG": Job("full.bin", "file.png"),
    "picture in a PNG": Job("secret.jpg", "picture.png"),
    "robust": Job("secret.jpg", "robust.jpg", {"method": "robust"}),
    "neural": Job("secret.jpg", "neural.png", {"method": "neural"}),
}
# Timed at one size, since it is the count of covers that grows.
PARTS = {
    f"file across {count} covers": Job(f"{count}.bin", f"sent-{count}", cover=f"covers-{count}")
    for count in (4, 40)
}
# Reveals that find nothing: the picture, and the passphrase.
FAILURES = {
    "wrong passphrase, JPEG": ("file.jpg", "wrong"),
    "wrong passphrase, PNG": ("file.png", "wrong"),
    "ordinary JPEG": ("cover.jpg", PASSPHRASE),
}
