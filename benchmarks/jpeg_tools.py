"""How often `higan detect` flags camera JPEGs, their everyday copies and their stegos (docs/steganalysis.md).

    python benchmarks/jpeg_tools.py CAMERA_JPEGS [--files runs/jpeg-tools] [--only steghide ...]

It needs steghide and outguess. The files that it makes are kept, so the command resumes.
"""

import argparse
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

import higan
from higan.pictures import find_pictures
from higan.pictures.jpeg import Jpeg

SECRET_SHARE = 0.025  # of the file's size
NSF5_CHANGES = 0.0311  # of non-zero AC coefficients: 0.2 bits on each, at the entropy bound
random = np.random.default_rng(0)


def secret_for(path, size):
    return random.bytes(size or int(SECRET_SHARE * path.stat().st_size))


def steghide(cover, stego, size=None):
    command = ["steghide", "embed", "-p", "a", "-cf", cover, "-sf", stego]
    subprocess.run(command, input=secret_for(cover, size), check=True, capture_output=True)


def outguess(cover, stego, size=None, quality=75):
    """It encodes anew, so that file sizes the secret. Where it cannot mend the histogram, it won't."""
    saved_again(quality)(cover, stego)
    secret = stego.with_name("secret")
    secret.write_bytes(secret_for(stego, size))
    for foiling in ("-F+", "-F-"):
        command = ["outguess", foiling, "-p", str(quality), "-i", "2", "-k", "a", "-d", secret]
        if (done := subprocess.run([*command, cover, stego], capture_output=True)).returncode == 0:
            return
    done.check_returncode()


def nsf5(cover, stego):
    jpeg = Jpeg(cover.read_bytes())
    luma = jpeg.components[0].raster
    chosen = random.random(luma.shape, np.float32) < NSF5_CHANGES
    chosen[::8, ::8] = False
    luma -= np.sign(luma) * chosen
    stego.write_bytes(jpeg.to_bytes())


def stealth(cover, stego):
    secret = random.bytes(higan.capacity(cover, format="jpg")["stealth"].quiet_bytes)
    higan.hide(cover, secret, key=bytes(32), format="jpg", allow_detectable=True).save(stego)


def saved_again(quality, scale=1):
    return lambda cover, copy: Image.open(cover).reduce(scale).save(copy, quality=quality)


MAKERS = {
    "camera": None,
    "q75": saved_again(75),
    "q92": saved_again(92),
    "halved": saved_again(85, scale=2),
    "steghide": steghide,
    "outguess": outguess,
    "nsf5": nsf5,
    "stealth": stealth,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--files", type=Path, default=Path("runs/jpeg-tools"))
    parser.add_argument("--only", nargs="+", choices=MAKERS, default=list(MAKERS))
    options = parser.parse_args()
    covers = find_pictures([options.photos])
    print(f"| Files | Flagged, of {len(covers)} | By which test |\n| --- | --- | --- |")
    for name in options.only:
        tests = Counter()
        for cover in covers:
            file = options.files / name / cover.name if MAKERS[name] else cover
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                MAKERS[name](cover, partial := file.with_name("partial.jpg"))
                partial.rename(file)
            tests[higan.detect(file).test] += 1
        del tests[None]
        print(
            f"| {name} | {tests.total()} | {', '.join(f'{t} {n}' for t, n in tests.most_common())} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
