"""Recognises the format of an operator's file, and opens it with that format's library."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath

from trainers.data import documents, records, tables
from trainers.data.reading import LARGEST, Unreadable, decoded
from trainers.data.records import Records
from trainers.data.tables import Table

_HEAD = 200  # lines, which are enough to know a format by
_FENCED = re.compile(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", re.S)  # as copied from a chat or a README
_JSON = re.compile(r"""(//.*\n)*\s*(\{\s*["'}]|(\[\s*)+["{\]])""")
_YAML = re.compile(r"^conversations:[ \t]*\n\s*- |\A(---\n)?- - .*\n +- ", re.M)
_WHEN = r"\d{1,4}[./-]\d\d?[./-]\d{1,4},?\s+\D{0,3}\d\d?[:.]\d\d"
_PRIVATE = "Other people's messages are not trained on."
_PLAIN = "Save its text as a plain text file."
# Formats that are not read, each known by a kind of line that it is full of.
_REFUSED = {
    rf"\W{{0,3}}{_WHEN}.{{0,10}}(\]| [-–]) [^:]{{1,60}}: ": f"a WhatsApp export. {_PRIVATE}",
    rf".{{1,60}}, \[{_WHEN}.{{0,10}}\]$": f"a copy of a chat. {_PRIVATE}",
    rf"{_WHEN}:\d\d .*(\(\d+\)|<.+@.+>)$": f"a QQ export. {_PRIVATE}",
    r"\d\d:\d\d[:.,\d]* --> \d\d:": f"a subtitle file. {_PLAIN}",
    r'"\w+": *["\[{\d]': "JSON with other text around it. Take that text away.",
    r"</?(p|div|h\d|li|br|span|body|table|tr|td)\b[^>]*>": f"HTML. {_PLAIN}",
}
_OPENINGS = {
    r"\{\\rtf": "an RTF document. Save it as .docx or as plain text.",
    r"(<!--.*?-->\s*)?<(!doctype html|html|head|meta)\b": f"HTML. {_PLAIN}",
    r"<(\?xml|!doctype)\b": f"XML. {_PLAIN}",
}


@dataclass(frozen=True)
class Text:
    text: str
    unit: str = "line"


def opened(name: str, content: bytes, structured: bool) -> list[Text | Table | Records]:
    """Return a file's content, or that of each sheet. Without `structured`, only prose will do."""

    def require_structured(format: str) -> None:
        if not structured:
            raise Unreadable(f"is {format}, not prose. Give plain text, a .docx or an .epub.")

    suffix = PurePath(name).suffix.lower()
    members = _members(content)
    if document := _document(members):
        format, blocks = document
        with _library(format):
            return [Text(documents.joined(blocks(content), prose=not structured))]
    if _is_workbook(members, suffix, content):
        require_structured("a spreadsheet")
        with _library("a spreadsheet"):
            return [*tables.sheets(content)]
    text = decoded(content).replace("\r\n", "\n").replace("\r", "\n")
    text = _FENCED.sub(r"\1\2", text)
    start = text[:100_000].lstrip()
    head = list(islice(filter(None, map(str.strip, start.split("\n"))), _HEAD))
    if _JSON.match(start):
        if export := records.chat_export(start):
            raise Unreadable(f"is {export}. {_PRIVATE}")
        require_structured("JSON")
        return [records.from_json(text)]
    _refuse_by_name(start, head)
    if suffix in (".yml", ".yaml") or _YAML.search(start):
        require_structured("YAML")
        return [records.from_yaml(text)]
    if head[:1] == ["E"] and _share(r"E$|M\b", head) > 1 / 2:
        require_structured("a .conv file of dialogues")
        return [records.from_conv(text)]
    if suffix in (".csv", ".tsv"):
        require_structured("a table")
    return [Text(text)]


def _share(pattern: str, lines: list[str]) -> float:
    return sum(bool(re.match(pattern, line)) for line in lines) / max(1, len(lines))


def _refuse_by_name(start: str, head: list[str]) -> None:
    for pattern, format in _OPENINGS.items():
        if re.match(pattern, start, re.I | re.S):
            raise Unreadable(f"is {format}")
    for pattern, format in _REFUSED.items():
        if _share(pattern, head) > 1 / 5:
            raise Unreadable(f"is {format}")


@contextmanager
def _library(format: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # on a damaged file, a parser may raise nearly anything
        raise Unreadable(f"is {format} that is damaged or locked. Save it again.") from error


def _members(content: bytes) -> set[str]:
    """Return the names in a ZIP archive, which documents and spreadsheets are."""
    if not content.startswith(b"PK\3\4"):
        return set()
    with _library("a document or an archive"):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if sum(member.file_size for member in members) > LARGEST:
        raise Unreadable(f"unpacks to more than {LARGEST >> 20} MB. Split it.")
    return {member.filename for member in members}


def _document(members: set[str]) -> tuple[str, Callable[[bytes], list[documents.Block]]] | None:
    if any(member.startswith("word/") for member in members):
        return "a Word document", documents.docx
    return ("an EPUB book", documents.epub) if "META-INF/container.xml" in members else None


def _is_workbook(members: set[str], suffix: str, content: bytes) -> bool:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        if suffix != ".xls":
            raise Unreadable("is an old or locked Office file. Save it as .docx or .xlsx.")
        return True
    is_ods = content.startswith(b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet", 30)
    return is_ods or any(member.startswith("xl/") for member in members)
