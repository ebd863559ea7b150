"""Lays an answer out as Telegram messages. No markup is parsed, so users' text stays text."""

import re
from dataclasses import dataclass

from telegram import MessageEntity

from bot.i18n.translations import render
from bot.messages import Answer

TEXT, CAPTION = 4096, 1024  # in UTF-16 units
_MENTION = re.compile(r"@[A-Za-z0-9_]{3,}")
_BREAKS = (re.compile(r"\n+|[.!?][\"”]? +|[。！？]”?"), re.compile(r"\s+"))


@dataclass(frozen=True)
class Part:
    text: str
    entities: tuple[MessageEntity, ...]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _cut(text: str, limit: int) -> int:
    """Return how many characters go in the next message: to a sentence's end, if there is one."""
    if _units(text) <= limit:
        return len(text)
    fitting = text.encode("utf-16-le", "surrogatepass")[: 2 * limit].decode("utf-16-le", "ignore")
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(fitting, len(fitting) // 2)]:
            return ends[-1]
    return len(fitting)


def parts(answer: Answer, language: str) -> list[Part]:
    """Split an answer into messages. With a picture, the first is its caption."""
    title, body = render(answer.title, language), render(answer.text, language)
    notes = "\n".join(render(note, language) for note in answer.notes)
    text = "\n\n".join(filter(None, (title, body, notes)))
    styled = [(MessageEntity.BOLD, 0, len(title))]
    if body:
        styled.append((MessageEntity.ITALIC, len(text) - len(notes), len(text)))
    # Telegram would turn a name into a mention and ping its owner, but not inside code.
    code = [(MessageEntity.CODE, *found.span()) for found in _MENTION.finditer(text)]
    styled = code + [
        span for span in styled if not any(a < span[2] and span[1] < b for _, a, b in code)
    ]
    found, start = list[Part](), 0
    while start < len(text) or not found:
        end = start + _cut(text[start:], CAPTION if answer.picture and not found else TEXT)
        piece = text[start:end].rstrip()
        spans = ((kind, max(a - start, 0), min(b - start, len(piece))) for kind, a, b in styled)
        entities = (
            MessageEntity(kind, _units(piece[:a]), _units(piece[a:b]))
            for kind, a, b in spans
            if a < b
        )
        found.append(Part(piece, tuple(entities)))
        start = end
    return found
