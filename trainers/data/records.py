"""Records: the values in a JSON, JSON Lines, YAML or .conv file."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from trainers.data.reading import Unreadable
from trainers.data.tables import lines

MALFORMED = object()  # stands for a line that its format does not allow
# The keys by which a messenger's export is known. They come early, and in every message.
_EXPORTS = {
    "a Telegram export": ("date_unixtime", "from_id", "text_entities", "personal_information"),
    "a Discord export": ("isPinned",),
    "a Facebook or Instagram export": ("sender_name",),
    "a Slack export": ("client_msg_id",),
}
_TELEGRAM = re.compile(r'"type":\s*"(personal_chat|saved_messages|(private|public)_\w+|message)"')


@dataclass(frozen=True)
class Records:
    """Either `numbered`, a record to each line, or one `value` that holds them all."""

    numbered: Iterable[tuple[int, Any]] = ()
    value: Any = None

    @property
    def unit(self) -> str:
        return "line" if self.value is None else "record"

    def each(self, is_record: Callable[[Any], object]) -> Iterable[tuple[int, Any]]:
        """Number the records. Only a reader can tell one from a collection of them."""
        if self.value is None:
            return self.numbered
        return enumerate(_unwrapped(self.value, is_record), 1)


def _unwrapped(value: Any, is_record: Callable[[Any], object]) -> list[Any]:
    if is_record(value) or not isinstance(value, list | dict):
        return [value]
    if isinstance(value, list):
        return value
    # {"conversations": [...]}, {"train": [...], "test": [...]}, or records by their ids.
    lists = [
        member
        for member in value.values()
        if isinstance(member, list) and any(isinstance(entry, list | dict) for entry in member)
    ]
    if lists:
        return [entry for member in lists for entry in member]
    return [member for member in value.values() if isinstance(member, dict)] or [value]


def chat_export(start: str) -> str | None:
    """Name the messenger that a JSON text was exported from, if any."""
    if _TELEGRAM.search(start) and re.search(r'"messages":\s*\[', start):
        return "a Telegram export"
    marks = ((name, key) for name, keys in _EXPORTS.items() for key in keys)
    return next((name for name, key in marks if f'"{key}":' in start), None)


def from_json(text: str) -> Records:
    try:
        return Records(value=json.loads(text))
    except RecursionError:
        raise Unreadable("is JSON that is nested too deeply.") from None
    except json.JSONDecodeError as error:
        is_one_value = re.match(r"\s*(//.*\n\s*)*[\[{][ \t]*\n", text)
        if is_one_value or all(found is MALFORMED for _, found in islice(_json_lines(text), 20)):
            raise Unreadable(
                f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
            ) from error
    return Records(_json_lines(text))


def _json_lines(text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines(text), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                yield number, MALFORMED


def from_yaml(text: str) -> Records:
    import yaml

    try:
        # This loader builds no objects, and leaves answers such as "No" and "12:30" as text.
        return Records(value=yaml.load(text, yaml.BaseLoader) or [])
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise Unreadable(f"is not valid YAML{where}. Check its indents and quotes.") from error


def from_conv(text: str) -> Records:
    """Read dialogues that each begin with a line E, and have a line "M text" for each turn."""
    turns = re.findall(r"^M (.{3,})", text[:100_000], re.M)
    is_segmented = sum("/" in turn for turn in turns) > len(turns) / 2  # as in 你/好/吗

    def dialogues() -> Iterator[tuple[int, Any]]:
        first, turns = 0, list[str]()
        for number, line in enumerate(map(str.strip, lines(f"{text}\nE")), 1):
            if line == "E":
                if turns:
                    yield first, turns
                first, turns = number, []
            elif re.match(r"M(\s|$)", line):
                turns.append(line[2:].replace("/", "") if is_segmented else line[2:])
            elif line:
                yield number, MALFORMED

    return Records(dialogues())
