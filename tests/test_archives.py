"""Several files as one secret."""

import io
import os
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import higan
from higan.envelope.payload import Archive, archive, unpack
from higan.envelope.payload.deflate import deflate
from higan.files import trees, write_tree
from higan.pictures import Upload

KEY = bytes(range(32))
NAMES = st.text(st.sampled_from("ab.-_ ~é写\\:"), min_size=1, max_size=8).filter(
    lambda name: name not in (".", "..")
)
FOLDERS = st.recursive(
    st.binary(max_size=600), lambda inner: st.dictionaries(NAMES, inner, max_size=4), max_leaves=12
)


def flat(node, path):
    if isinstance(node, bytes) or not node:
        return {path: node if isinstance(node, bytes) else None}
    return {name: data for child in node for name, data in flat(node[child], f"{path}/{child}").items()}


def on_disk(folder):
    leaves = (path for path in folder.rglob("*") if path.is_file() or not any(path.iterdir()))
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None for path in leaves
    }


def forged(*entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, kind in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, "elsewhere"
            tar.addfile(entry)
    return b"\7" + deflate(buffer.getvalue())


@settings(derandomize=True, deadline=None, max_examples=40)
@given(FOLDERS)
def test_any_folder_comes_back_exactly(tmp_path_factory, folder):
    tree, target = flat(folder, "top"), tmp_path_factory.mktemp("out")
    write_tree(target, unpack(Archive(tree.items()).pack()).tree)
    assert on_disk(target) == tree


@pytest.mark.parametrize(
    ("method", "file_format"), [("stealth", "jpg"), ("stealth", "png"), ("robust", "jpg")]
)
def test_files_and_folders_there_and_back(textured, tmp_path, method, file_format):
    tree = {
        "plans/.env": b"A=1",
        "plans/deep/-notes.txt": b"noon " * 400,
        "plans/empty": None,
        "one.txt": b"",
    }
    write_tree(tmp_path / "in", tree)
    secret = [tmp_path / "in/plans", str(tmp_path / "in/one.txt")]
    hidden = higan.hide(textured(), secret, key=KEY, method=method, format=file_format)
    found = higan.reveal(io.BytesIO(hidden.to_bytes()), key=KEY)
    assert on_disk(found.save(tmp_path / "new/out")) == tree
    assert found.files == {path: data for path, data in tree.items() if data is not None}
    assert zipfile.ZipFile(io.BytesIO(found.data)).read("plans/.env") == b"A=1"
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "new").rglob("*")} == {0}


def test_files_are_compressed_together_with_no_owner_or_time():
    text = os.urandom(2000)
    payload = Archive((f"{number}.txt", text) for number in range(10)).pack()
    assert len(payload) < 2500
    entries = tarfile.open(fileobj=io.BytesIO(archive.inflate(payload[1:], 10**6))).getmembers()  # noqa: SIM115
    assert {(entry.mtime, entry.uid, entry.uname) for entry in entries} == {(0, 0, "")}


@pytest.mark.parametrize(
    "entries",
    [
        *(
            [(name, tarfile.REGTYPE)]
            for name in ("../up", "/etc/x", "a/../../x", "a//b", ".", "x" * 256, "a/" * 99 + "b")
        ),
        *([("x", kind)] for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE)),
        [("x", tarfile.REGTYPE), ("x", tarfile.REGTYPE)],
        [("x", tarfile.REGTYPE), ("x/y", tarfile.REGTYPE)],
        [(str(number), tarfile.REGTYPE) for number in range(archive.ENTRY_LIMIT + 1)],
        [],
    ],
)
def test_a_hostile_archive_is_refused(entries):
    with pytest.raises(higan.DamagedError):
        unpack(forged(*entries))


def test_controls_in_a_name_are_replaced():
    assert list(unpack(forged(("a\x1b[2J/b\u202e.txt", tarfile.REGTYPE))).tree) == ["a_[2J/b_.txt"]


def test_the_unpacked_size_is_limited(monkeypatch):
    payload = Archive([("zeros", bytes(100_000))]).pack()
    for limit in ("FILE_LIMIT", "_ARCHIVE_LIMIT"):
        with monkeypatch.context() as patch, pytest.raises(higan.DamagedError):
            patch.setattr(archive, limit, 99_999)
            unpack(payload)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.dictionaries(st.integers(0, 1700), st.integers(0, 255), max_size=4), st.integers(0, 4000))
def test_a_mutated_archive_is_whole_or_damaged(changes, length):
    content = bytearray(archive.inflate(Archive([("é/a", b"one"), ("b", None)]).pack()[1:], 10**6))
    for place, value in changes.items():
        content[place] = value
    try:
        tree = unpack(b"\7" + deflate(bytes(content[:length]))).tree
    except higan.DamagedError:
        return
    assert all(not path.startswith("/") and ".." not in path.split("/") for path in tree)


def test_links_devices_and_too_much_are_refused_when_hiding(textured, tmp_path):
    for name in ("link", "pipe", "large"):
        (tmp_path / name).mkdir()
    (tmp_path / "link/x").symlink_to(tmp_path / "pipe")
    os.mkfifo(tmp_path / "pipe/x")
    with (tmp_path / "large/x").open("wb") as sparse:
        sparse.truncate(archive.FILE_LIMIT + 1)
    for name, cause in {"link": "is a link", "pipe": "pipe or device", "large": "256 MiB"}.items():
        with pytest.raises(higan.InputError, match=cause):
            higan.hide(textured(), tmp_path / name, key=KEY)
    with pytest.raises(higan.InputError, match="both be same"):
        higan.hide(textured(), [Upload(b"1", "same"), Upload(b"2", "same")], key=KEY)


@pytest.mark.parametrize("obstacle", ["file", "link", "full disk"])
def test_nothing_is_replaced_followed_or_left_behind(textured, tmp_path, monkeypatch, obstacle):
    secret = [Upload(b"1", "a/one"), Upload(b"2", "b/two")]
    found = higan.reveal(higan.hide(textured(), secret, key=KEY).image, key=KEY)
    write_tree(tmp_path, {"elsewhere": None, "out/b/two" if obstacle == "file" else "out/other": b"mine"})
    if obstacle == "link":
        (tmp_path / "out/b").symlink_to(tmp_path / "elsewhere")
    if obstacle == "full disk":
        write = trees.write_file
        monkeypatch.setattr(
            trees,
            "write_file",
            lambda path, data, **options: write(path if data == b"1" else "/dev/full", data, **options),
        )
    before = on_disk(tmp_path)
    with pytest.raises(higan.OutputError):
        found.save(tmp_path / "out", force=True)
    assert on_disk(tmp_path) == before
