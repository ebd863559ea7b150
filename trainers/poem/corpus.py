"""Tang and Song poems of the four shapes, cleaned and split."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from engines.poem.metre import form_of
from engines.poem.request import han_runs
from engines.poem.rhymes import standard
from engines.script import simplified
from trainers.data.manifest import CorpusCache, Missing
from trainers.data.split import Split, split

_COUPLETS = re.compile(
    "(?:[\u4e00-\u9fff]{5}，[\u4e00-\u9fff]{5}。)+|(?:[\u4e00-\u9fff]{7}，[\u4e00-\u9fff]{7}。)+"
)
_SERIES = re.compile(r"[一二三四五六七八九十百]+(首|絕句?|韻|詠)|[（(].*|[^\u4e00-\u9fff ]")


@dataclass(frozen=True, slots=True)
class Poem:
    lines: tuple[str, ...]
    title: str
    style: str

    @property
    def key(self) -> str:
        return self.lines[0][:5]


def _poems(cache: CorpusCache, corpus: str) -> Iterator[Poem]:
    """Yield each distinct poem whose lines all have five, or all seven, characters."""
    seen = set()
    for page in cache.read(corpus).values():
        for poem in json.loads(page):
            text = "".join(poem["paragraphs"])
            if text not in seen and _COUPLETS.fullmatch(text):
                seen.add(text)
                yield Poem(tuple(re.split("[，。]", text)[:-1]), subject(poem["title"]), corpus)


def subject(title: str) -> str:
    """Cut a title down to what the poem is about: 雜詠五首 梅 gives 梅."""
    parts = _SERIES.sub("", title).split()
    named = [part for part in parts if not re.fullmatch("其?[一二三四五六七八九十百]+", part)]
    return named[-1] if named else ""


def tang(cache: CorpusCache) -> Split[Poem]:
    return split((p for p in _poems(cache, "tang") if form_of(p.lines)), lambda poem: poem.key)


def pretraining(cache: CorpusCache) -> list[Poem]:
    """Return the Song poems of the four shapes, and longer Tang poems in pieces of eight lines."""
    poems = [poem for poem in _poems(cache, "song") if form_of(poem.lines)]
    for poem in _poems(cache, "tang"):
        if len(poem.lines) > 8:
            pieces = (poem.lines[n : n + 8] for n in range(0, len(poem.lines), 8))
            poems += [Poem(lines, poem.title, "excerpt") for lines in pieces if form_of(lines)]
    return poems


def every_line(cache: CorpusCache) -> set[str]:
    """Return the lines of five or seven in all the poems at hand, whatever their shape."""
    lines: set[str] = set()
    for corpus in ("tang", "song"):
        with suppress(Missing):
            for page in cache.read(corpus).values():
                text = " ".join(part for poem in json.loads(page) for part in poem["paragraphs"])
                lines.update(
                    run for run in han_runs(simplified(standard(text))) if len(run) in (5, 7)
                )
    return lines


def plain_lines(poem: Poem) -> list[str]:
    """Return the lines in the one spelling in which they are compared."""
    return simplified(standard(" ".join(poem.lines))).split()


def cleared(poems: list[Poem], held_out: list[Poem]) -> list[Poem]:
    """Drop each poem with a line that a held-out poem has, exactly or but for one character."""
    held = {near for poem in held_out for line in plain_lines(poem) for near in _blanked(line)}
    return [p for p in poems if not any(held.intersection(_blanked(x)) for x in plain_lines(p))]


def _blanked(line: str) -> list[str]:
    return [f"{line[:n]}_{line[n + 1 :]}" for n in range(len(line))]
