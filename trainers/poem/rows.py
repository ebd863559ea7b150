"""Finds poems and their titles in rows of text, where nothing names which is which."""

import re
import unicodedata

from engines.poem.metre import form_of
from engines.poem.request import han_runs
from engines.script import as_traditional, has_han
from trainers.data.reading import Reading
from trainers.poem.corpus import Poem, subject

SHAPE = "not a poem of 4, 8 or more lines of 5 or 7 characters"
_NUMBERED = re.compile("其[一二三四五六七八九十百]+")


def read_rows(rows: list[tuple[int, str]]) -> Reading[Poem]:
    """Read a poem, a couplet or a line to a row."""
    reading: Reading[Poem] = Reading()
    stops = sum(row.count("。") for _, row in rows)
    is_punctuated = stops >= sum(has_han(row) for _, row in rows) / 2
    title, lines, numbers = "", list[str](), list[int]()

    def close() -> None:
        nonlocal title
        # A title of five or seven characters passes for a line, and makes the count odd.
        if len(lines) % 2 and len(lines) > 4 and not title:
            title = lines.pop(0)
        if poems := poems_of(title, lines):
            reading.items += poems
        elif len(lines) == 1:
            title = lines.pop()
            return numbers.clear()
        else:
            for number in numbers:
                reading.skip(number, SHAPE)
        title = "" if lines else title
        lines.clear()
        numbers.clear()

    for number, row in rows:
        if not row.strip():
            if len(lines) >= 4:
                close()
            continue
        runs = han_runs(unicodedata.normalize("NFKC", row))
        # Where the verse is punctuated, a row that is not is a title, whatever its length.
        bare = is_punctuated and len(runs) == 1 and len(runs[0]) == len(row.strip())
        heading, verse = (runs[0], []) if bare else _verse(row, runs)
        if heading or not verse or len(verse) >= 4 or (lines and len(lines[0]) != len(verse[0])):
            close()
        if not verse and (len(runs) > 3 or sum(map(len, runs)) > 20 or len(row.strip()) > 60):
            reading.skip(number, SHAPE)
        elif heading:
            title = title or heading
        lines += verse
        numbers += [number] * bool(verse)
        if len(verse) >= 4:
            close()
    close()
    return reading


def _verse(row: str, runs: list[str]) -> tuple[str, list[str]]:
    """Split a row into its title, if any, and its lines of verse, if any."""
    # A title may have many parts, but one of over two does not run past a sentence's punctuation.
    most = max(2, len(han_runs(re.split("[，。！？]", row)[0])) - 1)
    for skipped in range(min(most + 1, len(runs))):
        verse = runs[skipped:]
        whole = not skipped or len(verse) >= 4
        if (
            whole
            and {len(run) for run in verse} in ({5}, {7})
            and (len(verse) == 1 or len(verse) % 2 == 0)
        ):
            return _title(runs[:skipped]), verse
    return runs[0] if runs else "", []


def _title(parts: list[str]) -> str:
    """What follows a title is its author, unless the poem's number in a series comes between."""
    numbered = [n for n, part in enumerate(parts) if _NUMBERED.fullmatch(part)]
    return " ".join(parts[: numbered[0] + 2] if numbered else parts[:1])


def poems_of(title: str, lines: list[str]) -> list[Poem]:
    """Cut lines into poems of the four shapes, or return none if they do not divide so."""
    pieces = [tuple(lines[n : n + 8]) for n in range(0, len(lines), 8)]
    if len(lines) > 8 and len(lines) % 2 == 0:
        pieces = [piece if form_of(piece) else tuple(lines[-4:]) for piece in pieces]
    if not all(map(form_of, pieces)):
        return []
    # Each is converted by itself, since a file may mix the scripts.
    return [
        Poem(tuple(as_traditional(" ".join(piece)).split()), subject(as_traditional(title)), "tang")
        for piece in pieces
    ]
