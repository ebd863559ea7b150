"""Finds where a poem breaks the rules of regulated verse. Any reading of a character counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from engines.poem.metre import RESCUED, RESCUER, SCHEMES, patterns, rhymes, widened
from engines.poem.rhymes import GROUPS, level_groups, neighbours, tones

Tones = tuple[frozenset[str], ...]
_NAMED = {"B": ("ZPZZP", "孤平"), "C": ("PPZZZ", "三仄尾"), "D": ("xZPPP", "三平尾")}
WARNING = "三仄尾"  # never written, but the masters did


@dataclass(frozen=True)
class Fault:
    name: str
    line: int
    places: tuple[int, ...] = ()


@dataclass(frozen=True)
class MetreCheck:
    patterns: tuple[str, ...]  # for each line, the accepted pattern nearest to it
    group: str | None
    faults: tuple[Fault, ...]

    @property
    def regular(self) -> bool:
        return all(fault.name == WARNING for fault in self.faults)


def misfits(line: Tones, pattern: str) -> tuple[int, ...]:
    pairs = enumerate(zip(line, pattern, strict=True))
    return tuple(n for n, (possible, wanted) in pairs if wanted != "x" and wanted not in possible)


@lru_cache(maxsize=1 << 16)
def _judge(line: Tones, kind: str, rescued: bool) -> tuple[str, str, tuple[int, ...]]:
    """Return the nearest pattern, the name of the line's fault if it has one, and its places."""
    width = len(line)
    options = patterns(kind, width) + ((widened(RESCUED, width),) if rescued else ())
    pattern = min(options, key=lambda option: len(misfits(line, option)))
    places = misfits(line, pattern)
    if not places:
        return pattern, "", ()
    if kind in _NAMED and not misfits(line, widened(_NAMED[kind][0], width)):
        return pattern, _NAMED[kind][1], places
    if kind == "A" and not misfits(line, widened(RESCUED, width)):
        return pattern, "拗而未救", places
    return pattern, "出律", places


def _under(scheme: str, lines: list[Tones]) -> tuple[list[str], list[Fault]]:
    nearest, faults = [], []
    for n, (line, kind) in enumerate(zip(lines, scheme, strict=False)):
        rescued = kind == "A" and not misfits(lines[n + 1], widened(RESCUER, len(line)))
        pattern, name, places = _judge(line, kind, rescued)
        nearest.append(pattern)
        if name == "出律" and {1, 3} <= set(places):
            name = "失对" if n % 2 or n == 0 else "失粘"
        if name:
            faults.append(Fault(name, n, places))
    return nearest, faults


def _weight(judged: tuple[list[str], list[Fault]]) -> float:
    return sum(0.1 if f.name == WARNING else 1 + len(f.places) / 10 for f in judged[1])


def check(lines: Sequence[str], merged: bool = False) -> MetreCheck:
    """Judge four or eight lines of five or seven characters, simplified ones if `merged`."""
    sounds = [tuple(tones(character, merged) for character in line) for line in lines]
    last = (len(lines[0]) - 1,)
    ends = [level_groups(line[-1], merged) for line in lines]
    votes = Counter(group for end in ends[1::2] for group in end)
    group = max(votes, key=lambda g: (votes[g], g in ends[0], -GROUPS.index(g)), default=None)
    verdicts = []
    for scheme in SCHEMES:
        nearest, faults = _under(scheme, sounds)
        rhyming = [n for n in range(len(lines)) if rhymes(scheme[n])]
        for n in rhyming:
            allowed = neighbours(group) if group and n == 0 else {group}
            if not allowed & set(ends[n]):
                faults.append(Fault("出韵", n, last))
            elif any(lines[m][-1] == lines[n][-1] for m in rhyming if m < n):
                faults.append(Fault("重韵", n, last))
        verdicts.append((nearest, faults))
    nearest, faults = min(verdicts, key=_weight)
    return MetreCheck(tuple(nearest), group, tuple(sorted(faults, key=lambda fault: fault.line)))
