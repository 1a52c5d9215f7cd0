import json
import os
import pty
import subprocess
import sys

import pytest
from PIL import Image

import higan


@pytest.fixture(autouse=True)
def pictures(photo, tmp_path):
    Image.fromarray(photo("coffee")).save(tmp_path / "cover.png")
    Image.fromarray(photo("chelsea", 120, 90)).save(tmp_path / "моя кошка.png")
    (tmp_path / "notes.txt").write_text("meet at noon")


def test_a_picture_there_and_back(run, tmp_path):
    hidden = json.loads(run("hide", "cover.png", "моя кошка.png", "-o", "out.png", "--json").stdout)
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
    assert set(tmp_path.iterdir()) == before


def on_a_terminal(folder, arguments, answers):
    """The exit code, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "HIGAN_PASSPHRASE"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    command = [sys.executable, "-m", "higan", *arguments.split()]
    process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
    os.close(theirs)
    screen = b""
    with (
        os.fdopen(ours, "r+b", buffering=0) as terminal,
        pytest.raises(OSError),
    ):  # it ends when the command does
        while part := terminal.read(1024):
            screen += part
            if answers and screen.endswith(b": "):
                terminal.write(answers.pop(0) + b"\n")
        raise OSError
    return process.wait(), screen


def test_the_prompt_asks_twice_without_echo(tmp_path):
    hide = "hide cover.png notes.txt -o out.png"
    assert on_a_terminal(tmp_path, hide, [b"swordfish", b"swordfist"])[0] == 2
    code, screen = on_a_terminal(tmp_path, hide, [b"swordfish", b"swordfish"])
    assert code == 0
    assert b"swordfish" not in screen
    assert higan.reveal(tmp_path / "out.png", passphrase="swordfish").data == b"meet at noon"


def test_binary_never_goes_to_a_terminal(tmp_path):
    code, screen = on_a_terminal(tmp_path, "hide cover.png notes.txt -o -", [])
    assert (code, b"terminal" in screen) == (2, True)


def test_the_demo(run, tmp_path):
    assert run("demo", passphrase=None).returncode == 0
    assert {path.name for path in (tmp_path / "demo").iterdir()} == {"stego.png", "revealed.png", "sheet.png"}
    assert higan.reveal(tmp_path / "demo/stego.png", passphrase="demo").method == "neural"


def test_a_scan_goes_on_past_an_unreadable_file(run, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    result = run("detect", ".")
    assert result.returncode == 0
    assert b"broken.png" in result.stderr
    assert result.stdout.count(b"not flagged") == 2
