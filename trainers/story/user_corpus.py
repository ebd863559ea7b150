"""Reads an operator's tales: plain text, with or without hard wraps and headings."""

import re
from collections import Counter
from collections.abc import Iterator

from engines.story.hints import OWN
from engines.story.text import WORD, readable, tidy
from trainers.data.reading import Reading
from trainers.story import books
from trainers.story.corpus import Tale

PASSAGE = 2500  # a longer tale is cut up, so that some of it can be held out
LEAST = 2000  # characters; less of an operator's prose has too few words to write with
_WRAPPED = 130  # in a hard-wrapped file, no line is longer than this
_ENDED = re.compile(r"""[.!?:]["')]*$|,"$""")


def read(text: str) -> Reading[Tale]:
    reading: Reading[Tale] = Reading()
    tales: list[list[str]] = [[]]
    for number, paragraph in _paragraphs(text):
        if not WORD.search(readable(paragraph)) and re.search(r"[^\W\d]", paragraph):
            reading.skip(number, "not English")
        elif books.is_heading(paragraph) or not WORD.search(paragraph):
            tales.append([])
        else:
            tales[-1].append(readable(re.sub(r"\[[^\]]*\]|[_*]", "", paragraph).replace("--", "—")))
    for tale in filter(None, tales):
        passages = [""]
        for paragraph in tale:
            # A file that is one endless paragraph is cut between sentences.
            for n, piece in enumerate(re.findall(rf".{{{PASSAGE},}}?[.!?] |.+", paragraph)):
                if len(passages[-1]) > PASSAGE:
                    passages.append("")
                passages[-1] += ("\n" if passages[-1] and not n else "") + piece
        last = len(passages) - 1
        reading.items += [
            Tale(p[:200], p.strip(), OWN, n == 0, n == last) for n, p in enumerate(passages)
        ]
    return reading


def word_counts(tales: list[Tale]) -> dict[str, int]:
    """Count the words of an operator's prose, as spelled, if there is enough of it."""
    prose = " ".join(tale.text for tale in tales if not tale.scene)
    return dict(Counter(WORD.findall(prose))) if len(prose) >= LEAST else {}


def _paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Yield each paragraph with its line number, joining the lines of one that was wrapped."""
    lines = [tidy(line) for line in books.body(text).splitlines()]
    width = max(map(len, lines), default=0)
    spaced = "" in "\n".join(lines).strip().split("\n")
    paragraph, first = "", 0
    for n, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        if not line:
            continue
        first, paragraph = first if paragraph else n + 1, f"{paragraph} {line}".strip()
        had_room = len(line) + len(following.split(" ")[0]) < width
        stops = bool(_ENDED.search(line)) or books.is_heading(paragraph)
        if not following or width > _WRAPPED or (stops and had_room and not spaced):
            yield first, paragraph
            paragraph = ""
