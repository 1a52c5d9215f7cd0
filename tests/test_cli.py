import json
import os
import pty
import re
import resource
import subprocess
import sys

import pytest
from PIL import Image

import higan


@pytest.fixture(autouse=True)
def pictures(photo, textured, tmp_path):
    textured().save(tmp_path / "cover.png")
    Image.fromarray(photo("chelsea", 120, 90)).save(tmp_path / "моя кошка.png")
    (tmp_path / "notes.txt").write_text("meet at noon")


def test_a_picture_there_and_back(run, tmp_path):
    hidden = json.loads(
        run("hide", "cover.png", "моя кошка.png", "-o", "out.png", "--json", "--method", "neural").stdout
    )
    (tmp_path / "pass").write_bytes(b"\xef\xbb\xbfcorrect horse\r\n")
    found = run("reveal", "out.png", "-o", "back.png", "--json", "--passphrase-file", "pass", passphrase=None)
    assert (hidden["method"], json.loads(found.stdout)["width"]) == ("neural", 120)
    assert json.loads(run("compare", "моя кошка.png", "back.png", "--json").stdout)["psnr"] > 45
    assert json.loads(run("compare", "cover.png", "out.png", "--json").stdout)["psnr"] == hidden["psnr"]


def test_a_file_keeps_its_name_and_never_replaces_another(run, tmp_path):
    run("hide", "cover.png", "notes.txt", "-o", "out.jpg")
    (tmp_path / "notes.txt").write_text("mine")
    assert run("reveal", "out.jpg", "--force").returncode == higan.OutputError.exit_code
    (tmp_path / "notes.txt").unlink()
    assert run("reveal", "out.jpg").returncode == 0
    assert (tmp_path / "notes.txt").read_text() == "meet at noon"


def test_pipes(run):
    stego = run("hide", "cover.png", "-", "-o", "-", stdin=b"\0piped\xff").stdout
    assert run("reveal", "-", "-o", "-", stdin=stego).stdout == b"\0piped\xff"


@pytest.mark.parametrize(
    ("arguments", "passphrase", "code", "cause"),
    [
        ("hide cover.png notes.txt -o out.png", "", 2, "empty"),
        ("hide cover.png notes.txt -o out.png", None, 2, "HIGAN_PASSPHRASE"),
        ("hide cover.png cover.png -o out.jpg --method neural", "p", 2, "JPEG"),
        (
            "hide cover.png cover.png -o out.png --model paper --passphrase-file notes.txt",
            None,
            2,
            "no passphrase",
        ),
        ("hide missing.png notes.txt -o out.png", "p", 3, "missing.png"),
        ("hide notes.txt cover.png -o out.png", "p", 3, "notes.txt"),
        ("hide cover.png cover.png -o out.png --model nowhere", "p", 3, "nowhere"),
        ("hide cover.png - -o out.png", "p", 3, "empty"),
        ("hide cover.png -o out.png", "p", 2, "--text"),
        ("hide cover.png --text swordfish -o out.png", "p", 2, "never from an argument"),
        ("hide cover.png notes.txt -o out.png -r age1a -r age1b", None, 2, "one recipient"),
        ("hide cover.png notes.txt -o out.png -r swordfish", None, 2, "not a public key"),
        ("hide cover.png notes.txt -o out.png --format jpg", "p", 2, "contradicts"),
        ("hide . notes.txt -o out.png", "p", 2, "needs a folder"),
        ("hide . notes.txt -o .", "p", 7, "holds the covers"),
        ("reveal cover.png -o new/", "p", 4, "nothing found"),
        ("reveal cover.png -i notes.txt", None, 3, "secret key"),
        ("keygen -o notes.txt", None, 7, "never replaced"),
        ("reveal " + "x" * 300, "p", 3, "too long"),
        ("reveal cover.png -o out.png", "p", 4, "nothing found"),
        ("hide cover.png notes.txt -o cover.png --force", "p", 7, "input"),
        ("hide cover.png notes.txt -o no/out.png", "p", 7, "folder"),
    ],
)
def test_failures_are_one_line_and_leave_no_file(run, tmp_path, arguments, passphrase, code, cause):
    before = set(tmp_path.iterdir())
    result = run(*arguments.split(), passphrase=passphrase)
    (line,) = result.stderr.decode().splitlines()
    assert (result.returncode, result.stdout) == (code, b"")
    assert cause in line
    assert "swordfish" not in line
    assert set(tmp_path.iterdir()) == before


