"""A Bloom filter, which lets a model recognise corpus text that it does not ship."""

import struct
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

ADDED = "_added"
_BITS = 12  # for each text; with 8 probes, about 0.3% of new texts pass for old ones
_PROBES = 8


def _digest(text: str) -> bytes:
    """Return two 32-bit numbers: where a text's first bit is, and the stride to the others."""
    return blake2b(text.encode(), digest_size=8).digest()


def fingerprints(texts: set[str]) -> NDArray[np.uint8]:
    bits = np.zeros(8 * max(4096, len(texts) * _BITS // 8), np.uint8)
    digests = np.frombuffer(b"".join(map(_digest, texts)), "<u4")
    first, stride = digests.reshape(-1, 2).T.astype(np.int64)
    for probe in range(_PROBES):
        bits[(first + probe * stride) % len(bits)] = 1
    return np.packbits(bits, bitorder="little")


class Known:
    """The texts of a checkpoint's table. It holds every one of them, and seems to hold few others.

    A filter cannot grow, so a model that went on from another has a second one for the added text.
    """

    def __init__(self, tables: Mapping[str, Any], name: str) -> None:
        self._filters = [tables[key].data for key in (name, name + ADDED) if key in tables]

    def __contains__(self, text: str) -> bool:
        first, stride = struct.unpack("<II", _digest(text))
        for bits in self._filters:
            for probe in range(_PROBES):
                place = (first + probe * stride) % (8 * len(bits))
                if not bits[place >> 3] >> (place & 7) & 1:
                    break
            else:
                return True
        return False
