"""`higan serve` as a real process, spoken to over HTTP."""

import base64
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import httpx
import numpy as np
import pytest
from PIL import Image
from skimage import data as photos

import higan
from higan.pictures import Upload
from higan.pictures.metrics import psnr
from higan.web.gate import MAX_HELD_REQUESTS, MAX_REQUEST_BYTES
from higan.web.uploads import MAX_FILES


def photo(name, format="PNG", size=(320, 240), **options):
    buffer = BytesIO()
    Image.fromarray(getattr(photos, name)()).resize(size).save(buffer, format, quality=90, **options)
    return buffer.getvalue()


def noise(size):
    return np.random.default_rng(0).bytes(size)


COVER, JPEG, SECRET = photo("coffee"), photo("coffee", "JPEG"), photo("astronaut", size=(128, 128))
COVERS = [(f"{name}.jpg", photo(name, "JPEG")) for name in ("coffee", "chelsea", "astronaut")]
PASSPHRASE = "correct hörse"
JSON, LINES = "application/json", "application/x-ndjson"
SERVE = ["serve", "--no-browser", "--port"]

# The command, with a word for each file that it opens to write. JPEG coefficients pass through a memfd.
WATCHED = """
import os, re, sys
def watch(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        if not re.fullmatch(r"(/proc/self/fd/|/dev/fd/)?\\d+", str(arguments[0])):
            print("opened to write:", arguments[0], flush=True)
sys.addaudithook(watch)
from higan.cli import main
main()
"""


@contextmanager
def serving():
    """The address of a server that must log nothing, write nothing, and leave its empty home untouched."""

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"

    with TemporaryDirectory() as home:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_"))}
        options = {"env": kept | {"HOME": home, "TMPDIR": home}, "cwd": home, "preexec_fn": hear_interrupts}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        os.utime(home, (0, 0))  # so that even a file that came and went shows
        with subprocess.Popen([sys.executable, "-Bc", WATCHED, *SERVE, "0"], **options, **pipes) as process:
            try:
                greeting = process.stdout.readline()
                address = re.search(r"http://127\.0\.0\.1:\d+", greeting)
                assert address, greeting
                yield address[0]
                process.send_signal(signal.SIGINT)
                assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)
                assert (list(Path(home).iterdir()), Path(home).stat().st_mtime) == ([], 0)
            finally:
                process.kill()


@pytest.fixture(scope="module")
def client():
    unpooled = httpx.Limits(max_keepalive_connections=0)  # the server may close an idle one as it is reused
    with (
        serving() as address,
        httpx.Client(base_url=address, timeout=120, limits=unpooled, trust_env=False) as client,
    ):
        yield client


def post(client, verb, accept="*/*", **fields):
    """Bytes and (name, bytes) are files. A list repeats its field."""
    pairs = [
        (name, each) for name, value in fields.items() for each in (value if type(value) is list else [value])
    ]
    files = [(name, value) for name, value in pairs if isinstance(value, bytes | tuple)]
    data = {name: value for name, value in fields.items() if name not in dict(files) and value is not None}
    return client.post(f"/api/{verb}", files=files, data=data, headers={"Accept": accept})


def hide(client, accept="*/*", **fields):
    defaults = {"cover": ("holiday.png", COVER), "secret": SECRET, "passphrase": PASSPHRASE}
    return post(client, "hide", accept, **defaults | fields)


def reveal(client, accept="*/*", **fields):
    return post(client, "reveal", accept, **{"passphrase": PASSPHRASE} | fields)


def holds(cover, method="stealth", format="jpg"):
    return higan.capacity(Upload(cover, "cover"), format=format)[method]


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", compression, compresslevel=1) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def png(image):
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def pixels(file):
    """Of a file, or of a preview."""
    data = base64.b64decode(file.removeprefix("data:image/png;base64,")) if isinstance(file, str) else file
    return np.asarray(Image.open(BytesIO(data)).convert("RGB"))


@contextmanager
def begun(client, *headers):
    """A request whose body has not been sent."""
    head = ["POST /api/detect HTTP/1.1", "Host: localhost", "Content-Type: multipart/form-data; boundary=b"]
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*head, *headers, "", ""]).encode())
        yield connection


