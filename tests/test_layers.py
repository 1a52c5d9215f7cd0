import ast
import subprocess
import sys
from pathlib import Path

import pytest

import higan

PACKAGE = Path(higan.__file__).parent
# A part may import from its own layer and those before it.
LAYERS = [
    {"errors", "arrays", "files", "work", "keys"},
    {"pictures", "models", "metrics", "tiles", "channel"},
    {"coding", "methods"},
    {"results", "api", "detection", "demo", "__init__"},
    {"lab", "web"},
    {"cli", "__main__"},
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_one_way_and_only_the_lab_has_pytorch():
    depth = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported(path):
            package, module, *_ = [*name.split("."), "__init__"]
            assert package != "torch" or part == "lab", path
            assert package != "higan" or depth.get(module, depth["__init__"]) <= depth[part], (path, name)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import higan.cli", ["numpy", "PIL", "onnxruntime", "cryptography", "torch"]),
        (
            "import higan, higan.api.demo as d; higan.hide(d.SAMPLE_COVER, d.SAMPLE_SECRET, key=bytes(32))",
            ["torch"],
        ),
        (
            "import higan, higan.api.demo as d; higan.hide(d.SAMPLE_COVER, b'', key=bytes(32), format='jpg')",
            ["onnxruntime"],
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(absent) & set(loaded.split())
