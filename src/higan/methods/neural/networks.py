"""The keyed model's three networks, run in tiles."""

import secrets
from pathlib import Path

import numpy as np

from higan.errors import ModelError, NewerVersionError
from higan.methods.neural.cells import Cells, low_bits
from higan.methods.neural.latent import BLOCK, PLANES
from higan.models import GRAPHS, SHIPPED, Model, load_model, shipped_names
from higan.models.tiles import Tile, padded, run_tiled, tiles
from higan.work import in_parallel
from higan.work.arrays import Floats, Indices, Uint8s

DEFAULT_MODEL = SHIPPED / "keyed"
ANALYSIS_TILE, SYNTHESIS_TILE, WRITER_TILE = 512, 1024, 192


def identity(model: Model) -> bytes:
    return bytes.fromhex(model.graphs["synthesis"].sha256)[:8]


def find_model(wanted: bytes, offered: str | Path | None) -> Model:
    """The model that made a stego: the one offered, or any that ships."""
    for name in ([offered] if offered else []) + [SHIPPED / name for name in shipped_names()]:
        model = load_model(name, *GRAPHS)
        if model.kind == "keyed" and identity(model) == wanted:
            return model
    if offered:
        raise ModelError(f"this picture was made with another model ({wanted.hex()})")
    raise NewerVersionError(
        f"this picture was made by a newer version of higan, or needs --model (model {wanted.hex()})"
    )


def analyse(secret: Uint8s, model: Model) -> Floats:
    secret, graph = padded(secret, BLOCK), model.graphs["analysis"]
    height, width = secret.shape[:2]
    latent = np.empty((PLANES, height // BLOCK, width // BLOCK), np.float32)

    def run(tile: Tile) -> None:
        blocks = tile.in_blocks(BLOCK)
        latent[:, *blocks.inner] = graph(secret=secret[tile.outer][None])[0][:, *blocks.kept]

    in_parallel(
        "Analysing the secret", run, tiles(height, width, side=ANALYSIS_TILE, halo=graph.halo, multiple=BLOCK)
    )
    return latent


def synthesise(latent: Floats, error: Floats, model: Model) -> Uint8s:
    graph, height, width = model.graphs["synthesis"], latent.shape[1] * BLOCK, latent.shape[2] * BLOCK
    secret = np.empty((height, width, 3), np.uint8)

    def run(tile: Tile) -> None:
        secret[tile.inner] = graph(latent=latent[None, :, *tile.in_blocks(BLOCK).outer], error=error)[0][
            tile.kept
        ]

    in_parallel("Revealing", run, tiles(height, width, side=SYNTHESIS_TILE, halo=graph.halo, multiple=BLOCK))
    return secret


def write(cover: Uint8s, cells: Cells, numbers: Indices, contents: Uint8s, model: Model) -> Uint8s:
    """The cover, changed as little as makes the cells `numbers` hold `contents`."""
    changes = (low_bits(contents) - cells.take(cover, numbers) + 1 & 3).view(np.int8) - 1  # −1…2
    coins = np.unpackbits(np.frombuffer(secrets.token_bytes(changes.size // 8), np.uint8)).reshape(
        changes.shape
    )
    changes -= 4 * ((changes == 2) & coins.view(bool)).view(np.int8)
    draft = np.zeros(cover.shape, np.int8)
    cells.put(draft, numbers, changes)
    return run_tiled("Writing", model.graphs["writer"], 2, WRITER_TILE, cover=cover, draft=draft)
