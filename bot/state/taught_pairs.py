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
from engines.understanding.matching import Matcher, question_key

_CACHED = 256  # matchers
_WITHDRAWN = keys.key("taught", "withdrawn")


def _key(chat: int | None, *parts: str) -> str:
    return keys.key("taught", *parts) if chat is None else keys.of_chat(chat, "taught", *parts)


def _field(question: str) -> str:
    return f"={question_key(question)}"  # the mark sets it apart from the fields of release 0.1.0


async def _revised(chat: int | None, writes: Any) -> None:
    """Make a change, and have every replica build its matcher again."""
    await writes.set(_key(chat, "revision"), secrets.token_hex(8)).execute()


class TaughtPairs:
    """A `chat` of None stands for the operators."""

    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis
        # Tasks, so that requests which come while a matcher is being built share it.
        self._matchers: dict[int | None, tuple[str, asyncio.Task[Matcher]]] = {}

    async def count(self, chat: int | None) -> int:
        return int(await self._redis.hlen(_key(chat)))

    async def _stored(self, chat: int | None, question: str) -> dict[str, tuple[str, str]]:
        """Return what is stored for a question, by field. Release 0.1.0 went by letters alone."""
        fields = (_field(question), gist(question) or question)
        found = zip(fields, await self._redis.hmget(_key(chat), fields), strict=True)
        pairs = {field: json.loads(pair)[1:] for field, pair in found if pair}
        return {field: (q, a) for field, (q, a) in pairs.items() if _field(q) == fields[0]}

    async def _removing(self, chat: int | None, question: str) -> Any:
        """Start a transaction that removes a question's pair, if it has one."""
        writes = self._redis.pipeline()
        for field, pair in (await self._stored(chat, question)).items():
            writes.hdel(_key(chat), field)
            if chat is None:  # the live model may have learned it
                writes.sadd(_WITHDRAWN, json.dumps(pair))
        return writes

    async def teach(self, chat: int | None, question: str, answer: str) -> None:
        pair = json.dumps([time.time(), question, answer], ensure_ascii=False)
        writes = (await self._removing(chat, question)).hset(_key(chat), _field(question), pair)
        if chat is None:
            writes.srem(_WITHDRAWN, json.dumps((question, answer)))
        await _revised(chat, writes)

    async def unteach(self, chat: int | None, question: str) -> bool:
        """Remove a pair, and tell whether there was one."""
        writes = await self._removing(chat, question)
        if found := bool(len(writes)):
            await _revised(chat, writes)
        return found

    async def withdrawn(self) -> set[tuple[str, str]]:
        return {(q, a) for q, a in map(json.loads, await self._redis.smembers(_WITHDRAWN))}

    async def pairs(self, chat: int | None) -> list[tuple[str, str]]:
        """Return the pairs in the order in which they were taught."""
        stored = json.loads(f"[{','.join(await self._redis.hvals(_key(chat)))}]")
        return [(question, answer) for _, question, answer in sorted(stored)]

    async def _matcher(self, chat: int | None) -> Matcher:
        return await asyncio.to_thread(Matcher, await self.pairs(chat))

    async def nearest(self, chat: int, message: str) -> TaughtPair | None:
        """Return the pair that a message asks for or is near. The group's own comes first."""
        scopes, near = (chat, None), None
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
            found = await asyncio.to_thread((await building).nearest, message)
            if found and found.same:
                return found
            near = near or found
        return near
