"""One ONNX file, run by ONNX Runtime."""

import hashlib
import os
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from higan.errors import ModelError
from higan.files import shown


@dataclass(frozen=True)
class Graph:
    path: Path
    sha256: str
    halo: int  # an output depends on inputs up to this many pixels away

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        with _loading:
            session = _session(self)
        return session.run(None, inputs)[0]

    def read(self) -> bytes:
        """The ONNX file, checked against the card."""
        try:
            weights = self.path.read_bytes()
        except OSError:
            raise ModelError(f"{shown(self.path)} is missing") from None
        if hashlib.sha256(weights).hexdigest() != self.sha256:
            raise ModelError(f"{shown(self.path)} does not match the checksum on its card")
        return weights


_loading = threading.Lock()


@lru_cache(maxsize=12)
def _session(graph: Graph) -> Any:
    # Read at the import. Without it, ONNX Runtime reports to its maker and keeps a device id on disk.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # a tenth of a second, which `robust` need not pay

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # tiles run side by side, which scales better
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # tiles differ in shape, and each shape would keep a block of memory
    # TF32 has too few digits for a picture to come back the same on every machine.
    cuda = [("CUDAExecutionProvider", {"use_tf32": 0})]
    providers = cuda if "CUDAExecutionProvider" in onnxruntime.get_available_providers() else []
    return onnxruntime.InferenceSession(graph.read(), options, providers=[*providers, "CPUExecutionProvider"])
