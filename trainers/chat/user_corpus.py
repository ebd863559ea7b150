"""Reads an operator's pairs: `question|answer` lines, TSV, CSV or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from engines.chat.tokenizer import REPLY
from engines.protocol import UserError
from engines.script import HAN
from trainers.chat.sources import Exchange, exchanges
from trainers.data.reading import Reading

_ASKING = "question user customer human q prompt input message post query 问题 問題 问 問".split()
_ANSWERING = "answer bot agent assistant a response output reply 回答 答案 回复 答".split()
# LCCC comes already cut into words.
_SPACED = re.compile(rf"(?<=[{HAN}，。！？]) +(?=[{HAN}，。！？])")
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[A-Za-z']+|\S")
_LABELLED = re.compile(r"^[Q问問][:：] *(.+?)\r?\n[A答][:：] *(.+?)\r?$", re.M)


def read(text: str) -> Reading[Exchange]:
    reading: Reading[Exchange] = Reading()
    text = _LABELLED.sub(lambda pair: f"{pair[1]}|{pair[2]}\n", text)
    is_json = re.match(r'[\s\[]*(\{|\[\s*")', text)
    for number, turns in (_json_lines if is_json else _table)(text, reading):
        turns = [_SPACED.sub("", " ".join(turn.split())) for turn in turns]
        if not all(turns):
            reading.skip(number, "an empty question or answer")
        elif any(len(turn) > REPLY and len(_WORD.findall(turn)) > REPLY for turn in turns[1:]):
            reading.skip(number, f"an answer of more than about {REPLY} words")
        else:
            reading.items += exchanges(turns, "operator")
    return reading


def _json_lines(text: str, reading: Reading[Exchange]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        try:
            turns: Any = json.loads(line)
        except ValueError:
            reading.skip(number, "not one JSON value")
            continue
        if isinstance(turns, dict):
            named = {key.lower(): value for key, value in turns.items()}
            turns = [
                next((named[k] for k in keys if k in named), None) for keys in (_ASKING, _ANSWERING)
            ]
        if isinstance(turns, list) and len(turns) > 1 and all(isinstance(t, str) for t in turns):
            yield number, turns
        else:
            reading.skip(number, 'neither a list of turns nor {"question": ..., "answer": ...}')


def _table(text: str, reading: Reading[Exchange]) -> Iterator[tuple[int, list[str]]]:
    head = [line for line in text[:20_000].replace("｜", "|").splitlines() if line.strip()]
    # Commas and semicolons also come up in plain talk, so a bar or a tab goes first.
    separator = next(
        (mark for mark in "\t|" if sum(mark in line for line in head) >= len(head) / 2),
        max(
            ",;",
            key=lambda mark: (
                sum(len(row) == 2 for row in csv.reader(head, delimiter=mark))
                + any(_columns(row) for row in csv.reader(head[:5], delimiter=mark)) * len(head)
            ),
        ),
    )
    bars = separator == "|"
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # a third of a StringIO's size
    rows = csv.reader(
        (line.replace("｜", "|") for line in lines) if bars else lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if bars else csv.QUOTE_MINIMAL,
    )
    columns, width, last = [0, 1], 2, 0
    try:
        for row in rows:
            last = rows.line_num
            while row and not row[-1].strip() and len(row) > width:
                row.pop()
            if not "".join(row).strip():
                continue
            if header := _columns(row):
                columns, width = header, len(row)
                if rows.line_num <= 6:  # what stood above the header was a title
                    reading.items.clear()
                    reading.skipped.clear()
            elif len(row) == width:
                yield rows.line_num, [row[column] for column in columns]
            else:
                fault = "too many separators" if len(row) > width else "a separator is missing"
                reading.skip(rows.line_num, f"{fault} ({separator!r})")
    except csv.Error as error:
        raise UserError(f"Line {last + 1} cannot be read. Check its quotes ({error}).") from error


def _columns(row: list[str]) -> list[int]:
    """Find the question's and the answer's column, if this row is a header."""
    names = [cell.strip(' "').lower().removesuffix("s") for cell in row]
    found = [
        next((n for n, name in enumerate(names) if name in keys), -1)
        for keys in (_ASKING, _ANSWERING)
    ]
    return found if min(found) >= 0 else []
