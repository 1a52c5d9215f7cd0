"""Time what users call, beside the floor, the paper's networks and other tools (docs/benchmarks.md).

    python benchmarks/speed.py PHOTOS [--sizes 256x256 1024x1024 ...] [--rows neural floor ...]

PHOTOS holds at least two camera photos. Each figure is the best of a few runs, in a process of its own.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from timed_calls import PASSPHRASE

SIZES = ["256x256", "512x512", "1024x1024", "4000x3000", "8000x6000"]
METHODS = ["neural", "stealth", "robust"]
ROWS = ["floor", *METHODS, "detect", "paper", "steghide", "stegano", "lab"]
HIGAN = [sys.executable, "-m", "higan"]
CALLS = [sys.executable, str(Path(__file__).with_name("timed_calls.py"))]
PAPER_PIXELS = 1024**2  # past this, the paper's networks take minutes and tens of gigabytes
STEGHIDE_PIXELS = 4000 * 3000  # past this, it takes several minutes
ENOUGH_SECONDS = 3


def process(*command):
    """Wall seconds, peak megabytes and the output of one process."""
    started = time.perf_counter()
    environment = os.environ | {"HIGAN_PASSPHRASE": PASSPHRASE}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def cold(*command):
    runs = [process(*command)]
    while len(runs) < 3 and sum(seconds for seconds, _, _ in runs) < ENOUGH_SECONDS:
        runs.append(process(*command))
    return min(runs)[:2]


def cold_pair(hide, reveal):
    (hide_seconds, hide_memory), (reveal_seconds, reveal_memory) = cold(*hide), cold(*reveal)
    return hide_seconds, reveal_seconds, max(hide_memory, reveal_memory)


def warm(*arguments, python=sys.executable):
    _, memory, output = process(python, CALLS[1], *arguments)
    return *json.loads(output), memory


@contextmanager
def server():
    command = [*HIGAN, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        try:
            yield next(word for word in child.stderr.readline().split() if word.startswith("http://"))
        finally:
            child.terminate()


def measure(row, pixels, address, stegano_python):
    """Yields the interface, the seconds to hide and to reveal, and the peak megabytes."""
    if row in METHODS:
        stego = "stego.jpg" if row == "robust" else "stego.png"
        yield "library", *warm("library", row, stego)
        hide = [*HIGAN, "hide", "cover.jpg", "secret.jpg", "-o", stego, "--method", row, "--force"]
        yield "command", *cold_pair(hide, [*HIGAN, "reveal", stego, "-o", "found.png", "--force"])
        yield "HTTP", *warm("http", row, stego, address)[:2], None
    elif row == "detect":
        yield "library", *warm("detect")
        yield "command", None, *cold(*HIGAN, "detect", "cover.jpg")
        yield "HTTP", *warm("http_detect", address)[:2], None
    elif row == "floor":
        seconds, memory = cold(*CALLS, "start")
        yield "imports and one key", seconds, seconds, memory
        yield "Pillow: open both, save a PNG", *warm("pillow")
    elif row == "paper" and pixels <= PAPER_PIXELS:
        yield "PyTorch, no files", *warm("paper")
    elif row == "steghide" and pixels <= STEGHIDE_PIXELS and shutil.which("steghide"):
        options = ["-sf", "stego.bmp", "-p", PASSPHRASE, "-f", "-q"]
        hide = ["steghide", "embed", "-cf", "cover.bmp", "-ef", "payload.bin", *options]
        yield "command", *cold_pair(hide, ["steghide", "extract", "-xf", "found.bin", *options])
    elif row == "stegano" and stegano_python:
        yield "library", *warm("stegano", python=stegano_python)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    parser.add_argument("--rows", nargs="+", default=ROWS, choices=ROWS)
    parser.add_argument("--stegano", type=os.path.abspath, help="a Python that has stegano installed")
    options = parser.parse_args()
    photos = str(options.photos.absolute())
    print("| Size | What | Through | Hide s | Reveal s | Peak MB |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder, server() as address:
        os.chdir(folder)
        for size in options.sizes:
            width, height = size.split("x")
            process(*CALLS, "prepare", photos, width, height)
            for row in options.rows:
                for through, *figures in measure(row, int(width) * int(height), address, options.stegano):
                    specs = zip(figures, (".2f", ".2f", ".0f"), strict=True)
                    cells = ["–" if figure is None else format(figure, spec) for figure, spec in specs]
                    print("|", " | ".join([f"{width}×{height}", row, through, *cells]), "|", flush=True)
        if "lab" in options.rows:
            print("\n| Work | Pairs a second |\n| --- | --- |")
            for work, rate in json.loads(process(*CALLS, "lab", photos)[2]).items():
                print(f"| {work} | {rate:.1f} |")


if __name__ == "__main__":
    main()
