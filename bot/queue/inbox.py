"""The durable queue between a platform and the commands.

Each chat has a queue, a Redis list. A replica leases a queue, answers its first task, and only
then removes it. A lease that is not renewed runs out, and another replica takes the queue over.
"""

import asyncio
import json
import secrets
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from bot.messages import Message
from bot.state import keys

LEASE = 4.0  # seconds
SEEN = 25 * 3600  # Telegram offers an update for 24 hours
ASIDE = 7 * 86400
_READY, _HOLDERS, _SIZE = (keys.key("inbox", name) for name in ("ready", "holders", "size"))
_QUEUE, _PROGRESS = keys.key("inbox", "lane", ""), keys.key("inbox", "progress", "")
_NOW = "local clock = redis.call('TIME'); local now = clock[1] + clock[2] / 1e6\n"
_PUT = f"""{_NOW}
if not redis.call('SET', ARGV[1], 1, 'NX', 'EX', {SEEN}) then return end
redis.call('RPUSH', '{_QUEUE}' .. ARGV[2], ARGV[3])
redis.call('ZADD', '{_READY}', 'NX', now, ARGV[2])
redis.call('INCR', '{_SIZE}')
"""
_CLAIM = f"""{_NOW}
local claims = {{}}
for _, queue in ipairs(redis.call('ZRANGEBYSCORE', '{_READY}', 0, now, 'LIMIT', 0, ARGV[2])) do
    redis.call('ZADD', '{_READY}', now + {LEASE}, queue)
    redis.call('HSET', '{_HOLDERS}', queue, ARGV[1])
    claims[#claims + 1] = {{
        queue,
        redis.call('LINDEX', '{_QUEUE}' .. queue, 0),
        redis.call('LLEN', '{_QUEUE}' .. queue) - 1,
        redis.call('HINCRBY', '{_PROGRESS}' .. queue, 'tries', 1),
        redis.call('HINCRBY', '{_PROGRESS}' .. queue, 'sent', 0),
        redis.call('HGET', '{_PROGRESS}' .. queue, 'answers') or '',
    }}
end
return claims
"""
_RENEW = f"""{_NOW}
local held = 0
for n = 2, #ARGV, 2 do
    if redis.call('HGET', '{_HOLDERS}', ARGV[n]) == ARGV[n + 1] then
        redis.call('ZADD', '{_READY}', now + ARGV[1], ARGV[n])
        held = held + 1
    end
end
return held
"""
_RECORD = f"""
if redis.call('HGET', '{_HOLDERS}', ARGV[1]) == ARGV[2] then
    return redis.call('HSET', '{_PROGRESS}' .. ARGV[1], ARGV[3], ARGV[4]) and 1
end
"""
_FINISH = f"""{_NOW}
if redis.call('HGET', '{_HOLDERS}', ARGV[1]) ~= ARGV[2] then return end
redis.call('HDEL', '{_HOLDERS}', ARGV[1])
redis.call('DEL', '{_PROGRESS}' .. ARGV[1])
redis.call('LPOP', '{_QUEUE}' .. ARGV[1])
redis.call('DECR', '{_SIZE}')
if redis.call('EXISTS', '{_QUEUE}' .. ARGV[1]) == 1 then
    redis.call('ZADD', '{_READY}', now, ARGV[1])
else
    redis.call('ZREM', '{_READY}', ARGV[1])
end
"""


class Kind(StrEnum):
    """The values are stored in Redis."""

    REQUEST = "request"
    NOTICE = "notice"
    CALLBACK_ANSWER = "toast"
    INLINE = "inline"


@dataclass(frozen=True)
class Task:
    """A notice or a callback answer has its words in the message's text, ready to send."""

    id: str  # a task whose id has been seen is dropped
    kind: Kind
    message: Message
    reply_to: int | None = None
    edit: int | None = None  # the message to rewrite
    query: str = ""  # the id of a button press or an inline query
    document: tuple[str, str, int] | None = None  # file id, name and size
    picture: str = ""  # in base64

    @property
    def queue(self) -> str:
        """Answers to queries are no messages, so they need not wait in the chat's queue."""
        return f"{self.kind}:{self.message.user}" if self.query else str(self.message.chat)


@dataclass(frozen=True)
class Claim:
    queue: str
    holder: str
    task: Task
    behind: int  # tasks that wait after this one
    tries: int
    sent: int  # parts of its answer that an earlier try delivered
    answers: str  # what an earlier try's command gave, if it got that far


class Inbox:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis
        self._put, self._claim, self._renew = map(redis.register_script, (_PUT, _CLAIM, _RENEW))
        self.stirred = asyncio.Event()  # there may be something to claim

    async def has_seen(self, task_id: str) -> bool:
        return bool(await self._redis.exists(keys.key("inbox", "seen", task_id)))

    async def put(self, task: Task) -> None:
        stored = json.dumps(asdict(task))
        await self._put(args=[keys.key("inbox", "seen", task.id), task.queue, stored])
        self.stirred.set()

    async def size(self) -> int:
        return int(await self._redis.get(_SIZE) or 0)

    async def is_waiting(self, chat: int) -> bool:
        return bool(await self._redis.exists(f"{_QUEUE}{chat}"))

    async def claim(self, most: int) -> list[Claim]:
        holder, claims = secrets.token_hex(8), []
        for queue, stored, *counts in await self._claim(args=[holder, most]):
            fields = json.loads(stored)
            task = Task(**fields | {"message": Message(**fields["message"])})
            claims.append(Claim(queue, holder, task, *counts))
        return claims

    async def renew(self, claims: list[Claim], seconds: float = LEASE) -> int:
        """Hold queues for a while longer, and return how many of them were still ours."""
        pairs = [part for claim in claims for part in (claim.queue, claim.holder)]
        return int(await self._renew(args=[seconds, *pairs]))

    async def mark_sent(self, claim: Claim, parts: int) -> None:
        await self._redis.eval(_RECORD, 0, claim.queue, claim.holder, "sent", parts)

    async def store_answers(self, claim: Claim, answers: str) -> bool:
        """Keep what a command gave, so that it never runs again. Tell whether the lease held."""
        return bool(
            await self._redis.eval(_RECORD, 0, claim.queue, claim.holder, "answers", answers)
        )

    async def finish(self, claim: Claim, writes: Pipeline | None = None) -> None:
        """Remove a task, in one transaction with whatever else its answer has to store."""
        writes = self._redis.pipeline() if writes is None else writes
        writes.eval(_FINISH, 0, claim.queue, claim.holder)
        await writes.execute()
        self.stirred.set()

    async def set_aside(self, claim: Claim) -> None:
        """Keep a task that keeps failing for the operator to look at, out of its chat's way."""
        writes, task = self._redis.pipeline(), claim.task
        name = keys.of_member(task.message.chat, task.message.user, "aside", task.id)
        writes.set(name, json.dumps(asdict(task)), ex=ASIDE)
        await self.finish(claim, writes)
