"""Time what users call, beside the floor, the paper's networks and other tools (docs/benchmarks.md).

    python benchmarks/speed.py PHOTOS TIMES.csv [--sizes 256x256 1024x1024 ...] [--only neural floor ...]

PHOTOS holds at least two camera photos. Each figure is the best of a few runs, in a process of its own.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path

from timed_calls import remove
from timed_jobs import FAILURES, JOBS, PARTS, PASSPHRASE

SIZES = ["256x256", "512x512", "1024x1024", "4032x3024", "8064x6048"]
ROWS = ["floor", *JOBS, *PARTS, *FAILURES, "detect", "paper", "steghide", "outguess", "stegano", "lab"]
INTERFACES = ["command", "library", "HTTP"]
HIGAN = [sys.executable, "-m", "higan"]
CALLS = [sys.executable, str(Path(__file__).absolute().with_name("timed_calls.py"))]
MEGAPIXEL = 1024**2  # parts are timed here; past it, the paper's networks take minutes and tens of gigabytes
ENOUGH_SECONDS = 2


def process(*command, passphrase=PASSPHRASE, status=0):
    """Wall seconds, peak megabytes and the output of one process."""
    remove("found.png")
    environment = os.environ | {"HIGAN_PASSPHRASE": passphrase, "ORT_DISABLE_TELEMETRY": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    started = time.perf_counter()
    with subprocess.Popen(command, env=environment, **pipes) as child:
        child.stdin.write(Path("message.txt").read_bytes() if "--text" in command else b"")
        child.stdin.close()
        output, errors = child.stdout.read(), child.stderr.read()
        _, ended, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        raise SystemExit(f"failed: {' '.join(command)}\n{errors.decode()}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def cold(*command, **options):
    runs = [process(*command, **options)]
    while len(runs) < 2 or (len(runs) < 5 and sum(seconds for seconds, _, _ in runs) < ENOUGH_SECONDS):
        runs.append(process(*command, **options))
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


def commands(job):
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in job.options.items()
    ]
    lock, key = (["-r", Path("public.txt").read_text()], ["-i", "key.txt"]) if job.to_key else ([], [])
    secret = "--text" if job.secret == "message.txt" else job.secret
    hide = [*HIGAN, "hide", job.cover, secret, "-o", job.stego, "--force", *flags, *lock]
    return hide, [*HIGAN, "reveal", job.stego, "-o", "found.png", *key]


def measure(row, pixels, address, options):
    """Yields the interface, the seconds to hide and to reveal, and the peak megabytes."""
    if not (row in JOBS or row in FAILURES or row == "detect" or (row in PARTS and pixels == MEGAPIXEL)):
        return (yield from measure_other(row, pixels, options.stegano))
    if "command" in options.through:
        yield "command", *by_command(row)
    if "library" in options.through:
        yield "library", *warm("library", row)
    if "HTTP" in options.through:
        yield "HTTP", *warm("http", row, address)[:2], None


def by_command(row):
    if row in FAILURES:
        return None, *cold(*HIGAN, "reveal", FAILURES[row][0], passphrase=FAILURES[row][1], status=4)
    if row == "detect":
        return None, *cold(*HIGAN, "detect", "cover.jpg")
    return cold_pair(*commands((JOBS | PARTS)[row]))


def measure_other(row, pixels, stegano_python):
    if row == "floor":
        seconds, memory = cold(*CALLS, "start")
        yield "imports and one key", seconds, seconds, memory
        yield "Pillow: open and save a PNG", *warm("pillow")
    elif row == "paper" and pixels <= MEGAPIXEL:
        yield "PyTorch", *warm("paper")
    elif row == "steghide" and shutil.which(row):
        options = ["-sf", "peer.jpg", "-p", PASSPHRASE, "-f", "-q"]
        hide = [row, "embed", "-cf", "cover.jpg", "-ef", "small.bin", *options]
        yield "command", *cold_pair(hide, [row, "extract", "-xf", "found.bin", *options])
    elif row == "outguess" and shutil.which(row):
        options = [row, "-k", PASSPHRASE]  # with its histogram repair, some photos take only 100 bytes
        hide = [*options, "-F-", "-p", "92", "-d", "small.bin", "cover.jpg", "peer.jpg"]
        yield "command", *cold_pair(hide, [*options, "-r", "peer.jpg", "found.bin"])
    elif row == "stegano" and stegano_python:
        yield "library", *warm("stegano", python=stegano_python)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=os.path.abspath)
    parser.add_argument("times", type=Path)
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    parser.add_argument("--only", nargs="+", default=ROWS, choices=ROWS)
    parser.add_argument("--stegano", type=os.path.abspath, help="a Python that has stegano installed")
    parser.add_argument("--through", nargs="+", default=INTERFACES, choices=INTERFACES)
    options = parser.parse_args()
    with options.times.open("w", buffering=1, newline="") as file, server() as address:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["size", "what", "through", "hide_seconds", "reveal_seconds", "peak_megabytes"])
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                width, height = size.split("x")
                process(*CALLS, "prepare", options.photos, width, height)
                for row in options.only:
                    for through, *figures in measure(row, int(width) * int(height), address, options):
                        specs = zip(figures, (".3f", ".3f", ".0f"), strict=True)
                        cells = [
                            size,
                            row,
                            through,
                            *("" if value is None else format(value, spec) for value, spec in specs),
                        ]
                        table.writerow(cells)
                        print(*cells, sep="\t", flush=True)
    if "lab" in options.only:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for work, rate in json.loads(process(*CALLS, "lab", options.photos)[2]).items():
                print(f"{work}: {rate:.1f} pairs a second")


if __name__ == "__main__":
    main()
