"""Fetches updates by long polling. Of several replicas, one polls at a time."""

import asyncio
import time
from contextlib import suppress

import telegram
from redis.asyncio import Redis
from redis.exceptions import LockError
from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from bot.ops import outages
from bot.platforms.telegram.sender import AWAY, seconds
from bot.platforms.telegram.updates import WANTED, UpdateHandler
from bot.queue.admission import Full
from bot.queue.inbox import LEASE
from bot.state import keys
from engines.protocol import UserError

POLL = 25  # seconds that Telegram holds a request
CONFLICTS = 3  # in a minute; one alone can come from a replica's last breath


class Poller:
    def __init__(self, redis: Redis, bot: telegram.Bot, handler: UpdateHandler) -> None:
        self._lock = redis.lock(keys.key("poller"), timeout=LEASE, thread_local=False)
        self._bot = bot
        self._handler = handler
        self.heard = time.monotonic()  # when this replica last knew that updates get through

    async def _lead(self) -> bool:
        """Keep the right to poll for a while longer, or take it if it is free."""
        try:
            return bool(await self._lock.reacquire())
        except LockError:
            return bool(await self._lock.acquire(blocking=False))

    async def _still_leads(self) -> bool:
        """A replica that is cut off from Redis must stop polling before another starts."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LEASE * 3 / 4):
                return await self._lead()
        return False

    async def resign(self) -> None:
        with suppress(LockError):
            await self._lock.release()

    async def run(self) -> None:
        while True:
            if await self._lead():
                async with asyncio.TaskGroup() as tasks:
                    polling = tasks.create_task(self._poll())
                    while await self._still_leads():  # noqa: ASYNC110 (it renews a lease)
                        await asyncio.sleep(LEASE / 4)
                    polling.cancel()
            self.heard = time.monotonic()
            await asyncio.sleep(0.25)

    async def _poll(self) -> None:
        """Telegram counts an update as delivered only when the next offset passes it."""
        offset, conflicts, unhooked = None, list[float](), False
        while True:
            try:
                unhooked = unhooked or await self._bot.delete_webhook()
                updates = await self._bot.get_updates(offset, timeout=POLL, allowed_updates=WANTED)
                self.heard = time.monotonic()
                # Ids start again at random after a quiet week, so an old offset must not be kept.
                offset = None
                for update in updates:
                    await self._handler.accept(update)
                    offset = update.update_id + 1
            except Full:
                await asyncio.sleep(1)
            except Conflict:
                conflicts = [t for t in conflicts if t > time.monotonic() - 60] + [time.monotonic()]
                if len(conflicts) >= CONFLICTS:
                    raise UserError(
                        "Another program is polling with this token (409). Stop it, or "
                        "give both the same Redis."
                    ) from None
                await asyncio.sleep(1)
            except InvalidToken:
                raise
            except TelegramError as error:
                outages.report(AWAY, error)
                await asyncio.sleep(seconds(error) if isinstance(error, RetryAfter) else 1)
