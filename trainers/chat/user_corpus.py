"""Reads an operator's pairs and dialogues, from lines, tables and records."""

import csv
import re
import unicodedata
from itertools import chain, islice

from engines.chat.tokenizer import REPLY
from engines.script import HAN
from trainers.chat.sources import Exchange, exchanges
from trainers.data import tables
from trainers.data.dialogue_records import is_plain_list, turns_of
from trainers.data.pair_columns import Columns, is_header, require_columns
from trainers.data.reading import Reading, Unreadable
from trainers.data.records import MALFORMED, Records
from trainers.data.tables import Row, Table

# LCCC comes already cut into words.
_SPACED = re.compile(rf"(?<=[{HAN}，。！？]) +(?=[{HAN}，。！？])")
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[A-Za-z']+|\S")
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")
_LABEL = re.compile(
    r"\s*(?:(?P<asks>q|question|user|human|[问問][题題]?)|a|answer|bot|assistant|回?答案?)"
    r" ?\d* ?[:：](?P<text>.*)",
    re.I,
)
_TOO_MANY = "too many separators, and no header names the question and the answer"


def show(item: Exchange) -> str:
    return f"{item.message} → {item.replies[0]}"


def read(text: str) -> Reading[Exchange]:
    head = [line for line in text[:20_000].replace("｜", "|").split("\n") if line.strip()]
    labels = [bool(label["asks"]) for label in map(_LABEL.match, head) if label]
    if len(set(labels)) == 2 and len(labels) + sum("|" in line for line in head) > len(head) / 4:
        return _read_labelled(text)
    if delimiter := tables.headed_by(text, is_header):
        return read_table(Table(tables.delimited(text, delimiter)))
    # Commas and semicolons also come up in plain talk, so a tab or a bar goes first.
    for delimiter in "\t|":
        if sum(delimiter in line for line in head) >= len(head) / 2:
            return read_table(Table(tables.delimited(text, delimiter)))
    widths = {mark: [*map(len, csv.reader(head, delimiter=mark))] for mark in ",;"}
    delimiter = max(widths, key=lambda mark: widths[mark].count(2))
    # Most lines of prose may have one comma and a space, so it takes more of those to be a table.
    spaced = sum(f"{delimiter} " in line for line in head) > len(head) / 2
    if widths[delimiter].count(2) < (0.9 if spaced else 0.5) * len(widths[delimiter]):
        raise Unreadable(
            "is in no format of pairs that I know. Write question|answer on each line, or head "
            "a table's columns question and answer."
        )
    return read_table(Table(tables.delimited(text, delimiter)))


def read_table(table: Table) -> Reading[Exchange]:
    reading: Reading[Exchange] = Reading()
    rest = iter(table.rows)
    top = list(islice(rest, tables.TITLE_ROWS + 1))
    header, columns = list[str](), Columns((0,), 1)
    if (at := _header_row(top)) is not None:
        header, columns = top[at][1], require_columns(top[at][1])
        for number, cells in top[:at]:
            if _filled(cells) > 1:
                reading.leave_out(number, "above the header")
        top = top[at + 1 :]
    width = len(header) or 2
    for number, cells in chain(top, rest):
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if len(cells) > width:
            reading.skip(number, "too many separators" if header else _TOO_MANY)
        elif len(cells) <= max(columns.answer, *columns.question):
            reading.skip(number, "a separator is missing")
        elif cells != header:  # files that were joined repeat it
            _add(reading, number, columns.pair(cells))
    return reading


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_row(top: list[Row]) -> int | None:
    """Find the header. Under a row as wide as itself, a row of such words is seldom one."""
    widest, numbers = 0, [number for number, _ in top]
    for n, (number, cells) in enumerate(top):
        names = [cell.strip().lower() for cell in cells]
        is_set_apart = number - 1 not in numbers and number + 1 in numbers
        if _filled(cells) > widest and is_header(cells):
            return n
        if is_set_apart and sorted(names) == ["answer", "question"]:
            return n
        if names == ["answer", "question"]:
            raise Unreadable(
                f"has “answer” and “question” in row {number}, which would swap every pair if it "
                "is a header. If it is, delete the rows above it."
            )
        widest = max(widest, _filled(cells))
    return None


def _read_labelled(text: str) -> Reading[Exchange]:
    """Read Q: and A: lines. A turn runs on to the next label or blank line."""
    reading: Reading[Exchange] = Reading()
    first, turns, runs_on = 0, list[str](), False

    def close() -> None:
        if len(turns) == 1:
            reading.skip(first, "a question with no answer")
        for answer in turns[1:]:
            _add(reading, first, [turns[0], answer])
        turns.clear()

    for number, line in enumerate(map(str.strip, tables.lines(text)), 1):
        label, cells = _LABEL.match(line), re.split("[|｜]", line)
        if label and label["asks"]:
            close()
            first = number
        if label and (turns or label["asks"]):
            turns.append(label["text"])
        elif not label and len(cells) == 2:
            close()
            _add(reading, number, cells)
        elif line and turns and runs_on:
            turns[-1] += f" {line}"
        elif line:
            reading.skip(number, "no part of a question and its answer")
        runs_on = bool(label or (line and runs_on))
    close()
    return reading


def read_records(records: Records) -> Reading[Exchange]:
    reading: Reading[Exchange] = Reading()
    for number, record in records.each(turns_of):
        if record is MALFORMED:
            reading.skip(number, "not a whole record")
        elif turns := turns_of(record):
            # Where speakers are named, the bot learns only its own side.
            _add(reading, number, turns, 1 if is_plain_list(record) else 2)
        else:
            reading.skip(number, 'neither a list of turns nor {"question": ..., "answer": ...}')
    return reading


def _add(reading: Reading[Exchange], number: int, turns: list[str], step: int = 1) -> None:
    turns = [unicodedata.normalize("NFC", _UNPRINTABLE.sub("", turn)) for turn in turns]
    turns = [_SPACED.sub("", " ".join(turn.split())) for turn in turns]
    if not all(turns):
        reading.leave_out(number, "an empty question or answer")
    elif any(len(turn) > REPLY and len(_WORD.findall(turn)) > REPLY for turn in turns[1::step]):
        reading.leave_out(number, f"an answer of more than about {REPLY} words")
    else:
        reading.items += islice(exchanges(turns, "operator"), 0, None, step)
