"""A Bloom filter, which lets a model recognise corpus text that it does not ship."""

import struct
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

_BITS = 12  # for each text; with 8 probes, about 0.3% of new texts pass for old ones
_PROBES = 8


def _digest(text: str) -> bytes:
    """Return two 32-bit numbers: where a text's first bit is, and the stride to the others."""
    return blake2b(text.encode(), digest_size=8).digest()


def fingerprints(texts: set[str], earlier: NDArray[np.uint8] | None = None) -> NDArray[np.uint8]:
    """Return a new filter of the texts, or a copy of an earlier one that holds them too."""
    if earlier is None:
        earlier = np.zeros(max(4096, len(texts) * _BITS // 8), np.uint8)
    bits = np.unpackbits(earlier, bitorder="little")
    first, stride = (
        np.frombuffer(b"".join(map(_digest, texts)), "<u4").reshape(-1, 2).T.astype(np.int64)
    )
    for probe in range(_PROBES):
        bits[(first + probe * stride) % len(bits)] = 1
    return np.packbits(bits, bitorder="little")


def seen(table: NDArray[np.uint8], text: str) -> bool:
    """Tell whether a text may be among those fingerprinted. One that is, always answers yes."""
    first, stride = struct.unpack("<II", _digest(text))
    size, bytes_ = 8 * len(table), table.data
    for probe in range(_PROBES):
        place = (first + probe * stride) % size
        if not bytes_[place >> 3] >> (place & 7) & 1:
            return False
    return True
