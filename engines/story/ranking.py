"""Finds whom a text is about, in training and in serving alike."""

import re
from collections import defaultdict
from collections.abc import Callable

from engines.story.lexicon import NAME, SLURS
from engines.story.text import WORD

_PLACING = re.compile(
    r"\b(in|at|from|to|near|of|on|over|under|beneath|beyond|above|behind|for|by|with|into|when)"
    r" ((the|an?|this|his|her) (\w+ )?)?$",
    re.I,
)
# In "Moss was" and "Juniper opened", an ordinary word is a name.
_NAMING = re.compile(
    r"(?!(He|She|It|There|They|We|You|This|That|One|Who|What|All|\w+(one|body|thing))\b)"
    r"[A-Z][a-z]+ (was|had|\w+ed)\b"
)


def ranked_cast(text: str, kind_of: Callable[[str, bool], int]) -> list[str]:
    """Return up to three nouns, the hero first: names, then other beings, then things.

    `kind_of` is given a word and whether it starts a sentence, and tells its kind of noun, or 0.
    """
    weights: defaultdict[str, float] = defaultdict(float)
    found = list(WORD.finditer(text))
    befores = [text[max(0, match.start() - 40) : match.start()] for match in found]
    kinds = [
        kind_of(match[0].removesuffix("'s"), before.rstrip(" ")[-1:] in '.!?"\n')
        for match, before in zip(found, befores, strict=True)
    ]
    for n, (match, before, kind) in enumerate(zip(found, befores, kinds, strict=True)):
        if not before and _NAMING.match(text):
            kind = NAME
        if kind and not SLURS.match(match[0]):
            # In "fairy queen" and "the miller's son", the last noun is the one that counts.
            joined = n + 1 < len(found) and kinds[n + 1] and text[match.end()] == " "
            weight = (0, 1.2, 2, 2.5)[kind] * (0.3 if joined else 1)
            weight *= 0.3 if _PLACING.search(before) else 1
            weight *= 1 if weights else 1.3
            weights[match[0].removesuffix("'s")] += weight
    return sorted(weights, key=weights.__getitem__, reverse=True)[:3]
