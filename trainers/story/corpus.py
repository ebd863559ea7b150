"""Grimm's tales and the fairy books, cleaned and split."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree import ElementTree

from engines.story.lexicon import SLURS
from engines.story.text import WORD, tidy
from trainers.data.manifest import CorpusCache
from trainers.data.split import Split, split
from trainers.story import books

_XHTML = "{http://www.w3.org/1999/xhtml}"
_ANTISEMITIC = ("the-jew-among-thorns", "the-good-bargain")
_OVERLAP = 8  # words in a row


@dataclass(frozen=True)
class Tale:
    key: str
    text: str
    style: str
    opens: bool = True  # a passage from the middle of a tale neither opens nor closes it
    closes: bool = True
    scene: str = ""  # if it is a telling of one, as "plot/scene"
    plot: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)


def grimm(cache: CorpusCache) -> Split[Tale]:
    tales = [
        Tale(
            article.attrib["id"],
            "\n".join(tidy("".join(p.itertext())) for p in article.iter(f"{_XHTML}p")),
            "grimm",
        )
        for page in cache.read("grimm").values()
        for article in ElementTree.fromstring(page).iter(f"{_XHTML}article")
    ]
    return split((tale for tale in tales if tale.key not in _ANTISEMITIC), lambda tale: tale.key)


def fairy_books(cache: CorpusCache) -> list[Tale]:
    return [
        Tale(path, "\n".join(paragraphs), "other")
        for path, book in cache.read("fairy-books").items()
        for paragraphs in books.tales(book)
    ]


def cleared(tales: list[Tale], held_out: list[Tale]) -> list[Tale]:
    """Drop slurs, passages that overlap a held-out tale, and whole tales that retell one."""
    held = {run: n for n, tale in enumerate(held_out) for run in _runs(tale.text)}
    kept = []
    for tale in tales:
        shared = {
            paragraph: [held[run] for run in _runs(paragraph) if run in held]
            for paragraph in tale.text.split("\n")
        }
        sources = [n for found in shared.values() for n in found]
        # Unrelated tales share a stock phrase or two. A retelling shares many with one tale.
        if sources and max(map(sources.count, set(sources))) >= 12:
            continue
        paragraphs = [
            p for p in tale.text.split("\n") if len(shared[p]) < 4 and not SLURS.search(p)
        ]
        if paragraphs:
            kept.append(replace(tale, text="\n".join(paragraphs)))
    return kept


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return zip(*(words[n:] for n in range(_OVERLAP)), strict=False)
