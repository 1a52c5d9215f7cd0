"""Bytes in a long row of samples: deal the samples into keyed blocks, and code each block."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from higan.arrays import Bytes, Floats, Indices
from higan.coding import syndrome
from higan.keys import Keys
from higan.work import in_parallel

# These three are part of the format. The code nears the bound as a block carries more bits.
_BLOCK_BITS = 8192
_LONGEST_BLOCK = 1 << 18
_SAMPLES_A_BIT = 128  # a short message leaves the rest of a large cover alone, which keeps it fast

_BATCH_SAMPLES = 1 << 21  # bounds each thread's memory


@dataclass(frozen=True)
class Layout:
    """The samples are cut into runs, and each block takes one sample from every run.

    So all blocks see the same mix of smooth and busy areas, and can carry equal shares.
    """

    blocks: int
    block_bits: int
    run_length: int
    starts: Indices  # [block length]: where each run starts, in keyed order
    turns: Indices  # [block length]: the sample of each run that block 0 takes

    @staticmethod
    def of(keys: Keys, samples: int, byte_count: int) -> "Layout":
        bits = 8 * byte_count
        used = min(samples, max(_LONGEST_BLOCK, _SAMPLES_A_BIT * bits))
        longest = _BLOCK_BITS
        while longest < _LONGEST_BLOCK and longest * bits < _BLOCK_BITS * used:
            longest *= 2
        blocks = -(-used // longest)
        length = used // blocks
        starts = keys.order("stealth/runs", length) * samples // length
        turns = keys.stream("stealth/turns", 4 * length).view("<u4").astype(np.intp) % (samples // length)
        return Layout(blocks, -(-bits // blocks), samples // length, starts, turns)

    @property
    def length(self) -> int:
        return len(self.starts)

    def batches(self) -> list[range]:
        count = -(-self.blocks * self.length // _BATCH_SAMPLES)
        return [range(self.blocks * i // count, self.blocks * (i + 1) // count) for i in range(count)]

    def sites(self, batch: range) -> Indices:
        """The samples [length, blocks] of some blocks."""
        sites = self.turns[:, None] + np.asarray(batch)
        np.subtract(sites, self.run_length, out=sites, where=sites >= self.run_length)
        sites += self.starts[:, None]
        return sites


class _LeapError(Exception):
    """A sample would move by more than one level."""


def write(
    values: Bytes, costs: Floats, message: bytes, keys: Keys, leans: Floats | None = None
) -> tuple[Bytes, int]:
    """The values, changed to carry the message, and the high layer's bits a block, which `read` needs.

    Each cost serves len(values) / len(costs) neighbouring samples, and each lean one. The message must look
    random.
    """
    layout = Layout.of(keys, len(values), len(message))
    filled = np.frombuffer(message + keys.stream("stealth/filler", layout.blocks).tobytes(), np.uint8)
    bits = np.unpackbits(filled, count=layout.blocks * layout.block_bits).reshape(layout.blocks, -1)

    def gather(sites: Indices, even: bool) -> tuple[Bytes, Floats, Floats | None]:
        if even:
            return values.take(sites).T, np.ones(sites.shape, np.float32).T, None
        site_costs = costs.take(sites // (len(values) // len(costs)))
        return values.take(sites).T, site_costs.T, None if leans is None else leans.take(sites).T

    def attempt(high_bits: int, even: bool, may_leap: bool) -> tuple[Bytes, int]:
        written = values.copy()

        def write_batch(batch: range) -> None:
            sites = layout.sites(batch)
            before, site_costs, site_leans = gather(sites, even)
            after = syndrome.embed(before, site_costs, bits[batch.start : batch.stop], high_bits, site_leans)
            if not may_leap and (np.maximum(before, after) - np.minimum(before, after)).max() > 1:
                raise _LeapError
            written[sites] = after.T

        in_parallel("Writing", write_batch, layout.batches())
        return written, high_bits

    # In a full or mostly saturated cover one layer may fall short of the ideal. Then pass bits to the
    # other, and failing that, spread the changes evenly, which leaves both layers the most slack.
    least = max(0, layout.block_bits - layout.length)
    first_sites = layout.sites(range(min(layout.blocks, 4)))
    for even in (False, True):
        first_values, first_costs, first_leans = gather(first_sites, even)
        ideal = syndrome.best_split(first_values, first_costs, layout.block_bits, first_leans)
        for eighths in (8, 7, 6, 4, 2, 0):
            with suppress(_LeapError):
                return attempt(least + (ideal - least) * eighths // 8, even, may_leap=False)
    return attempt((least + ideal) // 2, even=True, may_leap=True)


def read(values: Bytes, byte_count: int, high_bits: int, keys: Keys) -> bytes | None:
    """The message, or None if the values cannot hold one of that shape."""
    if not 0 < 8 * byte_count <= 2 * len(values):
        return None
    layout = Layout.of(keys, len(values), byte_count)
    if not (0 <= layout.block_bits - high_bits <= layout.length and high_bits <= layout.length):
        return None

    def read_batch(batch: range) -> Bytes:
        return syndrome.extract(values.take(layout.sites(batch)).T, layout.block_bits, high_bits).ravel()

    bits = np.concatenate(in_parallel("Reading", read_batch, layout.batches()))
    return np.packbits(bits[: 8 * byte_count]).tobytes()
