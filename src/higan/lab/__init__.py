"""Training, export and evaluation. Only this package imports PyTorch (the `lab` extra)."""

import os
from tempfile import TemporaryDirectory

# These are read at each library's import. Without them, it reports to its maker or leaves a cache behind.
_caches = TemporaryDirectory(prefix="higan-")  # removed at exit
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("MPLCONFIGDIR", _caches.name)
os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", _caches.name)
