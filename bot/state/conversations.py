"""What Redis holds on users and chats. Prime text and conversations are apart for each chat."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.client import Pipeline
from redis.exceptions import NoPermissionError

from bot.state import keys
from bot.state.fencing import commit

CONVERSATION = 30 * 86400  # seconds without a message, after which a conversation is dropped
DAILY = keys.key("daily")  # chats, by when their next poem is due
PURGES = keys.key("purges")  # when the append-only file is to be rewritten
PURGE_DELAY = 90  # by then, the counters that name a user for a minute have expired
# Moves a key. Hashes are merged, and a field that both have keeps its newer value.
_MOVE = """
if redis.call('TYPE', KEYS[1]).ok == 'hash' and redis.call('EXISTS', KEYS[2]) == 1 then
    local fields = redis.call('HGETALL', KEYS[1])
    for n = 1, #fields, 2 do redis.call('HSETNX', KEYS[2], fields[n], fields[n + 1]) end
    redis.call('DEL', KEYS[1])
elseif redis.call('EXISTS', KEYS[1]) == 1 then
    redis.call('RENAME', KEYS[1], KEYS[2])
end
"""


def _talk(chat: int, user: int, topic: int | None) -> str:
    return keys.of_member(chat, user, "talk", *filter(None, [topic]))


@dataclass(frozen=True)
class UserState:
    settings: dict[str, str]
    primes: dict[str, str]  # by engine
    states: dict[str, Any]  # by engine


class Conversations:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    async def recall(self, chat: int, user: int, topic: int | None = None) -> UserState:
        reads = self._redis.pipeline(transaction=False)
        reads.hgetall(keys.of_user(user, "settings"))
        reads.hgetall(keys.of_member(chat, user, "prime"))
        reads.hgetall(_talk(chat, user, topic))
        settings, primes, states = await reads.execute()
        return UserState(
            settings, primes, {name: json.loads(state) for name, state in states.items()}
        )

    @staticmethod
    def remember(
        writes: Pipeline,
        chat: int,
        user: int,
        engine: str,
        state: Mapping[str, Any],
        topic: int | None = None,
    ) -> None:
        talk = _talk(chat, user, topic)
        writes.hset(talk, engine, json.dumps(state, ensure_ascii=False))
        writes.expire(talk, CONVERSATION)

    async def reset(self, chat: int, user: int, topic: int | None = None) -> None:
        await commit(self._redis.pipeline().delete(_talk(chat, user, topic)))

    async def set_prime(self, chat: int, user: int, engine: str, text: str) -> None:
        await commit(self._redis.pipeline().hset(keys.of_member(chat, user, "prime"), engine, text))

    async def clear_primes(self, chat: int, user: int, engines: list[str]) -> None:
        await commit(self._redis.pipeline().hdel(keys.of_member(chat, user, "prime"), *engines))

    async def set_setting(self, user: int, name: str, value: str) -> None:
        await commit(self._redis.pipeline().hset(keys.of_user(user, "settings"), name, value))

    async def options(self, chat: int) -> dict[str, str]:
        return dict(await self._redis.hgetall(keys.of_chat(chat, "options")))

    async def set_options(self, chat: int, **options: str | int) -> None:
        await commit(self._redis.pipeline().hset(keys.of_chat(chat, "options"), mapping=options))

    async def daily(self, chat: int) -> float | None:
        """Return when a chat's next poem is due, if it gets one."""
        due: float | None = await self._redis.zscore(DAILY, chat)
        return due

    async def set_daily(self, chat: int, due: float | None) -> None:
        writes = self._redis.pipeline()
        await commit(writes.zadd(DAILY, {chat: due}) if due else writes.zrem(DAILY, chat))

    async def due_dailies(self) -> list[tuple[int, float]]:
        due = await self._redis.zrangebyscore(DAILY, 0, time.time(), 0, 500, withscores=True)
        return [(int(chat), moment) for chat, moment in due]

    async def vote(
        self, engine: str, version: str, offer: str, user: int, liked: bool, seconds: int
    ) -> bool:
        """Count a vote, unless this user has already voted on this message."""
        first = await self._redis.set(keys.of_user(user, "voted", offer), 1, nx=True, ex=seconds)
        if first:
            await self._redis.hincrby(keys.key("votes", engine, version), "up" if liked else "down")
        return bool(first)

    async def votes(self, engine: str, version: str) -> tuple[int, int]:
        up, down = await self._redis.hmget(keys.key("votes", engine, version), "up", "down")
        return int(up or 0), int(down or 0)

    async def _matching(self, pattern: str) -> list[str]:
        return [found async for found in self._redis.scan_iter(pattern, count=20_000)]

    async def move(self, old: int, new: int) -> None:
        """Give a group's keys to the supergroup that it has become."""
        for name in await self._matching(keys.of_chat(old, "*")):
            moved = name.replace(keys.of_chat(old), keys.of_chat(new), 1)
            await self._redis.eval(_MOVE, 2, name, moved)
        writes = self._redis.pipeline().hset(keys.of_chat(new, "options"), "formerly", old)
        if due := await self.daily(old):
            writes.zadd(DAILY, {new: due}, nx=True).zrem(DAILY, old)
        await writes.execute()

    async def forget(self, user: int) -> None:
        """Erase a user. Their quota's counters are left to expire, or this would reset them."""
        held = {*await self._matching(keys.of_user(user, "*"))}
        writes = self._redis.pipeline()
        if user >= 0:  # an anonymous admin goes by the group's id, and has no private chat
            held.update(await self._matching(keys.of_chat(user, "*")))
            writes.zrem(DAILY, user)
        for name in held:
            if not name.startswith(keys.key("minute", "")):
                writes.delete(name)
        due = int(time.time()) + PURGE_DELAY
        writes.zadd(PURGES, {due: due})
        await commit(writes)

    async def purge(self, now: float) -> None:
        """Rewrite the append-only file if it may still hold what a user asked to have erased."""
        if await self._redis.zcount(PURGES, 0, now):
            with suppress(NoPermissionError):  # a managed Redis looks after its own files
                if (await self._redis.info("persistence"))["aof_enabled"]:
                    await self._redis.bgrewriteaof()
            await self._redis.zremrangebyscore(PURGES, 0, now)
