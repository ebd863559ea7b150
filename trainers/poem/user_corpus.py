"""Reads an operator's poems: a poem, a couplet or a line to a line, with or without titles."""

import unicodedata

from engines.poem.metre import form_of
from engines.poem.request import han_runs
from engines.script import as_traditional, has_han
from trainers.data.reading import Reading
from trainers.poem.corpus import Poem, subject

_SHAPE = "not a poem of 4, 8 or more lines of 5 or 7 characters"


def read(text: str) -> Reading[Poem]:
    reading: Reading[Poem] = Reading()
    text = unicodedata.normalize("NFKC", text)
    rows = text.splitlines()
    punctuated = text.count("。") >= sum(map(has_han, rows)) / 2
    title, lines, numbers = "", list[str](), list[int]()

    def close() -> None:
        nonlocal title
        # A title of five or seven characters passes for a line, and makes the count odd.
        if len(lines) % 2 and len(lines) > 4 and not title:
            title = lines.pop(0)
        pieces = [tuple(lines[n : n + 8]) for n in range(0, len(lines), 8)]
        if len(lines) > 8 and len(lines) % 2 == 0:
            pieces = [piece if form_of(piece) else tuple(lines[-4:]) for piece in pieces]
        if pieces and all(map(form_of, pieces)):
            reading.items += [_poem(title, piece) for piece in pieces]
        elif len(lines) == 1:
            title = lines.pop()
            return numbers.clear()
        else:
            for number in numbers:
                reading.skip(number, _SHAPE)
        title = "" if lines else title
        lines.clear()
        numbers.clear()

    for number, row in enumerate(rows, 1):
        runs = han_runs(row)
        if not row.strip():
            if len(lines) >= 4:
                close()
            continue
        # Where the verse is punctuated, a row that is not is a title, whatever its length.
        bare = punctuated and runs == [row.strip()]
        heading, verse = (runs[0], []) if bare else _verse(runs)
        if heading or not verse or len(verse) >= 4 or (lines and len(lines[0]) != len(verse[0])):
            close()
        if not verse and (len(runs) > 3 or sum(map(len, runs)) > 20):
            reading.skip(number, _SHAPE)
        elif heading:
            title = title or heading
        lines += verse
        numbers += [number] * bool(verse)
        if len(verse) >= 4:
            close()
    close()
    return reading


def _poem(title: str, lines: tuple[str, ...]) -> Poem:
    """Convert a poem by itself, since a file may mix the scripts."""
    verse = tuple(as_traditional(" ".join(lines)).split())
    return Poem(verse, subject(as_traditional(title)), "tang")


def _verse(runs: list[str]) -> tuple[str, list[str]]:
    """Split a row into its title, if any, and its lines of verse, if any."""
    for skipped in range(min(3, len(runs))):
        verse = runs[skipped:]
        whole = not skipped or len(verse) >= 4
        if (
            whole
            and {len(run) for run in verse} in ({5}, {7})
            and (len(verse) == 1 or len(verse) % 2 == 0)
        ):
            return runs[0] if skipped else "", verse
    return runs[0] if runs else "", []
