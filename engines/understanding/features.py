"""Hashed word features, for the linear models that work beside the encoder."""

import re
from zlib import crc32

from engines.script import HAN, gist, plain

_UNIT = re.compile(rf"[{HAN}]|[a-zа-я]+(?:'[a-z]+)?|\d+|\?")


def features(message: str, context: str = "") -> list[int]:
    """Hash a message's words or characters, their pairs, and each word's runs of four letters."""
    units = _UNIT.findall(plain(message))
    found = {*units, *map(" ".join, zip(["^", *units], [*units, "$"], strict=True))}
    for word in (f"<{unit}>" for unit in units if len(unit) > 2):
        found.update(word[n : n + 4] for n in range(len(word) - 3))
    if context:
        found.add(f"after {gist(context)}")
    return sorted({crc32(feature.encode()) for feature in found})
