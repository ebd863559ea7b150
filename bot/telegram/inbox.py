"""The durable queue between Telegram and the commands.

Each chat has a lane, a Redis list. A replica leases a lane, answers its first parcel, and only
then removes it. A lease that is not renewed runs out, and another replica takes the lane over.
"""

import asyncio
import json
import secrets
from dataclasses import asdict, dataclass
from typing import Any, Literal

from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from bot import keys
from bot.messages import Message

LEASE = 4.0  # seconds
SEEN = 25 * 3600  # Telegram offers an update for 24 hours
ASIDE = 7 * 86400
_READY, _HOLDERS, _SIZE = (keys.key("inbox", name) for name in ("ready", "holders", "size"))
_LANE, _PROGRESS = keys.key("inbox", "lane", ""), keys.key("inbox", "progress", "")
_NOW = "local clock = redis.call('TIME'); local now = clock[1] + clock[2] / 1e6\n"
_PUT = f"""{_NOW}
if not redis.call('SET', ARGV[1], 1, 'NX', 'EX', {SEEN}) then return end
redis.call('RPUSH', '{_LANE}' .. ARGV[2], ARGV[3])
redis.call('ZADD', '{_READY}', 'NX', now, ARGV[2])
redis.call('INCR', '{_SIZE}')
"""
_CLAIM = f"""{_NOW}
local claims = {{}}
for _, lane in ipairs(redis.call('ZRANGEBYSCORE', '{_READY}', 0, now, 'LIMIT', 0, ARGV[2])) do
    redis.call('ZADD', '{_READY}', now + {LEASE}, lane)
    redis.call('HSET', '{_HOLDERS}', lane, ARGV[1])
    claims[#claims + 1] = {{
        lane,
        redis.call('LINDEX', '{_LANE}' .. lane, 0),
        redis.call('LLEN', '{_LANE}' .. lane) - 1,
        redis.call('HINCRBY', '{_PROGRESS}' .. lane, 'tries', 1),
        redis.call('HINCRBY', '{_PROGRESS}' .. lane, 'sent', 0),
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
_SENT = f"""
if redis.call('HGET', '{_HOLDERS}', ARGV[1]) == ARGV[2] then
    redis.call('HSET', '{_PROGRESS}' .. ARGV[1], 'sent', ARGV[3])
end
"""
_FINISH = f"""{_NOW}
if redis.call('HGET', '{_HOLDERS}', ARGV[1]) ~= ARGV[2] then return end
redis.call('HDEL', '{_HOLDERS}', ARGV[1])
redis.call('DEL', '{_PROGRESS}' .. ARGV[1])
redis.call('LPOP', '{_LANE}' .. ARGV[1])
redis.call('DECR', '{_SIZE}')
if redis.call('EXISTS', '{_LANE}' .. ARGV[1]) == 1 then
    redis.call('ZADD', '{_READY}', now, ARGV[1])
else
    redis.call('ZREM', '{_READY}', ARGV[1])
end
"""


@dataclass(frozen=True)
class Parcel:
    """A `notice` or a `toast` has its words in the message's text, ready to send."""

    id: str  # a parcel whose id has been seen is dropped
    kind: Literal["request", "notice", "toast", "inline"]
    message: Message
    reply_to: int | None = None
    edit: int | None = None  # the message to rewrite
    query: str = ""  # the id of a button press or an inline query
    document: tuple[str, str, int] | None = None  # file id, name and size
    picture: str = ""  # in base64

    @property
    def lane(self) -> str:
        """Toasts and inline answers are no messages, so they need not wait for the chat."""
        return f"{self.kind}:{self.message.user}" if self.query else str(self.message.chat)


@dataclass(frozen=True)
class Claim:
    lane: str
    holder: str
    parcel: Parcel
    behind: int  # parcels that wait after this one
    tries: int
    sent: int  # parts of its answer that an earlier try delivered


class Inbox:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis
        self._put, self._claim, self._renew = map(redis.register_script, (_PUT, _CLAIM, _RENEW))
        self.stirred = asyncio.Event()  # there may be something to claim

    async def has_seen(self, parcel_id: str) -> bool:
        return bool(await self._redis.exists(keys.key("inbox", "seen", parcel_id)))

    async def put(self, parcel: Parcel) -> None:
        stored = json.dumps(asdict(parcel))
        await self._put(args=[keys.key("inbox", "seen", parcel.id), parcel.lane, stored])
        self.stirred.set()

    async def size(self) -> int:
        return int(await self._redis.get(_SIZE) or 0)

    async def is_waiting(self, chat: int) -> bool:
        return bool(await self._redis.exists(f"{_LANE}{chat}"))

    async def claim(self, most: int) -> list[Claim]:
        holder, claims = secrets.token_hex(8), []
        for lane, stored, *counts in await self._claim(args=[holder, most]):
            fields = json.loads(stored)
            parcel = Parcel(**fields | {"message": Message(**fields["message"])})
            claims.append(Claim(lane, holder, parcel, *counts))
        return claims

    async def renew(self, claims: list[Claim], seconds: float = LEASE) -> int:
        """Hold lanes for a while longer, and return how many of them were still ours."""
        pairs = [part for claim in claims for part in (claim.lane, claim.holder)]
        return int(await self._renew(args=[seconds, *pairs]))

    async def mark_sent(self, claim: Claim, parts: int) -> None:
        await self._redis.eval(_SENT, 0, claim.lane, claim.holder, parts)

    async def finish(self, claim: Claim, writes: Pipeline | None = None) -> None:
        """Remove a parcel, in one transaction with whatever else its answer has to store."""
        writes = self._redis.pipeline() if writes is None else writes
        writes.eval(_FINISH, 0, claim.lane, claim.holder)
        await writes.execute()
        self.stirred.set()

    async def set_aside(self, claim: Claim) -> None:
        """Keep a parcel that keeps failing for the operator to look at, out of its chat's way."""
        writes, parcel = self._redis.pipeline(), claim.parcel
        name = keys.of_member(parcel.message.chat, parcel.message.user, "aside", parcel.id)
        writes.set(name, json.dumps(asdict(parcel)), ex=ASIDE)
        await self.finish(claim, writes)
