"""Makes calls to Telegram within its limits, across all replicas, and waits out its failures."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, TypeVar

from redis.asyncio import Redis
from telegram import Bot
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)

from bot.ops import metrics, outages
from bot.platforms.telegram import limits
from bot.queue.platform import GivenUp
from bot.state import keys

Result = TypeVar("Result")

IN_FLIGHT = 32  # a crash can repeat no more replies than this
PATIENCE = 9  # failures of one call, while Telegram is up, before it is given up
AWAY = "Telegram does not answer"
PROBE = 2.0  # seconds
FINAL = (BadRequest, Forbidden, ChatMigrated, InvalidToken)  # trying again cannot help
# Takes the next free moment in the bot's own rate, and returns the wait for it in microseconds.
_RESERVE = """
local clock = redis.call('TIME'); local now = clock[1] * 1e6 + clock[2]
local slot = math.max(now, tonumber(redis.call('GET', KEYS[1]) or 0))
redis.call('SET', KEYS[1], string.format('%.0f', slot + ARGV[1]), 'EX', 60)
return slot - now
"""


def seconds(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


class Sender:
    def __init__(self, redis: Redis, bot: Bot) -> None:
        self._redis: Any = redis
        self._bot = bot
        self._reserve = redis.register_script(_RESERVE)
        self._slots = asyncio.Semaphore(IN_FLIGHT)
        self._probed, self._up = 0.0, True

    async def ask(self, call: Callable[[], Awaitable[Result]]) -> Result:
        """Make a call, again and again until Telegram answers it."""
        failures = 0
        while True:
            try:
                return await call()
            except FINAL:
                raise
            except RetryAfter as error:
                metrics.ERRORS.labels("rate_limited").inc()
                await asyncio.sleep(seconds(error))
            except TelegramError as error:
                metrics.ERRORS.labels("telegram").inc()
                up = await self._is_up()
                failures += up
                if failures >= PATIENCE:
                    raise GivenUp from error
                await asyncio.sleep(min(15, 0.1 * 2**failures) if up else PROBE)

    async def send(
        self,
        chat: int,
        call: Callable[[], Awaitable[Result]],
        then: Callable[[Result], Awaitable[None]],
    ) -> None:
        """Post to a chat within the limits, and then record that it was done.

        Only the holder of a chat's queue sends to it, so waiting here delays no other chat.
        """

        async def attempt() -> None:
            await asyncio.sleep(await self._chat_wait(chat))
            async with self._slots:
                gap = 1e6 * limits.SECOND / limits.EVERY_SECOND
                await asyncio.sleep(await self._reserve([keys.key("pace")], [gap]) / 1e6)
                result = await call()
                await self._note_sent(chat)
                await then(result)

        await self.ask(attempt)

    async def _is_up(self) -> bool:
        """Tell a call that fails by itself from a Telegram that is away, which is waited for."""
        if time.monotonic() > self._probed + PROBE:
            self._probed = time.monotonic()
            try:
                self._up = bool(await self._bot.get_me())
            except TelegramError as error:
                self._up = False
                outages.report(AWAY, error)
        return self._up

    async def _chat_wait(self, chat: int) -> float:
        """Keep to a message a second in a chat, and twenty a minute in a group."""
        sent = [float(moment) for moment in await self._redis.lrange(keys.key("pace", chat), 0, -1)]
        free = sent[0] + limits.SECOND if sent else 0
        if chat < 0 and len(sent) == limits.GROUP_MINUTE:
            free = max(free, sent[-1] + 60 * limits.SECOND)
        return max(0.0, free - time.time())

    async def _note_sent(self, chat: int) -> None:
        name, writes = keys.key("pace", chat), self._redis.pipeline()
        await (
            writes.lpush(name, time.time())
            .ltrim(name, 0, limits.GROUP_MINUTE - 1)
            .expire(name, 60)
            .execute()
        )