def test_a_picture_goes_there_and_back_as_files(client):
    stego = hide(client)
    facts = json.loads(stego.headers["higan-facts"])
    assert (facts["name"], facts["method"], facts["size"]) == ("holiday.png", "stealth", len(stego.content))
    assert facts["psnr"] == pytest.approx(psnr(pixels(COVER), pixels(stego.content)))
    # With the line break that curl reads from a file.
    secret = post(client, "reveal", stego=stego.content, passphrase=PASSPHRASE + "\n")
    assert psnr(pixels(SECRET), pixels(secret.content)) > 20
    assert secret.content == higan.reveal(Upload(stego.content, "stego"), passphrase=PASSPHRASE).to_bytes()


def test_previews_show_the_file_and_what_it_reveals(client):
    answer = hide(client, JSON, previews=True).json()
    stego, previews = base64.b64decode(answer["data"]), answer["previews"]
    assert np.array_equal(pixels(previews["cover"]), pixels(COVER))
    assert np.array_equal(pixels(previews["stego"]), pixels(stego))
    change = np.abs(pixels(stego).astype(int) - pixels(COVER))
    for gain in (5, 10, 20):
        assert np.array_equal(pixels(previews["residuals"][str(gain)]), np.minimum(gain * change, 255))
    revealed = np.asarray(higan.reveal(Upload(stego, "stego"), passphrase=PASSPHRASE).image)
    assert np.array_equal(pixels(previews["received"]["secret"]), revealed)
    assert previews["received"]["psnr"] == pytest.approx(psnr(pixels(SECRET), revealed))


def test_a_scaled_residual_keeps_its_strength(client):
    cover = photo("coffee", size=(2600, 96))
    answer = hide(
        client, JSON, cover=cover, secret=noise(30_000), allow_detectable=True, previews=True
    ).json()
    change = np.abs(pixels(base64.b64decode(answer["data"])).astype(int) - pixels(cover))
    residual = pixels(answer["previews"]["residuals"]["20"])
    assert residual.shape == (32, 867, 3)
    assert residual.mean() == pytest.approx(20 * change.mean(), rel=0.15)


def test_progress_comes_before_the_result(client):
    *steps, last = map(json.loads, hide(client, LINES, secret=b"a note", format="jpg").text.splitlines())
    assert steps and all(0 <= step["progress"]["done"] <= step["progress"]["total"] for step in steps)
    assert (last["result"]["name"], last["result"]["method"]) == ("holiday.jpg", "stealth")
    stego = base64.b64decode(last["result"]["data"])
    assert post(client, "reveal", stego=stego, passphrase=PASSPHRASE).content == b"a note"
    wrong = post(client, "reveal", LINES, stego=stego, passphrase="wrong").text.splitlines()[-1]
    assert json.loads(wrong)["problem"]["kind"] == "NothingFoundError"


def test_the_papers_model_needs_no_passphrase(client):
    cover = photo("coffee", size=(64, 64))
    stego = hide(client, cover=cover, passphrase=None, model="paper")
    assert "no passphrase" in json.loads(stego.headers["higan-facts"])["notices"][0]
    secret = post(client, "reveal", stego=stego.content, model="paper")
    assert secret.content == higan.reveal(Upload(stego.content, "stego"), model="paper").to_bytes()


@pytest.mark.parametrize("options", [{}, {"format": "jpg", "recipient": True}])
def test_capacity_is_the_librarys(client, options):
    expected = higan.capacity(Upload(COVER, "cover"), **options)
    assert post(client, "capacity", cover=COVER, **options).json() == {
        m: vars(c) for m, c in expected.items()
    }


def test_detect_tells_a_stego_from_its_cover(client):
    seen = post(client, "detect", picture=hide(client, method="neural").content).json()
    assert (seen["verdict"], seen["test"], seen["certain"]) == ("flagged", "signature", True)
    assert post(client, "detect", picture=COVER).json()["verdict"] == "not flagged"


@pytest.mark.parametrize(
    ("cover", "format", "name"),
    [(JPEG, None, "a.png"), (JPEG, "auto", "a.jpg"), (COVER, "auto", "a.png"), (COVER, "jpg", "a.jpg")],
    ids=["default", "like a JPEG", "like a PNG", "asked for"],
)
def test_a_message_goes_in_the_format_asked_for(client, cover, format, name):
    stego = hide(client, cover=("a.heic", cover), secret=None, text="Grüße\nat six", format=format)
    assert json.loads(stego.headers["higan-facts"])["name"] == name
    assert Image.open(BytesIO(stego.content)).format == Image.registered_extensions()[name[1:]]
    found = reveal(client, JSON, stego=stego.content).json()
    assert (found["kind"], found["text"], found["method"]) == ("text", "Grüße\nat six", "stealth")
    file = reveal(client, stego=stego.content)
    assert file.content.decode() == "Grüße\nat six" and "at six" not in str(file.headers)