def on_a_terminal(folder, arguments, answers):
    """The exit code, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "HIGAN_PASSPHRASE"}
    environment |= {"TERM": "xterm", "COLUMNS": "100"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    command = [
        sys.executable,
        *(["-m", "higan", *arguments.split()] if isinstance(arguments, str) else arguments),
    ]
    process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
    os.close(theirs)
    screen = b""
    with (
        os.fdopen(ours, "r+b", buffering=0) as terminal,
        pytest.raises(OSError),
    ):  # it ends when the command does
        while part := terminal.read(1024):
            screen += part
            if answers and screen.endswith((b": ", b"own.\r\n")):
                answer = answers.pop(0)
                terminal.write(answer if answer.endswith(b"\x04") else answer + b"\n")
        raise OSError
    return process.wait(), screen


def test_the_prompt_asks_twice_without_echo(tmp_path):
    hide = "hide cover.png notes.txt -o out.png"
    assert on_a_terminal(tmp_path, hide, [b"swordfish", b"swordfist"])[0] == 2
    code, screen = on_a_terminal(tmp_path, hide, [b"swordfish", b"swordfish"])
    assert code == 0
    assert b"swordfish" not in screen
    assert higan.reveal(tmp_path / "out.png", passphrase="swordfish").data == b"meet at noon"


def test_an_empty_answer_makes_a_passphrase_and_shows_it_once(tmp_path):
    code, screen = on_a_terminal(tmp_path, "hide cover.png notes.txt -o out.jpg", [b""])
    (made,) = re.findall(rb"^    ([a-z]+(?: [a-z]+){5})\r$", screen, re.MULTILINE)
    assert (code, screen.count(made)) == (0, 1)
    assert higan.reveal(tmp_path / "out.jpg", passphrase=made.decode()).data == b"meet at noon"


def test_a_typed_message(tmp_path):
    assert (
        on_a_terminal(tmp_path, "hide cover.png --text -o out.jpg", [b"two\nlines\n\x04", b"p", b"p"])[0] == 0
    )
    assert higan.reveal(tmp_path / "out.jpg", passphrase="p").text == "two\nlines"


def test_a_message_is_printed_without_its_controls(run, tmp_path):
    message = "größe\x1b[2J\x9b\r\u202e\n\tend\n".encode()
    said = run("hide", "cover.png", "--text", "-o", "out.jpg", stdin=message).stderr.decode().splitlines()
    assert f"{(tmp_path / 'out.jpg').stat().st_size:,} bytes" in said[-3]
    assert "exactly" in said[-2]
    assert "travel as a file" in said[-1] and "--method robust" in said[-1]
    before = set(tmp_path.iterdir())
    assert run("reveal", "out.jpg").stdout.decode() == "größe\\x1b[2J\\x9b\\r\\u202e\n\tend\n"
    assert run("reveal", "out.jpg", "-o", "-").stdout == message
    info = run("reveal", "out.jpg", "--info").stdout
    assert b"message of 18 characters" in info and b"end" not in info
    assert set(tmp_path.iterdir()) == before
    run("reveal", "out.jpg", "-o", "kept.txt")
    assert (tmp_path / "kept.txt").read_bytes() == message


def test_a_folder_across_covers_to_a_public_key(run, textured, tmp_path):
    for folder in ("covers", "plans"):
        (tmp_path / folder).mkdir()
    for left in (0, 200, 400):
        textured(left=left).save(tmp_path / "covers" / f"{left}.jpg", quality=92)
    size = higan.capacity(tmp_path / "covers/200.jpg", format="jpg")["stealth"].quiet_bytes
    (tmp_path / "plans/.env").write_bytes(content := os.urandom(size * 5 // 4))
    public = run("keygen", "-o", "key.txt").stdout.decode().strip()
    assert (
        run("hide", "covers", "plans", "notes.txt", "-o", "sent", "-r", public, passphrase=None).returncode
        == 0
    )
    first, *others = sorted((tmp_path / "sent").iterdir())
    assert f"1 of {1 + len(others)} parts" in run("reveal", first, "-i", "key.txt").stderr.decode()
    assert b"plans/.env" in run("reveal", "sent", "-i", "key.txt", "--info").stdout
    run("reveal", *others, "cover.png", first, "-i", "key.txt")
    assert (tmp_path / "secret/plans/.env").read_bytes() == content
    assert (tmp_path / "key.txt").stat().st_mode & 0o777 == 0o600


def test_a_redirected_input_is_never_replaced(run, tmp_path):
    with (tmp_path / "моя кошка.png").open("rb") as secret:
        result = run("hide", "cover.png", "-", "-o", "моя кошка.png", "--force", stdin=secret)
    assert (result.returncode, b"also an input" in result.stderr) == (7, True)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_an_error(run, tmp_path, unbuffered):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    with (tmp_path / "out.png").open("wb") as output:
        variables = {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
        result = run(
            "hide", "cover.png", "notes.txt", "-o", "-", stdout=output, preexec_fn=limit, variables=variables
        )
    assert (result.returncode, result.stderr) == (
        7,
        b"higan: cannot write to standard output: file too large\n",
    )


@pytest.mark.parametrize("arguments", ["capacity cover.png --json", "compare cover.png cover.png", "--help"])
def test_a_full_or_closed_output_is_one_line(run, arguments):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        results = [
            run(*arguments.split(), stdout=full),
            run(*arguments.split(), preexec_fn=lambda: os.close(1)),
        ]
    assert [(result.returncode, len(result.stderr.splitlines())) for result in results] == [(7, 1)] * 2


def test_running_out_of_memory_is_one_line(run, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (900 * 2**20,) * 2)

    Image.new("RGB", (10_000, 10_000), "grey").save(tmp_path / "huge.jpg")
    result = run("hide", "huge.jpg", "huge.jpg", "-o", "out.png", "--method", "neural", preexec_fn=limit)
    (line,) = result.stderr.splitlines()
    assert result.returncode and b"memory" in line


def test_names_that_the_console_cannot_spell(run, tmp_path):
    result = run("detect", "моя кошка.png", variables={"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, b"\\u043c" in result.stdout) == (0, True)


def test_a_label_in_the_progress_bar_stays_text(tmp_path):
    script = """
