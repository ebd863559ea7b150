"""A Bloom filter, which lets a model recognise corpus text that it does not ship."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

_BITS = 12  # for each text; with 8 probes, about 0.3% of new texts pass for old ones
_PROBES = np.arange(8, dtype=np.uint64)


def _places(texts: Iterable[str], size: int) -> NDArray[np.uint64]:
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts)
    halves = np.frombuffer(digests, "<u4").reshape(-1, 2).astype(np.uint64)
    return (halves[:, :1] + _PROBES * halves[:, 1:]) % np.uint64(8 * size)


def fingerprints(texts: set[str], earlier: NDArray[np.uint8] | None = None) -> NDArray[np.uint8]:
    """Return a new filter of the texts, or a copy of an earlier one that holds them too."""
    if earlier is None:
        earlier = np.zeros(max(4096, len(texts) * _BITS // 8), np.uint8)
    bits = np.unpackbits(earlier, bitorder="little")
    bits[_places(texts, len(earlier))] = 1
    return np.packbits(bits, bitorder="little")


def seen(table: NDArray[np.uint8], text: str) -> bool:
    """Tell whether a text may be among those fingerprinted. One that is, always answers yes."""
    places = _places([text], len(table))
    return bool((table[places >> 3] >> (places & 7) & 1).all())
