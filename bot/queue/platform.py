"""What the dispatcher needs of a messaging platform."""

from typing import Protocol

from bot.messages import Answer, Message
from bot.queue.tasks import Claim, Task


class Rejected(Exception):
    """The platform will never take this answer, so it is dropped."""


class GivenUp(Exception):
    """The platform works, but keeps failing on this one call."""


class Unauthorised(Exception):
    """The platform refuses the bot's credentials, so the bot must stop."""


class Platform(Protocol):
    async def complete(self, task: Task) -> Message | None:
        """Return a task's message with all that its command needs, or None to leave it."""

    async def send(self, claim: Claim, answers: list[Answer]) -> None:
        """Deliver a task's answers, and finish it. Only an inline query has other than one."""
