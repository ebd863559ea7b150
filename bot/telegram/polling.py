"""Fetches updates by long polling. Of several replicas, one polls at a time."""

import asyncio
import logging
import secrets
import time
from typing import Any

import telegram
from redis.asyncio import Redis
from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from bot import keys
from bot.telegram.inbox import LEASE
from bot.telegram.intake import WANTED, Full, Intake
from bot.telegram.sender import seconds
from engines.protocol import Refusal

log = logging.getLogger(__name__)

POLL = 25  # seconds that Telegram holds a request
CONFLICTS = 3  # in a minute; one alone can come from a replica's last breath
_LEADER = keys.key("poller")
_HOLD = """
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) and 1
"""


class Poller:
    def __init__(self, redis: Redis, bot: telegram.Bot, intake: Intake) -> None:
        self._hold: Any = redis.register_script(_HOLD)
        self._name = secrets.token_hex(8)
        self._bot = bot
        self._intake = intake
        self.heard = time.monotonic()  # when this replica last knew that updates get through

    async def _lead(self, lease: float = LEASE) -> bool:
        return bool(await self._hold([_LEADER], [self._name, int(lease * 1000)]))

    async def resign(self) -> None:
        await self._lead(0.001)

    async def run(self) -> None:
        while True:
            if await self._lead():
                async with asyncio.TaskGroup() as tasks:
                    polling = tasks.create_task(self._poll())
                    while await self._lead():  # noqa: ASYNC110 (it renews a lease)
                        await asyncio.sleep(LEASE / 4)
                    polling.cancel()
            self.heard = time.monotonic()
            await asyncio.sleep(0.25)

    async def _poll(self) -> None:
        """Telegram counts an update as delivered only when the next offset passes it."""
        offset, conflicts, unhooked, away = None, list[float](), False, False
        while True:
            try:
                unhooked = unhooked or await self._bot.delete_webhook()
                updates = await self._bot.get_updates(offset, timeout=POLL, allowed_updates=WANTED)
                self.heard, away = time.monotonic(), False
                # Ids start again at random after a quiet week, so an old offset must not be kept.
                offset = None
                for update in updates:
                    await self._intake.accept(update)
                    offset = update.update_id + 1
            except Full:
                await asyncio.sleep(1)
            except Conflict:
                conflicts = [t for t in conflicts if t > time.monotonic() - 60] + [time.monotonic()]
                if len(conflicts) >= CONFLICTS:
                    raise Refusal(
                        "Another program is polling with this token (409). Stop it, or "
                        "give both the same Redis."
                    ) from None
                await asyncio.sleep(1)
            except InvalidToken:
                raise
            except TelegramError as error:
                if not away:
                    log.warning(
                        "Telegram does not answer (%s); waiting for it", type(error).__name__
                    )
                away = True
                await asyncio.sleep(seconds(error) if isinstance(error, RetryAfter) else 1)
