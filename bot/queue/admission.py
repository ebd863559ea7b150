"""Decides which requests get in: by who may use the bot, the backlog, and each user's quota."""

import math
from hashlib import blake2b
from typing import Any

from bot import commands, pipeline
from bot.commands.context import Context
from bot.i18n.translations import render
from bot.queue.inbox import Inbox
from bot.queue.tasks import Kind, Task
from bot.state import keys
from engines.protocol import LazyText

GROUP_SHARE = 2  # a group takes 20 messages a minute, so one member gets at most half the quota
TAPS = 3  # times the quota, for presses and for inline queries, which come every few letters
SCREENED = 120  # refused requests of one user that are read for danger in a minute
CARING = 2  # times in a minute that one user is sent the same caring reply while refused
# Takes one of a minute's places. It goes by when a request was sent, and by its id, so that
# neither a wait at Telegram nor a second delivery counts against the user.
_TAKE = """
local id, sent = ARGV[1], tonumber(ARGV[2])
if redis.call('ZSCORE', KEYS[1], id) then return 1 end
if redis.call('ZCOUNT', KEYS[1], '(' .. sent - 60, '(' .. sent + 60) >= tonumber(ARGV[3]) then
    return 0
end
redis.call('ZADD', KEYS[1], sent, id)
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', sent - 60)
return redis.call('EXPIRE', KEYS[1], 60)
"""


class Full(Exception):
    """The backlog is so long that updates must wait with the platform."""


class Admission:
    def __init__(self, context: Context, inbox: Inbox) -> None:
        self._context, self._inbox = context, inbox
        self._redis: Any = context.redis
        self._script = self._redis.register_script(_TAKE)

    async def decide(self, task: Task, sent: float) -> Task | None:
        """Return the task, or one that says why it is refused, or nothing. `sent` is Unix time."""
        refusal = await self._refusal(task, sent)
        left = keys.of_user(task.message.user, "minute", "left")
        if not refusal:
            await self._redis.delete(left)
            return task
        if commands.is_leaving(task.message) and task.kind == Kind.REQUEST:
            # With no other request let in since, a second one would have nothing to do.
            field, writes = f"{task.message.chat} {task.message.command}", self._redis.pipeline()
            writes.hsetnx(left, field, task.id).expire(left, 60).hget(left, field)
            if (await writes.execute())[-1] == task.id:
                return task
        if caring := await self._caring(task, sent):
            return task.saying(caring)
        reason, notice = refusal
        if task.kind != Kind.INLINE and await self._take(task, sent, 1, "notice", reason):
            return task.saying(render(notice, task.message.language))
        return None

    async def _refusal(self, task: Task, sent: float) -> tuple[str, LazyText] | None:
        settings, message = self._context.settings, task.message
        if message.operator:
            return None
        backlog, quota = await self._inbox.size(), settings.quota
        if backlog >= 2 * settings.backlog:
            raise Full
        if task.kind in (Kind.INLINE, Kind.CALLBACK_ANSWER):
            quota *= TAPS
        elif message.group:
            quota = math.ceil(quota / GROUP_SHARE)
        if not await self._context.serves(message.user, message.chat):
            return "private", LazyText("Sorry, this bot is private.")
        if backlog >= settings.backlog:
            return "busy", LazyText("I am very busy. Please try again in a minute.")
        if not await self._take(task, sent, quota, "sent", message.group):
            return "quota", LazyText("That is a lot at once! Please give me a minute.")
        return None

    async def _caring(self, task: Task, sent: float) -> str:
        """Return the reply to a refused message that tells of danger."""
        if task.is_ready or not task.message.text:
            return ""
        if not await self._take(task, sent, SCREENED, "screened"):
            return ""
        if not (answer := await pipeline.screen(task.message)):
            return ""
        words = render(answer.text, task.message.language)
        which = blake2b(words.encode(), digest_size=4).hexdigest()
        # Each inline query replaces the results of the one before, so none may go without.
        shown = task.kind == Kind.INLINE or await self._take(task, sent, CARING, "reply", which)
        return words if shown else ""

    async def _take(self, task: Task, sent: float, places: int, *what: object) -> bool:
        kind = Kind.REQUEST if task.kind == Kind.NOTICE else task.kind
        name = keys.of_user(task.message.user, "minute", *what, kind)
        return bool(await self._script([name], [task.id, int(sent), places]))
