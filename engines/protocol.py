"""The plain values that go into an engine and come out of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


class Note:
    """Words for the user, kept apart from their values so that they can be translated."""

    def __init__(self, template: str, **values: object) -> None:
        self.template = template
        self.values = values

    def render(self, translate: Callable[[str], str] = str) -> str:
        values = {
            name: value.render(translate) if isinstance(value, Note) else value
            for name, value in self.values.items()
        }
        return translate(self.template).format(**values) if values else translate(self.template)

    def __str__(self) -> str:
        return self.render()


class Refusal(Note, Exception):
    """Something cannot be done. The message says why, and what to do instead."""


@dataclass(frozen=True)
class Request:
    command: str
    text: str = ""  # what followed the command
    seed: int = 0
    prime: str = ""  # the user's stored opening
    taught: str = ""  # an answer that was taught for this text
    language: str = "en"  # of the user's interface
    effort: float = 1.0  # the share of its usual drafts that an engine should write
    settings: Mapping[str, str] = field(default_factory=dict)
    # What this engine last gave this user in this chat. It is JSON that holds text and never
    # token ids or activations, so that it outlives the model.
    state: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    text: str
    title: str = ""
    notes: tuple[Note, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # extra keys for `generate --json`
    state: Mapping[str, Any] | None = None  # None leaves the stored state as it is
    handoff: tuple[str, str] | None = None  # a command and its text, to answer in this one's place
    offers: Sequence[Sequence[tuple[Note | str, str]]] = ()  # rows of a label and a command line
    picture: bytes | None = None
