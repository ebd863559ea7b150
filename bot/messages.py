"""The plain values that go into a command and come out of it. They know nothing of Telegram."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engines.protocol import LazyText

Text = LazyText | str  # a LazyText is translated; a str is shown as it is
Button = tuple[Text, str]  # a label, and the command line that it stands for
_COMMAND = re.compile(r"[/／]([A-Za-z0-9_]+)(?:@(\w+))?(?:\s+|(?![!-~]))(.*)", re.S | re.A)


def split_command(line: str) -> tuple[str, str, str]:
    """Return a line's command, the bot that it names and the rest. Plain text has no command."""
    found = _COMMAND.fullmatch(line.strip())
    return (found[1].lower(), found[2] or "", found[3].strip()) if found else ("", "", line.strip())


@dataclass(frozen=True)
class Message:
    chat: int
    user: int
    command: str  # empty for plain talk
    text: str = ""
    seed: int = 0
    language: str = "en"
    group: bool = False
    thread: int | None = None
    operator: bool = False
    admin: bool = False  # of this group
    state: Mapping[str, Any] | None = None  # a button acts on its own message, not on the latest
    file: tuple[str, bytes] | None = None
    direct_topic: int | None = None  # in a channel's direct messages, whose they are

    @property
    def topic(self) -> int | None:
        """The part of its chat that has a conversation of its own. A forum's topics share one."""
        return self.direct_topic or (None if self.group else self.thread)


@dataclass(frozen=True)
class Answer:
    text: Text = ""
    title: Text = ""
    notes: tuple[Text, ...] = ()
    buttons: list[list[Button]] = field(default_factory=list)
    picture: bytes | None = None
    details: Mapping[str, Any] = field(default_factory=dict)  # extra keys for `generate --json`
    failed: bool = False  # its text says why the request could not be met
    # The engine that wrote this, and its new state. The state is stored only once the answer has
    # been delivered, so that after a crash `/more` skips no instalment.
    engine: str = ""
    version: str = ""
    state: Mapping[str, Any] | None = None
    menu: bool = False  # pressing one of its buttons rewrites this message
    watching: bool = False  # it is to be kept up to date while training runs