def test_a_file_past_the_quiet_limit_needs_leave(client):
    limit = holds(JPEG).quiet_bytes
    request = {"cover": JPEG, "format": "jpg", "secret": noise(limit + 200)}
    problem = hide(client, **request).json()
    assert problem["kind"] == "DetectableError" and problem["needed"] > problem["room"] >= limit
    assert "allow_detectable=true" in problem["error"] and "--" not in problem["error"]
    stego = hide(client, allow_detectable=True, **request)
    assert reveal(client, stego=stego.content).content == request["secret"]


@pytest.mark.parametrize(("method", "limit"), [("stealth", "quiet_bytes"), ("robust", "file_bytes")])
def test_a_file_of_the_stated_capacity_fits_under_any_name(client, method, limit):
    name = base64.urlsafe_b64encode(noise(150)).decode()  # long, and no shorter for being compressed
    secret = (name, noise(getattr(holds(JPEG, method), limit)))
    assert post(client, "weigh", secret=secret).json() == {"kind": "file", "size": len(secret[1])}
    stego = hide(client, cover=JPEG, format="jpg", method=method, secret=secret)
    assert "name was shortened" in stego.headers["higan-facts"]
    assert reveal(client, stego=stego.content).content == secret[1]


def test_a_secret_is_weighed_compressed(client):
    assert post(client, "weigh", secret=b"ab" * 50_000).json()["size"] < 500
    assert post(client, "weigh", secret=SECRET).json() == {"kind": "picture", "size": None}
    assert post(client, "weigh", secret=SECRET, exact=True).json()["size"] == pytest.approx(
        len(SECRET), rel=0.02
    )


def test_metadata_stays_only_on_request(client):
    exif = Image.Exif()
    exif[271] = "Some camera"
    request = {"cover": photo("coffee", "JPEG", exif=exif), "format": "jpg", "secret": b"a note"}
    assert b"Some camera" not in hide(client, **request).content
    assert b"Some camera" in hide(client, keep_metadata=True, **request).content


@pytest.mark.parametrize("files", [{"a/.env": b"1", 'a/b/"c".txt': b"2", "d%22": b""}, {"a/only.txt": b"1"}])
def test_several_files_keep_their_paths(client, files):
    named = [(name.replace("%22", "%2522"), data) for name, data in files.items()]
    stego = hide(client, secret=named, folder=len(files) == 1).content
    found = reveal(client, JSON, stego=stego).json()
    assert unzipped(base64.b64decode(found["data"])) == files
    assert [file["name"] for file in found["files"]] == list(files)


def test_parts_come_as_a_zip_that_reveal_takes_back(client):
    secret = noise(sum(holds(cover).quiet_bytes for _, cover in COVERS))
    sent = hide(client, cover=COVERS, secret=secret).content
    parts = list(unzipped(sent).items())
    assert sorted(name for name, _ in parts) == sorted(name for name, _ in COVERS)
    assert all(part.startswith(b"\xff\xd8") for _, part in parts)
    assert reveal(client, stego=sent).content == secret
    mixed = [parts[2], ("other.png", COVER), zipped([*parts[:2], ("__MACOSX/._a.jpg", b""), ("empty/", b"")])]
    found = reveal(client, JSON, stego=mixed).json()
    assert (base64.b64decode(found["data"]), found["notices"]) == (secret, [])
    problem = reveal(client, stego=parts[:2]).json()
    assert (problem["field"], len(problem["missing"]), problem["count"]) == ("stego", 1, 3)


def test_a_key_stands_in_for_the_passphrase(client, tmp_path):
    keys, other = (client.post("/api/keygen").json() for _ in range(2))
    stego = hide(client, secret=b"a note", passphrase=None, recipient=keys["recipient"]).content
    for identity in (keys["identity"], keys["identity"].encode()):
        assert reveal(client, stego=stego, passphrase=None, identity=identity).content == b"a note"
    assert reveal(client, stego=stego, passphrase=None, identity=other["identity"]).status_code == 422
    (path := tmp_path / "key.txt").write_text(keys["identity"])
    problem = reveal(client, stego=stego, passphrase=None, identity=str(path)).json()
    assert (problem["field"], problem["kind"]) == ("identity", "InputError")


def test_passphrases_are_fresh(client):
    first, second = (client.post("/api/passphrase").json()["passphrase"] for _ in range(2))
    assert first != second and len(first.split()) == 6


