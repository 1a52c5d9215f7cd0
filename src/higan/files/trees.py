"""Writing many files into a folder: all of them, or none."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from higan.errors import OutputError
from higan.files.names import FilePath, shown
from higan.files.writing import check_output, make_folder, set_aside, write_file

Tree = Mapping[str, bytes | None]  # by relative path, with slashes; None is an empty folder


def write_tree(
    folder: FilePath,
    tree: Tree,
    *,
    force: bool = False,
    private: bool = False,
    inputs: Iterable[os.stat_result] = (),
) -> None:
    """The paths have passed `safe_path`. No link inside the folder is followed."""
    root = Path(folder)
    files = {root / name: data for name, data in tree.items() if data is not None}
    inner = {root / parent for name in tree for parent in Path(name).parents[:-1]}
    inner |= {root / name for name, data in tree.items() if data is None}
    for path in sorted(inner):
        if os.path.islink(path) or (os.path.lexists(path) and not os.path.isdir(path)):  # noqa: PTH114
            raise OutputError(f"{shown(path)} is in the way of a folder; name another folder for the output")
    replaced = {path for path in files if os.path.lexists(path)}
    for path in sorted(replaced):
        if not force and private:
            raise OutputError(f"{shown(path)} already exists; name another folder for the output")
        check_output(path, force=force, inputs=inputs)

    with ExitStack() as drafts, ExitStack() as undo:
        for path in [*reversed(root.parents), root, *sorted(inner)]:
            if not os.path.isdir(path):
                make_folder(path, private=private)
                undo.callback(_remove, path)
        for path, data in files.items():
            if path in replaced:  # it is only set aside, until all of the new files are there
                undo.callback(drafts.enter_context(set_aside(path)).replace, path)
            write_file(path, data, private=private)
            undo.callback(_remove, path)
        undo.pop_all()


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
