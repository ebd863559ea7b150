"""What the inbox holds, and what a replica gets when it takes something out."""

from dataclasses import dataclass, replace
from enum import StrEnum

from bot.messages import Message


class Kind(StrEnum):
    """The values are stored in Redis."""

    REQUEST = "request"
    NOTICE = "notice"
    CALLBACK_ANSWER = "toast"
    INLINE = "inline"
    GUEST = "guest"  # a request from a chat that the bot has not joined


@dataclass(frozen=True)
class Task:
    id: str  # a task whose id has been seen is dropped
    kind: Kind
    message: Message
    reply_to: int | None = None
    edit: int | None = None  # the message to rewrite
    query: str = ""  # the id of a button press, an inline query or a guest query
    document: tuple[str, str, int] | None = None  # file id, name and size
    picture: str = ""  # in base64
    album: str = ""  # the id that documents share when they are sent together
    answered: bool = False

    @property
    def queue(self) -> str:
        """Answers to queries are no messages, so they need not wait in the chat's queue."""
        return f"{self.kind}:{self.message.user}" if self.query else str(self.message.chat)

    @property
    def is_ready(self) -> bool:
        """Whether its message's text is what is to be sent, so that no command runs."""
        return self.answered or self.kind in (Kind.NOTICE, Kind.CALLBACK_ANSWER)

    def saying(self, words: str) -> "Task":
        """Return a task that answers this one with some words, and holds none of the user's."""
        message = replace(self.message, command="", text=words, state=None)
        kind = self.kind if self.query else Kind.NOTICE
        return Task(self.id, kind, message, self.reply_to, query=self.query, answered=True)


@dataclass(frozen=True)
class Claim:
    queue: str
    holder: str
    task: Task
    behind: int  # tasks that wait after this one
    tries: int
    sent: int  # parts of its answer that an earlier try delivered
    answers: str  # what an earlier try's command gave, if it got that far
    begun: int  # 1 if an earlier try began a command that must not run twice

    @property
    def lease(self) -> tuple[str, str]:
        return self.queue, self.holder