def test_the_passphrase_is_blamed_only_when_it_is_known_to_be_wrong(client):
    signed = hide(client, secret=b"a note", method="robust", format="jpg").content
    assert reveal(client, stego=signed, passphrase="wrong").json()["field"] == "passphrase"
    assert reveal(client, stego=JPEG).json()["field"] == "stego"


def test_a_revealed_page_is_only_a_download(client):
    page = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
    stego = hide(client, secret=("../für dich; <b>.svg", page)).content
    secret = post(client, "reveal", "text/html,image/svg+xml", stego=stego, passphrase=PASSPHRASE)
    assert secret.content == page
    assert secret.headers["content-type"] == "application/octet-stream"
    assert secret.headers["x-content-type-options"] == "nosniff"
    assert secret.headers["cache-control"] == "no-store"
    kind, plain, encoded = secret.headers["content-disposition"].split("; ")
    assert (kind, plain) == ("attachment", 'filename="f_r dich_ _b_.svg"')
    assert unquote(encoded) == "filename*=UTF-8''für dich; _b_.svg"
    shown = post(client, "reveal", JSON, stego=stego, passphrase=PASSPHRASE, previews=True).json()
    assert shown["previews"] == {"secret": None}


@pytest.mark.parametrize(
    ("fields", "status", "field", "words"),
    [
        ({"passphrase": None}, 400, "passphrase", "a passphrase is needed"),
        ({"passphrase": "\n"}, 400, "passphrase", "a passphrase is needed"),
        ({"cover": None}, 400, "cover", "required"),
        ({"cover": "cover.png"}, 400, "cover", "send a file"),
        ({"cover": b"words"}, 422, "cover", "is not a PNG"),
        ({"secret": ("cut.png", SECRET[:999])}, 422, "secret", "cut.png is a truncated"),
        ({"secret": ("cut.png", SECRET[:999])}, 422, "secret", "; exact=true hides it"),
        ({"secret": noise(400_000)}, 422, "cover", "this cover holds"),
        ({"secret": None}, 400, "secret", "required"),
        ({"text": "and words"}, 400, "secret", "not both"),
        ({"secret": None, "text": b"\xff"}, 422, "text", "not UTF-8"),
        ({"secret": None, "text": b""}, 422, "text", "is empty"),
        ({"secret": [("../a", b"a"), ("b", b"b")]}, 422, "secret", "not a plain relative path"),
        ({"secret": [("a", b"a"), ("a", b"b")]}, 422, "secret", "would both be a"),
        ({"secret": [(str(n), b"") for n in range(MAX_FILES)]}, 413, None, "Too many files"),
        ({"passphrase": None, "recipient": "age1short"}, 400, "recipient", "not a public key"),
        (
            {"passphrase": None, "recipient": [higan.keygen().recipient] * 2},
            400,
            "recipient",
            "one recipient",
        ),
        ({"recipient": higan.keygen().recipient}, 400, "recipient", "not both"),
        ({"method": "magic"}, 400, "method", "unknown method"),
        ({"method": "neural", "format": "jpg"}, 400, "method", "JPEG would destroy"),
        ({"format": "gif"}, 400, "format", "cannot write"),
        ({"rate": "nan"}, 400, "rate", "bits a pixel"),
        ({"model": "paper"}, 400, "model", "takes no passphrase"),
        ({"model": "src/higan/weights/keyed"}, 400, "model", "'paper'"),
        ({"pasphrase": PASSPHRASE}, 400, "pasphrase", "not permitted"),
    ],
)
def test_a_problem_names_its_field(client, fields, status, field, words):
    response = hide(client, **fields)
    assert (response.status_code, response.json()["field"]) == (status, field)
    assert words in response.json()["error"]
    assert PASSPHRASE not in response.text


