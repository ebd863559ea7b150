"""The tone and rhyme group of each character in 平水韵."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from engines.script import simplified

LEVEL, OBLIQUE = "P", "Z"
# A first line may rhyme with a neighbouring group.
_NEIGHBOURS = ("東冬江 江陽 支微齊 魚虞 佳灰 真文元 元寒刪先 蕭肴豪 歌麻 庚青蒸 覃鹽咸").split()


@dataclass(frozen=True)
class Pronunciation:
    tone: str  # 平, 上, 去 or 入
    group: str  # such as 十一尤

    @property
    def level(self) -> bool:
        return self.tone == "平"


def _rows(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


_STANDARD = str.maketrans({pair[0]: pair[1] for row in _rows("variants.txt") for pair in row})
_READINGS: defaultdict[str, list[Pronunciation]] = defaultdict(list)
for _tone, _group, _characters in _rows("pingshui.txt"):
    _reading = Pronunciation(_tone, _group)
    for _character in _characters:
        _READINGS[_character].append(_reading)
GROUPS = tuple(group for tone, group, _ in _rows("pingshui.txt") if tone == "平")


def standard(text: str) -> str:
    """Replace old and variant characters by their standard traditional forms."""
    return text.translate(_STANDARD)


@cache
def _by_simplified() -> dict[str, list[Pronunciation]]:
    merged: defaultdict[str, list[Pronunciation]] = defaultdict(list)
    simple = simplified(" ".join(_READINGS)).split()
    for character, found in zip(simple, _READINGS.values(), strict=True):
        merged[character] += found
    return dict(merged)


def readings(character: str, merged: bool = False) -> list[Pronunciation]:
    """Return a traditional character's readings, or with `merged` a simplified one's.

    A simplified character has the readings of every character that it stands for.
    """
    character = standard(character)
    exact = _READINGS.get(character, [])
    if exact and not merged:
        return exact
    return _by_simplified().get(simplified(character), exact)


@cache
def tones(character: str, merged: bool = False) -> frozenset[str]:
    """Return the tones that a character can have: both, if it is not in the table."""
    found = {LEVEL if reading.level else OBLIQUE for reading in readings(character, merged)}
    return frozenset(found or (LEVEL, OBLIQUE))


@cache
def level_groups(character: str, merged: bool = False) -> tuple[str, ...]:
    return tuple(dict.fromkeys(r.group for r in readings(character, merged) if r.level))


def neighbours(group: str) -> set[str]:
    """Return a group and those next to it."""
    near = "".join(names for names in _NEIGHBOURS if group[-1] in names) + group[-1]
    return {other for other in GROUPS if other[-1] in near}
