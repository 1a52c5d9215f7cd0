"""Bounded reading, atomic writing and harmless names."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from higan.errors import InputError, OutputError
from higan.files import MAX_FILE_BYTES, check_output, files_behind, read_file, safe_name, write_file

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs unnamed files")


@pytest.fixture(params=["native", "no unnamed files", "no hard links"])
def folder(request, tmp_path, monkeypatch):
    """A folder as this system has it, as macOS and Windows have it, and as a FAT stick has it."""

    def refuse(*_):
        raise PermissionError

    if request.param != "native":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", refuse)
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_file_is_replaced_only_by_force(folder):
    path = folder / "秘密 1"
    check_output(path, force=False)
    write_file(path, b"old\r\n")
    for attempt in (lambda: write_file(path, b"new"), lambda: check_output(path, force=False)):
        with pytest.raises(OutputError, match="--force"):
            attempt()
    assert contents(folder) == {path.name: b"old\r\n"}
    check_output(path, force=True)
    write_file(path, b"", force=True)
    assert (read_file(path), len(contents(folder))) == (b"", 1)


@pytest.mark.parametrize("force", [False, True])
def test_racing_writers(folder, force):
    start = Barrier(4)

    def write(number):
        start.wait()
        write_file(folder / "out", bytes([number]) * 2**20, force=force)

    with ThreadPoolExecutor(4) as pool:
        errors = [future.exception() for future in [pool.submit(write, number) for number in range(4)]]
    winners = [number for number, error in enumerate(errors) if error is None]
    assert len(winners) == (4 if force else 1)
    assert contents(folder) in [{"out": bytes([number]) * 2**20} for number in winners]


@posix
def test_permissions(folder):
    before = os.umask(0o027)
    try:
        write_file(folder / "out", b"stego")
        assert (folder / "out").stat().st_mode & 0o777 == 0o640
        write_file(folder / "out", b"secret", force=True, private=True)
        assert (folder / "out").stat().st_mode & 0o777 == 0o600
    finally:
        os.umask(before)


@linux
@pytest.mark.parametrize(
    ("on_full", "unnamed", "code"),
    [
        ("signal.SIG_DFL", True, "killed"),
        ("signal.SIG_IGN", True, "OutputError"),
        ("signal.SIG_IGN", False, "OutputError"),
        ("signal.default_int_handler", False, "KeyboardInterrupt"),
    ],
)
def test_a_write_cut_short_leaves_nothing(tmp_path, on_full, unnamed, code):
    """A limit on file size stops the write halfway: as a kill, a full disk or Ctrl-C would."""
    (tmp_path / "out").write_bytes(b"old")
    script = f"""
import os, resource, signal
from higan.files import write_file
{"" if unnamed else "del os.O_TMPFILE"}
signal.signal(signal.SIGXFSZ, {on_full})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
write_file("out", bytes(100_000), force=True)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == -signal.SIGXFSZ if code == "killed" else code in run.stderr
    assert contents(tmp_path) == {"out": b"old"}


@posix
def test_an_input_is_never_the_output(tmp_path):
    cover = tmp_path / "cover"
    cover.touch()
    (tmp_path / "soft").symlink_to(cover)
    (tmp_path / "hard").hardlink_to(cover)
    for alias in (cover, tmp_path / "soft", tmp_path / "hard", tmp_path / ".." / tmp_path.name / "cover"):
        for output, source in ((alias, cover), (cover, alias)):
            with pytest.raises(OutputError, match="also an input"):
                check_output(output, force=True, inputs=files_behind(tmp_path / "missing", source))


@posix
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "is a folder"),
        ("new/", "is a folder"),
        ("missing/out", "folder does not exist"),
        ("file/out", "not a directory"),
        ("x" * 300, "too long"),
        ("a\0b", "not a valid path"),
        ("pipe", "pipe"),
        ("dangling", "link"),
    ],
)
def test_bad_outputs_are_found_early(tmp_path, name, cause):
    (tmp_path / "file").touch()
    (tmp_path / "dangling").symlink_to(tmp_path / "elsewhere")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OutputError, match=cause):
        check_output(f"{tmp_path}/{name}", force=True)
    with pytest.raises(OutputError, match=cause):
        write_file(f"{tmp_path}/{name}", b"", force=True)
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs a user whom permissions bind")
def test_an_unwritable_folder_is_found_early(tmp_path):
    (tmp_path / "locked").mkdir(mode=0o500)
    with pytest.raises(OutputError, match="permission denied"):
        check_output(tmp_path / "locked" / "out", force=False)


@posix
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        pool.submit((tmp_path / "pipe").write_bytes, b"abc" * 10**6)
        assert read_file(tmp_path / "pipe") == b"abc" * 10**6


@posix
def test_unreadable_inputs(tmp_path):
    with (tmp_path / "big").open("wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    for name, cause in [("big", "512 MiB"), ("gone", "not exist"), ("", "folder"), ("x" * 300, "too long")]:
        with pytest.raises(InputError, match=cause):
            read_file(tmp_path / name)


@pytest.mark.parametrize(
    ("stored", "safe"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\me\\a.txt", "a.txt"),
        ("C:a.txt:stream", "C_a.txt_stream"),
        (" .\0.bashrc", "bashrc"),
        ("--force", "force"),
        ("a\u202egnp.exe", "agnp.exe"),
        ("a\x1b[2J\n.txt. ", "a[2J.txt"),
        ("nul .tar.gz", "_nul .tar.gz"),
        ("console.log", "console.log"),
        ("..", "secret"),
        ("", "secret"),
        ("отчёт 写真 می\u200cروم.pdf", "отчёт 写真 می\u200cروم.pdf"),
        ("写" * 300 + ".pdf", "写" * 65 + ".pdf"),
    ],
)
def test_safe_names(stored, safe):
    assert safe_name(stored) == safe


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(st.characters() | st.sampled_from("./\\- \ud800")), st.integers(1, 60))
def test_any_name_becomes_a_plain_one(part, repeats):
    name = safe_name(part * repeats)
    assert 0 < len(name.encode()) <= 200
    assert name[0] not in ".- " and name[-1] not in ". "
    assert not set(name) & set("/\\:\0\n")
    assert safe_name(name) == name