def test_a_malformed_body_is_a_problem(client):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    response = client.post("/api/hide", content=b"not a form", headers=headers)
    assert (response.status_code, response.json()["field"]) == (400, None)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example"}, 403),
        ({"Host": "site.example", "Origin": "http://site.example"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_senders_are_refused(client, headers, status):
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/api/capacity", files={"cover": COVER}, headers=headers).status_code == status


def test_a_large_upload_stays_off_the_disk(client):
    text = b"All work and no play. " * 60_000  # past the 1 MiB at which Starlette would spool
    stego = hide(client, secret=text, allow_detectable=True).content
    assert post(client, "reveal", stego=stego, passphrase=PASSPHRASE).content == text


def test_too_many_bytes_are_refused_before_they_are_sent(client):
    with begun(client, f"Content-Length: {MAX_REQUEST_BYTES + 1}") as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_too_many_bytes_are_refused_without_a_stated_length(client):
    def chunks():
        yield b'--b\r\nContent-Disposition: form-data; name="picture"; filename="a"\r\n\r\n'
        yield from [bytes(2**20)] * (MAX_REQUEST_BYTES // 2**20 + 1)

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/api/detect", content=chunks(), headers=headers).status_code == 413


@pytest.mark.parametrize("field", ["cover", "secret"])
def test_too_many_pixels_are_refused(client, field):
    response = hide(client, **{field: png(Image.new("1", (10_000, 10_000)))})
    assert (response.status_code, response.json()["field"]) == (413, field)


def test_many_pictures_meet_the_same_limits(client):
    huge, large = (png(Image.new("1", (side, side))) for side in (10_000, 8_000))
    for stegos, words in [
        ([COVER, huge], "65 megapixels"),
        (zipped([("a.png", huge)]), "65 megapixels"),
        ([large] * 24, "together"),
        (zipped((f"{n}.png", large) for n in range(24)), "together"),
        (zipped((f"{n}.png", b"") for n in range(MAX_FILES + 1)), "unpacks to more"),
        ([zipped([("a.png", bytes(MAX_REQUEST_BYTES))]), COVER], "unpacks to more"),
    ]:
        response = reveal(client, stego=stegos)
        assert (response.status_code, response.json()["field"]) == (413, "stego")
        assert words in response.json()["error"]


@pytest.mark.parametrize(
    "data", [zipped(COVERS)[:-30], zipped(COVERS, zipfile.ZIP_BZIP2), zipped([("a/", b"")])], ids=range(3)
)
def test_a_zip_of_no_use_is_a_problem(client, data):
    response = reveal(client, stego=data)
    assert (response.status_code, response.json()["field"]) == (422, "stego")


def test_a_full_server_says_busy_and_recovers(client):
    with ExitStack() as held:
        for _ in range(MAX_HELD_REQUESTS):
            connection = held.enter_context(begun(client, "Content-Length: 99", "Expect: 100-continue"))
            assert connection.recv(12) == b"HTTP/1.1 100"
        busy = post(client, "capacity", cover=COVER)
        assert (busy.status_code, busy.headers["retry-after"]) == (503, "2")
        assert client.get("/").status_code == 200
    for _ in range(100):  # until the server has seen the connections close
        if (status := post(client, "capacity", cover=COVER).status_code) != 503:
            break
        time.sleep(0.1)
    assert status == 200


def test_a_client_that_leaves_frees_its_worker(client):
    files = {"cover": COVER, "secret": SECRET}
    for _ in range(3):  # more than there are workers
        request = {"files": files, "data": {"passphrase": PASSPHRASE}, "headers": {"Accept": LINES}}
        with client.stream("POST", "/api/hide", **request) as response:
            assert "progress" in next(response.iter_lines())
    assert post(client, "capacity", cover=COVER).status_code == 200


def test_twenty_at_once_each_get_their_own_answer_or_busy(client):
    cover = photo("coffee", size=(256, 192))
    with ThreadPoolExecutor(20) as pool:
        responses = list(pool.map(lambda n: hide(client, cover=cover, secret=b"note %d" % n), range(20)))
    assert 200 in {response.status_code for response in responses}
    for number, response in enumerate(responses):
        if response.status_code == 200:
            found = higan.reveal(Upload(response.content, "stego"), passphrase=PASSPHRASE)
            assert found.data == b"note %d" % number
        else:
            assert response.status_code == 503 and "busy" in response.json()["error"]


def test_openapi_describes_every_call(client):
    paths = client.get("/openapi.json").json()["paths"]
    with_forms = {f"/api/{verb}" for verb in ("hide", "reveal", "capacity", "weigh", "detect")}
    assert set(paths) == with_forms | {"/api/keygen", "/api/passphrase", "/api/about"}
    assert all("multipart/form-data" in paths[path]["post"]["requestBody"]["content"] for path in with_forms)
    assert set(paths["/api/hide"]["post"]["responses"]["200"]["content"]) == {
        JSON,
        "application/octet-stream",
    }
    assert client.get("/docs").status_code == 404


def test_a_taken_port_is_one_line(client):
    second = subprocess.run(
        [sys.executable, "-m", "higan", *SERVE, str(client.base_url.port)],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert second.returncode == 2
    assert re.fullmatch(r"higan: cannot listen on port \d+: address already in use.*\n", second.stderr)