from higan.cli import terminal
from higan.work import report
terminal.BAR_AFTER_SECONDS = -1
with terminal.progress_bar():
    report("run [lr=0.1] [/x]", 1, 2)
"""
    assert b"run [lr=0.1] [/x]" in on_a_terminal(tmp_path, ["-c", script], [])[1]


@pytest.mark.parametrize(
    "script", [["-m", "higan", "demo"], ["-c", "import higan; higan.detect('cover.png')"]]
)
def test_nothing_is_left_at_home_or_among_temporary_files(tmp_path, script):
    empty = tmp_path / "empty"
    empty.mkdir()
    environment = dict.fromkeys(["HOME", "TMPDIR"], str(empty)) | {
        "PYTHONPATH": os.environ.get("PYTHONPATH", "")
    }
    subprocess.run([sys.executable, *script], cwd=tmp_path, env=environment, check=True, capture_output=True)
    assert not any(empty.iterdir())


def test_binary_never_goes_to_a_terminal(tmp_path):
    code, screen = on_a_terminal(tmp_path, "hide cover.png notes.txt -o -", [])
    assert (code, b"terminal" in screen) == (2, True)


def test_the_demo(run, tmp_path):
    assert run("demo", passphrase=None).returncode == 0
    assert {path.name for path in (tmp_path / "demo").iterdir()} == {"stego.jpg", "revealed.png", "sheet.png"}
    assert higan.reveal(tmp_path / "demo/stego.jpg", passphrase="demo").method == "stealth"


def test_a_scan_goes_on_past_an_unreadable_file(run, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    result = run("detect", ".")
    assert result.returncode == 0
    assert b"broken.png" in result.stderr
    assert result.stdout.count(b"not flagged") == 2
