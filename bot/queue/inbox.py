"""The durable queue between a platform and the commands.

Each chat has a queue, a Redis list. A replica leases a queue, answers its first task, and only
then removes it. A lease that is not renewed runs out, and another replica takes the queue over.
Its holder first gets one more term, since it may be Redis itself that was away.
"""

import asyncio
import json
import secrets
from dataclasses import asdict
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from bot.messages import Message
from bot.queue.tasks import Claim, Task
from bot.state import keys
from bot.state.fencing import HOLDERS, commit

LEASE = 4.0  # seconds
SEEN = 25 * 3600  # Telegram offers an update for 24 hours
ASIDE = 7 * 86400
_READY, _SIZE = keys.key("inbox", "ready"), keys.key("inbox", "size")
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
    local progress = '{_PROGRESS}' .. queue
    redis.call('ZADD', '{_READY}', now + ARGV[3], queue)
    local held = redis.call('HEXISTS', '{HOLDERS}', queue) == 1
    if not held or redis.call('HSETNX', progress, 'overdue', 1) == 0 then
        redis.call('HSET', '{HOLDERS}', queue, ARGV[1])
        redis.call('HDEL', progress, 'overdue')
        claims[#claims + 1] = {{
            queue,
            redis.call('LINDEX', '{_QUEUE}' .. queue, 0),
            redis.call('LLEN', '{_QUEUE}' .. queue) - 1,
            redis.call('HINCRBY', progress, 'tries', 1),
            redis.call('HINCRBY', progress, 'sent', 0),
            redis.call('HGET', progress, 'answers') or '',
            redis.call('HEXISTS', progress, 'begun'),
        }}
    end
end
return claims
"""
_RENEW = f"""{_NOW}
local held = 0
for n = 2, #ARGV, 2 do
    if redis.call('HGET', '{HOLDERS}', ARGV[n]) == ARGV[n + 1] then
        redis.call('ZADD', '{_READY}', now + ARGV[1], ARGV[n])
        redis.call('HDEL', '{_PROGRESS}' .. ARGV[n], 'overdue')
        held = held + 1
    end
end
return held
"""
_FINISH = f"""{_NOW}
redis.call('HDEL', '{HOLDERS}', ARGV[1])
redis.call('DEL', '{_PROGRESS}' .. ARGV[1])
redis.call('LPOP', '{_QUEUE}' .. ARGV[1])
redis.call('DECR', '{_SIZE}')
if redis.call('EXISTS', '{_QUEUE}' .. ARGV[1]) == 1 then
    redis.call('ZADD', '{_READY}', now, ARGV[1])
else
    redis.call('ZREM', '{_READY}', ARGV[1])
end
"""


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
        for queue, stored, *counts in await self._claim(args=[holder, most, LEASE]):
            fields = json.loads(stored)
            task = Task(**fields | {"message": Message(**fields["message"])})
            claims.append(Claim(queue, holder, task, *counts))
        return claims

    async def renew(self, claims: list[Claim], seconds: float | None = None) -> int:
        """Hold queues for a while longer, and return how many of them were still ours."""
        pairs = [part for claim in claims for part in (claim.queue, claim.holder)]
        return int(await self._renew(args=[LEASE if seconds is None else seconds, *pairs]))

    async def release(self, claim: Claim, seconds: float) -> None:
        """Give a task up, to be tried again in a while."""
        if await self.renew([claim], seconds):
            await commit(self._redis.pipeline().hdel(HOLDERS, claim.queue), claim.lease)

    async def record(self, claim: Claim, **progress: str | int) -> None:
        """Keep how far a task has got, for a later try. The names are those in `Claim`."""
        writes = self._redis.pipeline().hset(f"{_PROGRESS}{claim.queue}", mapping=progress)
        await commit(writes, claim.lease)

    async def finish(self, claim: Claim, writes: Pipeline | None = None) -> None:
        """Remove a task, in one step with whatever else its answer has to store."""
        await commit(self._redis.pipeline() if writes is None else writes, claim.lease, _FINISH)
        self.stirred.set()

    async def set_aside(self, claim: Claim) -> None:
        """Keep a task that keeps failing for the operator to look at, out of its chat's way."""
        writes, task = self._redis.pipeline(), claim.task
        name = keys.of_member(task.message.chat, task.message.user, "aside", task.id)
        writes.set(name, json.dumps(asdict(task)), ex=ASIDE)
        await self.finish(claim, writes)
