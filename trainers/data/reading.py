"""What is common to reading any operator's file."""

from dataclasses import dataclass, field
from typing import Generic

import charset_normalizer

from engines.protocol import UserError
from trainers.data.split import Item

LARGEST = 250 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "big5", "cp1252"]


@dataclass
class Reading(Generic[Item]):
    items: list[Item] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)  # line numbers, by reason

    def skip(self, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def skips(self) -> str:
        said = ""
        for reason, lines in self.skipped.items():
            noun, listed = "lines" if lines[1:] else "line", ", ".join(map(str, lines[:10]))
            more = f" and {len(lines) - 10} more" if lines[10:] else ""
            said += f" Skipped {noun} {listed}{more}: {reason}."
        return said


def check_size(name: str, size: int) -> None:
    if size > LARGEST:
        raise UserError(f"{name} is larger than {LARGEST >> 20} MB. Split it.")


def decoded(name: str, content: bytes) -> str:
    check_size(name, len(content))
    if content.startswith((b"{\\rtf", b"%PDF", b"PK\3\4")):
        raise UserError(f"{name} is a document or an archive. Save it as plain text.")
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if match is None:
        raise UserError(f"{name} is not text in UTF-8, UTF-16, GB18030, Big5 or Windows-1252.")
    return str(match)
