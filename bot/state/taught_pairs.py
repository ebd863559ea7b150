"""Taught pairs: the operators', which hold everywhere, and each group's own."""

import asyncio
import json
import secrets
import time
from typing import Any

from redis.asyncio import Redis

from bot.state import keys
from engines.protocol import TaughtPair
from engines.script import gist
from engines.understanding.matching import Matcher

_CACHED = 256  # matchers


def _key(chat: int | None, *parts: str) -> str:
    return keys.key("taught", *parts) if chat is None else keys.of_chat(chat, "taught", *parts)


def _field(question: str) -> str:
    return gist(question) or question


async def _revised(chat: int | None, change: Any) -> bool:
    """Make a change, and have every replica build its matcher again."""
    changed, _ = await change.set(_key(chat, "revision"), secrets.token_hex(8)).execute()
    return bool(changed)


class TaughtPairs:
    """A `chat` of None stands for the operators."""

    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis
        # Tasks, so that requests which come while a matcher is being built share it.
        self._matchers: dict[int | None, tuple[str, asyncio.Task[Matcher]]] = {}

    async def count(self, chat: int | None) -> int:
        return int(await self._redis.hlen(_key(chat)))

    async def teach(self, chat: int | None, question: str, answer: str) -> None:
        pair = json.dumps([time.time(), question, answer], ensure_ascii=False)
        await _revised(chat, self._redis.pipeline().hset(_key(chat), _field(question), pair))

    async def unteach(self, chat: int | None, question: str) -> bool:
        """Remove a pair, and tell whether there was one."""
        return await _revised(chat, self._redis.pipeline().hdel(_key(chat), _field(question)))

    async def pairs(self, chat: int | None) -> list[tuple[str, str]]:
        """Return the pairs in the order in which they were taught."""
        stored = json.loads(f"[{','.join(await self._redis.hvals(_key(chat)))}]")
        return [(question, answer) for _, question, answer in sorted(stored)]

    async def _matcher(self, chat: int | None) -> Matcher:
        return await asyncio.to_thread(Matcher, await self.pairs(chat))

    async def nearest(self, chat: int, message: str) -> TaughtPair | None:
        """Return the taught answer to a message, if any. On a tie, the group's own wins."""
        scopes, best = (chat, None), (0.0, "")
        revisions = await self._redis.mget([_key(scope, "revision") for scope in scopes])
        for scope, revision in zip(scopes, revisions, strict=True):
            if not revision:
                continue
            known, building = self._matchers.pop(scope, ("", None))
            if building is None or known != revision:
                building = asyncio.create_task(self._matcher(scope))
            self._matchers[scope] = (revision, building)
            if len(self._matchers) > _CACHED:
                del self._matchers[next(iter(self._matchers))]
            best = max(best, (await building).match(message), key=lambda found: found[0])
        return TaughtPair(message, best[1]) if best[1] else None
