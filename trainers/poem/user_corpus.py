"""Reads an operator's poems: from rows of text with or without titles, or from named fields."""

import re
import unicodedata
from functools import lru_cache
from itertools import islice
from typing import Any

from engines.poem.metre import punctuated
from engines.poem.request import han_runs
from engines.script import simplified
from trainers.data import tables
from trainers.data.reading import Reading
from trainers.data.records import Records
from trainers.data.tables import Table
from trainers.poem.corpus import Poem
from trainers.poem.rows import SHAPE, poems_of, read_rows

_TITLE = "title 题目 标题 诗题 诗名 题名 篇名 名称 题 name".split()
_VERSE = "paragraphs content contents text poem body lines verse 内容 正文 诗句 诗文 原文".split()
_ABOUT = "author poet dynasty 作者 诗人 朝代 年代".split()


def show(item: Poem) -> str:
    return f"《{item.title}》" * bool(item.title) + punctuated(item.lines)


def read(text: str) -> Reading[Poem]:
    if delimiter := tables.headed_by(text, _is_header):
        return read_table(Table(tables.delimited(text, delimiter)))
    return read_rows(list(enumerate(text.splitlines(), 1)))


def read_table(table: Table) -> Reading[Poem]:
    rows = list(table.rows)
    for n, (_, header) in enumerate(islice(rows, tables.TITLE_ROWS + 1)):
        if _is_header(header):
            named = (
                (number, dict(zip(header, _fitted(cells, header), strict=False)))
                for number, cells in rows[n + 1 :]
                if cells != header
            )
            return read_records(Records(named))
    return read_rows([(number, "\t".join(cells).strip()) for number, cells in rows])


def _fitted(cells: list[str], header: list[str]) -> list[str]:
    """Give the last column what is left over, as when its verse has commas and no quotes."""
    return [*cells[: len(header) - 1], " ".join(cells[len(header) - 1 :])]


def read_records(records: Records) -> Reading[Poem]:
    reading: Reading[Poem] = Reading()
    for number, record in records.each(_is_one_poem):
        title, lines = _fields(record)
        if poems := poems_of(title, lines):
            reading.items += poems
        elif lines:
            reading.leave_out(number, SHAPE)
        else:
            reading.skip(number, "no verse under a name such as content or paragraphs")
    return reading


@lru_cache(256)
def _name(key: str) -> str:
    return simplified("".join(tables.words_of(key)))


def _is_header(cells: list[str]) -> bool:
    names = [_name(cell) for cell in cells if len(cell) < 20]
    return len(cells) > 1 and len(names) == len(cells) and not {*_TITLE, *_VERSE}.isdisjoint(names)


def _runs(value: Any) -> list[str]:
    """Return the lines in a field, without notes in brackets such as （一作某）."""
    parts = value if isinstance(value, list) else [value]
    text = " ".join(part for part in parts if isinstance(part, str))
    return han_runs(re.sub(r"\(.*?\)|\[.*?\]", "", unicodedata.normalize("NFKC", text)))


def _is_one_poem(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and 0 < len(_runs(value[0])) < 4
    return bool(_fields(value)[1])


def _fields(record: Any) -> tuple[str, list[str]]:
    """Return a record's title and its lines."""
    if not isinstance(record, dict):
        return "", _runs(record)
    named = {_name(key): value for key, value in record.items()}
    title = next((str(named[key] or "") for key in _TITLE if key in named), "")
    title = title.encode(errors="ignore").decode()  # JSON can hold half of a character
    if verse := next((key for key in _VERSE if key in named), None):
        return title, _runs(named[verse])
    others = (_runs(value) for key, value in named.items() if key not in (*_TITLE, *_ABOUT))
    return title, [line for runs in others if {*map(len, runs)} in ({5}, {7}) for line in runs]
