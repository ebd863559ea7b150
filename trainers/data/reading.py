"""What is common to reading any operator's file: its size, its encoding, and what was read."""

from dataclasses import dataclass, field
from typing import Generic

import chardet

from engines.protocol import UserError
from trainers.data.split import Item

LARGEST = 250 * 2**20
# The last three are here so that such text is not taken for one of the others, and garbled.
_ENCODINGS = "utf-8 utf-8-sig utf-16 gb18030 cp950 cp1252 cp1251 cp932 cp949".split()
_CODECS = {"big5hkscs": "cp950"}  # chardet's name for all Big5, whose codec has other punctuation


class Unreadable(UserError):
    """A file is refused whole. The message goes on from the file's name: "is not text"."""


@dataclass
class Reading(Generic[Item]):
    items: list[Item] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)  # line numbers, by reason
    unsuited: int = 0  # how many of those were understood

    def skip(self, line: int, reason: str) -> None:
        """Pass over a line that does not fit the format. Too many have the file refused."""
        self.skipped.setdefault(reason, []).append(line)

    def leave_out(self, line: int, reason: str) -> None:
        """Pass over a line that fits the format, but holds what the model cannot learn."""
        self.skip(line, reason)
        self.unsuited += 1

    @property
    def misfits(self) -> int:
        return sum(map(len, self.skipped.values())) - self.unsuited

    def skips(self, unit: str = "line", most: int | None = 10) -> str:
        said = ""
        for reason, lines in self.skipped.items():
            noun, listed = f"{unit}s" if lines[1:] else unit, lines[:most]
            more = f" and {len(lines) - len(listed):,} more" if len(listed) < len(lines) else ""
            said += f" Skipped {noun} {', '.join(map(str, listed))}{more}: {reason}."
        return said


def check_size(name: str, size: int) -> None:
    if size > LARGEST:
        raise UserError(f"{name} is larger than {LARGEST >> 20} MB. Split it.")


def decoded(content: bytes) -> str:
    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,  # the only letter that is not ASCII may be the last
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    advice = "Save it as plain text in UTF-8."
    if not (encoding := found["encoding"]):
        if found["mime_type"] not in (None, "application/octet-stream"):
            raise Unreadable(f"is a file of type {found['mime_type']}, not text. {advice}")
        raise Unreadable(f"is not text in an encoding that I know. {advice}")
    try:
        return content.decode(_CODECS.get(encoding, encoding))
    except UnicodeDecodeError as error:
        raise Unreadable(f"is damaged or cut short at byte {error.start:,}. {advice}") from error
