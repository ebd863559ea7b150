"""What an engine is, and the plain values that go into one and come out of it."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


class LazyText:
    """Words for the user, kept apart from their values so that they can be translated."""

    def __init__(self, template: str, **values: object) -> None:
        self.template = template
        self.values = values

    def render(self, translate: Callable[[str], str] = str) -> str:
        values = {
            name: value.render(translate) if isinstance(value, LazyText) else value
            for name, value in self.values.items()
        }
        return translate(self.template).format(**values) if values else translate(self.template)

    def __str__(self) -> str:
        return self.render()


class UserError(LazyText, Exception):
    """Something cannot be done. The message says why, and what to do instead."""


# What a message in plain words can ask for. The registry knows which command provides each.
Intent = Literal["tale", "verse", "sequel"]


@dataclass(frozen=True)
class TaughtPair:
    question: str
    answer: str
    same: bool = True  # false if the message is only near the question


@dataclass(frozen=True)
class Request:
    command: str
    text: str = ""  # what followed the command
    seed: int = 0
    prime: str = ""  # the user's stored opening
    taught: TaughtPair | None = None  # the pair whose question is nearest to this text
    withdrawn: Collection[tuple[str, str]] = ()  # untaught pairs, which a model may have learned
    in_plain_words: bool = False  # the text is a whole sentence that asks for this command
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
    notes: tuple[LazyText, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # extra keys for `generate --json`
    state: Mapping[str, Any] | None = None  # None leaves the stored state as it is
    intent: Intent | None = None  # the message asks for this, which another engine provides
    offers: Sequence[
        Sequence[tuple[LazyText | str, str]]
    ] = ()  # rows of a label and a command line
    picture: bytes | None = None


class Engine(Protocol):
    version: str

    def stream(self, request: Request) -> AsyncIterator[str | Reply]:
        """Yield pieces of text as they come, if any do, and then the whole reply.

        Raise a `UserError` if the request cannot be met.
        """


async def complete(
    engine: Engine, request: Request, on_text: Callable[[str], None] | None = None
) -> Reply:
    """Return an engine's reply, passing on the pieces of text that come before it."""
    async for piece in engine.stream(request):
        if isinstance(piece, Reply):
            reply = piece
        elif on_text:
            on_text(piece)
    return reply
