"""Describes how two questions differ, for the linear model that tells rewordings from near misses.

A near miss tends to keep the sentence and change one word that matters. A rewording tends to change
words that do not, or to swap words that are known to mean the same.
"""

import re
from difflib import SequenceMatcher
from itertools import product
from zlib import crc32

import numpy as np

from engines.runtime.batching import Array
from engines.script import HAN, has_han, plain, stem

MEASURES = 32  # the first columns; the hashed words come after them
COLUMNS = 1 << 16
_UNIT = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")


def units(text: str) -> list[str]:
    return [stem(unit) for unit in _UNIT.findall(plain(text[:300]))] or [text]


def differences(
    question: str, message: str, cosine: float, likeness: Array, rarities: tuple[Array, Array]
) -> dict[int, float]:
    """Return a sparse row. `likeness` compares each piece of the question with the message's."""
    first, second = units(question), units(message)
    dropped, added = sorted({*first} - {*second}), sorted({*second} - {*first})
    edits = [tag for tag, *_ in SequenceMatcher(None, first, second).get_opcodes()]
    measures = [1, 8 * cosine, 4 * cosine**4, has_han(question), not dropped, not added]
    measures += [not dropped and not added, edits.count("replace") == len({*edits}) - 1 == 1]
    measures += [edits.count(tag) for tag in ("replace", "insert", "delete", "equal")]
    for only, whole in ((dropped, first), (added, second)):
        measures += [np.log1p(len(only)), np.log(len(whole)), 4 * len(only) / len(whole)]
    for best, rarity in zip((likeness.max(axis=1), likeness.max(axis=0)), rarities, strict=True):
        lost = (1 - best) * rarity
        measures += [
            4 * best.min(),
            lost.max(),
            np.sqrt(abs(lost.sum())),
            8 * lost.sum() / rarity.sum(),
        ]
    words = {f"{side} {unit}": 1.0 for unit in dropped for side in ("dropped", "either")}
    words |= {f"{side} {unit}": 1.0 for unit in added for side in ("added", "either")}
    for swap in product(dropped[:12], added[:12]):
        words[" ".join(sorted(swap))] = (len(dropped) * len(added)) ** -0.25
    row = {MEASURES + crc32(w.encode()) % (COLUMNS - MEASURES): x for w, x in words.items()}
    return row | dict(enumerate(map(float, measures)))
