"""Covers and stegos that the tests of `robust` share."""

from functools import cache

import numpy as np
from PIL import Image
from skimage import data

import higan
from higan.envelope.payload import File
from higan.methods import load_method
from higan.methods.base import Options
from higan.pictures import Picture
from higan.pictures.channel import through

KEY = bytes(32)
NOTE = File(np.random.default_rng(0).bytes(250), "note.bin")


def photo(size, source=data.coffee):
    return Picture(source()).resized(size)


def flat(size, colour):
    return Picture(np.asarray(Image.new("RGB", size, colour)))


@cache
def landscape():
    """1600×1067: a clear sky down to row 400, over gravel."""
    sky = np.linspace((90, 140, 220), (170, 200, 235), 400)[:, None].repeat(1600, axis=1)
    gravel = np.asarray(Image.fromarray(np.tile(data.gravel(), (1, 2))).resize((1600, 667)))
    return Picture(np.vstack([sky, 40 + gravel[..., None] * [0.7, 0.65, 0.5]]).astype(np.uint8))


def largest_file(cover):
    return File(np.random.default_rng(0).bytes(load_method("robust").capacity(cover, Options()).file_bytes))


def hide(cover, secret):
    return higan.hide(cover, secret, key=KEY, method="robust", format="jpeg")


def reveal(stego, *channels, key=KEY):
    return higan.reveal(through(channels, stego), key=key).secret


@cache
def full_stego():
    return hide(landscape(), largest_file(landscape()))


@cache
def noted():
    return hide(landscape(), NOTE)
