import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import higan.cli", ["numpy", "PIL", "onnxruntime", "cryptography", "torch"]),
        (
            "import higan, higan.api.demo as d; higan.hide(d.SAMPLE_COVER, d.SAMPLE_SECRET, key=bytes(32))",
            ["torch"],
        ),
        (
            "import higan, higan.api.demo as d; "
            "higan.hide(d.SAMPLE_COVER, b'x', key=bytes(32), method='robust')",
            ["onnxruntime"],
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(absent) & set(loaded.split())
