"""What is common to reading any operator's file."""

from dataclasses import dataclass, field
from typing import Generic

import charset_normalizer

from engines.protocol import Refusal
from trainers.split import Item

LARGEST = 250 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "big5", "cp1252"]


@dataclass
class Reading(Generic[Item]):
    items: list[Item] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)  # line numbers, by reason

    def skip(self, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def skips(self) -> str:
        return "".join(
            f" Skipped line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:10]))}"
            f"{f' and {len(lines) - 10} more' * (len(lines) > 10)}: {reason}."
            for reason, lines in self.skipped.items()
        )


def decoded(name: str, content: bytes) -> str:
    if len(content) > LARGEST:
        raise Refusal(f"{name} is larger than {LARGEST >> 20} MB. Split it.")
    if content.startswith((b"{\\rtf", b"%PDF", b"PK\3\4")):
        raise Refusal(f"{name} is a document or an archive. Save it as plain text.")
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if match is None:
        raise Refusal(f"{name} is not text in UTF-8, UTF-16, GB18030, Big5 or Windows-1252.")
    return str(match)
