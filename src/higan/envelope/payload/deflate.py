"""Raw deflate, with a bound on what a reader allocates."""

import zlib

_LARGE = 1 << 20


def deflate(data: bytes) -> bytes:
    level = 9 if len(data) < _LARGE else 6 if _may_compress(data) else 0
    return zlib.compress(data, level, wbits=-15)


def shorter(data: bytes, plain_kind: int, deflated_kind: int) -> bytes:
    """A payload of either kind."""
    return min(bytes([plain_kind]) + data, bytes([deflated_kind]) + deflate(data), key=len)


def inflate(data: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj(wbits=-15)
    inflated = inflater.decompress(data, limit)
    if not inflater.eof:
        raise ValueError("cut short, or over the limit")
    return inflated


def _may_compress(data: bytes) -> bool:
    """Judge by 32 samples, since deflate is slow to find that it cannot help."""
    sample = b"".join(data[start : start + 8192] for start in range(0, len(data), len(data) // 32))
    return len(zlib.compress(sample, level=1)) < 0.99 * len(sample)
