"""Which parts may follow which, and the splices that high creativity adds.

Tellings are written to be interchangeable, but a second part often leans on its own first part:
"but only an echo answered". Such a part stays where it is. The others may follow a first part that
is like their own, and whose own second part starts as they do.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from engines.story.plots.library import content
from engines.story.text import WORD

KINDRED = 6  # at most so many second parts may take the place of a first part's own
USUAL = 0.4  # a word that this share of a slot's parts have is there by design
_POINTING = frozenset(
    "it its them they their she her one each both too also either neither again instead so that "
    "this there another other others rest same still even yet back more all".split()
)
_CUT_SHORT = re.compile(r"\b(did|does|do|was|were|is|be|had|would|could|not|to|never)\W*$")
_CONJUNCTIONS = {"yet": "but", "so": "and"}


@lru_cache(1 << 12)
def _words(part: str) -> tuple[str, ...]:
    return tuple(WORD.findall(part.lower()))


def _start(part: str) -> tuple[str, ...]:
    """Return a second part's conjunction, and its subject if that is a pronoun."""
    first, second, *_ = (*_words(part), "", "")
    subject = second if second in ("he", "she", "it", "they", "there") else ""
    return _CONJUNCTIONS.get(first, first), subject


@lru_cache(1 << 9)
def kindred(firsts: tuple[str, ...], seconds: tuple[str, ...]) -> list[list[int]]:
    """For each first part, list the other tellings whose second part may follow it."""
    sets = [set(_words(second)) for second in seconds]
    unusual = {word for word in _POINTING if sum(word in s for s in sets) < USUAL * len(sets)}
    starts = [_start(second) for second in seconds]
    own, later = ([set(content(part)) for part in parts] for parts in (firsts, seconds))
    free = [
        unusual.isdisjoint(_words(second)[1 + bool(start[1]) :]) and not _CUT_SHORT.search(second)
        for second, start in zip(seconds, starts, strict=True)
    ]

    def fits(n: int, other: int) -> bool:
        # What the second part takes up from its first must be in the new one too, and no more.
        echoes = later[other] & own[other] == later[other] & own[n]
        spoken = ('"' in firsts[n]) == ('"' in firsts[other])
        return other != n and free[other] and starts[n] == starts[other] and echoes and spoken

    def likeness(n: int, other: int) -> float:
        these, those = set(_words(firsts[n])), set(_words(firsts[other]))
        return len(these & those) / max(1, len(these | those))

    tellings = range(len(firsts))
    return [
        sorted((m for m in tellings if fits(n, m)), key=lambda m: -likeness(n, m))[:KINDRED]
        for n in tellings
    ]


def splices(parts: Sequence[str], reach: int) -> list[str]:
    """Join the start of each part to the end of each other, where they share `reach` characters."""
    cuts: defaultdict[tuple[str, int], list[tuple[str, str]]] = defaultdict(list)
    for part in parts:
        for gap in re.finditer(" ", part):
            start, end = part[: gap.start()], part[gap.start() :]
            if len(start) >= reach:
                shared = start[start.rfind(" ", 0, len(start) - reach + 1) + 1 :]
                cuts[shared, start.count('"')].append((start, end))
    joined = {start + end for alike in cuts.values() for start, _ in alike for _, end in alike}
    return sorted(s for s in joined - set(parts) if len(set(found := content(s))) == len(found))
