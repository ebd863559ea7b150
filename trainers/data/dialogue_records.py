"""Finds the turns in a record: a list of them, a named pair, or messages with their speakers."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from trainers.data.pair_columns import columns_of

_SPEAKERS = {"user": "user", "human": "user", "assistant": "bot", "gpt": "bot", "bot": "bot"}
_SPEAKERS |= {"model": "bot", "system": "", "developer": "", "tool": ""}


def is_plain_list(record: Any) -> bool:
    return isinstance(record, list) and all(isinstance(turn, str) for turn in record)


def turns_of(record: Any) -> list[str]:
    """Return a record's turns, or none if it is no dialogue."""
    if isinstance(record, list):
        turns = record if is_plain_list(record) else list(_spoken(record))
        return turns if len(turns) > 1 else []
    if not isinstance(record, dict):
        return []
    if columns := columns_of(tuple(record)):
        cells = [str(v) if type(v) in (int, float) else v or "" for v in record.values()]
        if is_plain_list([cells[n] for n in (*columns.question, columns.answer)]):
            return columns.pair(cells)
    listed = (record.get(key) for key in ("messages", "conversations", "conversation"))
    return next((turns_of(list(_spoken(turns))) for turns in listed if isinstance(turns, list)), [])


def _spoken(messages: list[Any]) -> Iterator[str]:
    """Yield the turns of OpenAI's or ShareGPT's messages, from the user's first one on."""
    said: list[tuple[str, str]] = []
    for message in messages:
        fields = message if isinstance(message, dict) else {}
        speaker = _SPEAKERS.get(str(fields.get("role", fields.get("from"))).lower())
        text = fields.get("content", fields.get("value")) or ""
        if isinstance(text, list):
            text = " ".join(str(part.get("text", "")) for part in text if isinstance(part, dict))
        if speaker is None or not isinstance(text, str):
            return
        if speaker == "user" or (speaker and said and text):
            said.append((speaker, text))
    for _, turn in groupby(said, lambda message: message[0]):
        yield " ".join(text for _, text in turn)
