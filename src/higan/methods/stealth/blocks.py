"""Bytes in a long row of samples: deal the samples into keyed blocks, and code each block."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from higan.coding import syndrome
from higan.envelope.keys import Keys
from higan.work import in_parallel
from higan.work.arrays import Floats, Indices, Uint8s

# These three are part of the format. The code nears the bound as a block carries more bits.
_BLOCK_BITS = 8192
_LONGEST_BLOCK = 1 << 18
_SAMPLES_A_BIT = 128  # a short message leaves the rest of a large cover alone, which keeps it fast

_BATCH_SAMPLES = 1 << 21  # bounds each thread's memory


@dataclass(frozen=True)
class BlockLayout:
    """The samples are cut into runs, and each block takes one sample from every run.

    So all blocks see the same mix of smooth and busy areas, and can carry equal shares.
    """

    blocks: int
    block_bits: int
    run_length: int
    starts: Indices  # [block length]: where each run starts, in keyed order
    offsets: Indices  # [block length]: the sample of each run that block 0 takes

    @staticmethod
    def of(keys: Keys, samples: int, byte_count: int) -> "BlockLayout":
        bits = 8 * byte_count
        used = min(samples, max(_LONGEST_BLOCK, _SAMPLES_A_BIT * bits))
        longest = _BLOCK_BITS
        while longest < _LONGEST_BLOCK and longest * bits < _BLOCK_BITS * used:
            longest *= 2
        blocks = -(-used // longest)
        length = used // blocks
        starts = keys.order("stealth/runs", length) * samples // length
        offsets = keys.stream("stealth/turns", 4 * length).view("<u4").astype(np.intp) % (samples // length)
        return BlockLayout(blocks, -(-bits // blocks), samples // length, starts, offsets)

    @property
    def length(self) -> int:
        return len(self.starts)

    def batches(self) -> list[range]:
        count = -(-self.blocks * self.length // _BATCH_SAMPLES)
        return [range(self.blocks * i // count, self.blocks * (i + 1) // count) for i in range(count)]

    def sites(self, batch: range) -> Indices:
        """The samples [length, blocks] of some blocks."""
        sites = self.offsets[:, None] + np.asarray(batch)
        np.subtract(sites, self.run_length, out=sites, where=sites >= self.run_length)
        sites += self.starts[:, None]
        return sites


class _DoubleStepError(Exception):
    """A sample would move by more than one level."""


def write(
    values: Uint8s, costs: Floats, message: bytes, keys: Keys, polarities: Floats | None = None
) -> tuple[Uint8s, int]:
    """The values, changed to carry the message, and the high layer's bits a block, which `read` needs.

    Each cost serves len(values) / len(costs) neighbouring samples, and each polarity one. The message
    must look random.
    """
    layout = BlockLayout.of(keys, len(values), len(message))
    filled = np.frombuffer(message + keys.stream("stealth/filler", layout.blocks).tobytes(), np.uint8)
    bits = np.unpackbits(filled, count=layout.blocks * layout.block_bits).reshape(layout.blocks, -1)

    def gather(sites: Indices, even: bool) -> tuple[Uint8s, Floats, Floats | None]:
        if even:
            return values.take(sites).T, np.ones(sites.shape, np.float32).T, None
        site_costs = costs.take(sites // (len(values) // len(costs)))
        return values.take(sites).T, site_costs.T, None if polarities is None else polarities.take(sites).T

    def attempt(high_bits: int, even: bool, may_double: bool) -> tuple[Uint8s, int]:
        written = values.copy()

        def write_batch(batch: range) -> None:
            sites = layout.sites(batch)
            before, site_costs, site_polarities = gather(sites, even)
            after = syndrome.embed(
                before, site_costs, bits[batch.start : batch.stop], high_bits, site_polarities
            )
            if not may_double and (np.maximum(before, after) - np.minimum(before, after)).max() > 1:
                raise _DoubleStepError
            written[sites] = after.T

        in_parallel("Writing", write_batch, layout.batches())
        return written, high_bits

    # In a full or mostly saturated cover one layer may fall short of the ideal. Then pass bits to the
    # other, and failing that, spread the changes evenly, which leaves both layers the most slack.
    least = max(0, layout.block_bits - layout.length)
    first_sites = layout.sites(range(min(layout.blocks, 4)))
    for even in (False, True):
        first_values, first_costs, first_polarities = gather(first_sites, even)
        ideal = syndrome.best_split(first_values, first_costs, layout.block_bits, first_polarities)
        for eighths in (8, 7, 6, 4, 2, 0):
            with suppress(_DoubleStepError):
                return attempt(least + (ideal - least) * eighths // 8, even, may_double=False)
    return attempt((least + ideal) // 2, even=True, may_double=True)


def read(values: Uint8s, byte_count: int, high_bits: int, keys: Keys) -> bytes | None:
    """The message, or None if the values cannot hold one of that shape."""
    if not 0 < 8 * byte_count <= 2 * len(values):
        return None
    layout = BlockLayout.of(keys, len(values), byte_count)
    if not (0 <= layout.block_bits - high_bits <= layout.length and high_bits <= layout.length):
        return None

    def read_batch(batch: range) -> Uint8s:
        return syndrome.extract(values.take(layout.sites(batch)).T, layout.block_bits, high_bits).ravel()

    bits = np.concatenate(in_parallel("Reading", read_batch, layout.batches()))
    return np.packbits(bits[: 8 * byte_count]).tobytes()
