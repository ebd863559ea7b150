"""Tables: the sheets of a workbook, and text whose cells are parted by a delimiter."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from trainers.data.reading import Unreadable

Row = tuple[int, list[str]]  # with its number
DELIMITERS = "\t|,;"
TITLE_ROWS = 5  # at most, above a header
_RULE = re.compile(r"[\s:]*-{3,}[\s:-]*|\s*")  # a Markdown table has one under its header


@dataclass(frozen=True)
class Table:
    rows: Iterable[Row]
    sheet: str = ""  # its name, if the workbook has others
    unit: str = "row"


def sheets(content: bytes) -> list[Table]:
    """Return a workbook's visible sheets that hold anything, without their empty columns."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    found = {}
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        for about in book.sheets_metadata:
            if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                grid = [[*map(_written, row)] for row in sheet.to_python()]
                columns = [column for column in zip(*grid, strict=True) if any(column)]
                if sheet.start and columns:
                    rows = map(list, zip(*columns, strict=True))
                    found[about.name] = list(_filled(enumerate(rows, sheet.start[0] + 1)))
    tables = [Table(rows, name if len(found) > 1 else "") for name, rows in found.items()]
    return tables or [Table([])]


def _written(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def lines(text: str) -> Iterator[str]:
    """Yield a text's lines with their ends, in a third of the memory that a StringIO takes."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def delimited(text: str, delimiter: str) -> Iterator[Row]:
    """Yield the rows that are not blank, each with the number of its last line."""
    if delimiter == "|":
        text = text.replace("｜", "|")
    quoted = delimiter in ",;" or _is_quoted(text, delimiter)
    rows = csv.reader(
        lines(text),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    last = 0
    try:
        for row in _filled((rows.line_num, cells) for cells in rows):
            last = row[0]
            yield row
    except csv.Error as error:
        raise Unreadable(
            f"cannot be read from line {last + 1} on. Check its quotes ({error})."
        ) from error


def _is_quoted(text: str, delimiter: str) -> bool:
    """Tell whether cells are quoted as spreadsheets do it, or the quotes are part of the text."""
    if delimiter == "|":  # people type these, so only a program would quote every cell
        return not re.search(r'^(?!".*"\|".*"$).+', text, re.M)
    if '"' not in text:
        return False
    rows = csv.reader(lines(text), delimiter="\t", skipinitialspace=True, strict=True)
    try:
        # A cell with both has swallowed the rows between two quotes that are only text.
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not _RULE.fullmatch("".join(row[1])))


def headed_by(text: str, is_header: Callable[[list[str]], object]) -> str | None:
    """Return the delimiter that makes a header of one of the first rows, if any does."""
    head = list(islice(filter(str.strip, lines(text[:20_000].replace("｜", "|"))), TITLE_ROWS + 1))
    for line in head:
        for delimiter in DELIMITERS:
            if any(map(is_header, csv.reader([line], delimiter=delimiter, skipinitialspace=True))):
                return delimiter
    return None


def words_of(name: str) -> list[str]:
    """Split the name of a column or a key, however it is written: userMessage, "User message"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", re.sub(r"\(.*?\)", "", spaced).lower())
