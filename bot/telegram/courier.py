"""Works through the inbox: one parcel of a chat at a time, and many chats at once."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace

import telegram
from telegram.error import BadRequest, ChatMigrated, Forbidden, InvalidToken

from bot import metrics
from bot.commands.context import Context
from bot.telegram.delivery import Delivery, Displaced
from bot.telegram.inbox import LEASE, Claim, Inbox, Parcel
from bot.telegram.sender import GivenUp, Sender
from bot.translations import render
from engines.protocol import Note

log = logging.getLogger(__name__)

THINKING = 24  # requests that one replica works on at once; the rest are left to the others
TRIES = 6  # a parcel that has failed this often, or was in hand at as many crashes, is set aside
LOOK = 0.1  # seconds between looks for what other replicas have queued or dropped


class Courier:
    def __init__(self, context: Context, bot: telegram.Bot, inbox: Inbox, sender: Sender) -> None:
        self._context, self._bot, self._inbox = context, bot, inbox
        self._sender = sender
        self._held: dict[tuple[str, str], Claim] = {}
        self._thinking = 0
        self._draining = False

    def drain(self) -> None:
        """Have `run` return once nothing is in hand and nothing is left to take."""
        self._draining = True

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            renewing = tasks.create_task(self._renew())
            while True:
                self._inbox.stirred.clear()
                room = THINKING - self._thinking
                claims = await self._inbox.claim(room) if room > 0 else []
                for claim in claims:
                    self._thinking += 1
                    self._held[claim.lane, claim.holder] = claim
                    tasks.create_task(self._handle(claim))
                if self._draining and not self._held and not self._inbox.stirred.is_set():
                    renewing.cancel()
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK):
                        await self._inbox.stirred.wait()

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(LEASE / 4)
            if self._held:
                await self._inbox.renew(list(self._held.values()))

    async def _handle(self, claim: Claim) -> None:
        started, inbox = time.monotonic(), self._inbox
        delivery = Delivery(self._context, self._bot, inbox, self._sender, claim)
        try:
            try:
                if claim.tries > TRIES:
                    raise GivenUp
                send = await delivery.prepare()
            finally:
                self._thinking -= 1
                inbox.stirred.set()
            await send()
            metrics.REPLY_SECONDS.labels(delivery.engine or "none").observe(
                time.monotonic() - started
            )
        except (BadRequest, Forbidden, ChatMigrated) as error:
            if "not modified" not in error.message:
                metrics.ERRORS.labels("refused").inc()
                log.warning(
                    "Telegram refused the answer to %s (%s); it is dropped",
                    claim.parcel.id,
                    type(error).__name__,
                )
            await inbox.finish(claim)
        except GivenUp:
            await self._set_aside(claim)
        except Displaced:
            log.warning("Another replica took over %s", claim.parcel.id)
        except InvalidToken:
            raise
        except Exception:
            metrics.ERRORS.labels("bug").inc()
            log.exception("Answering %s failed", claim.parcel.id)
            del self._held[claim.lane, claim.holder]
            await inbox.renew([claim], 0.2 * claim.tries)
        finally:
            self._held.pop((claim.lane, claim.holder), None)

    async def _set_aside(self, claim: Claim) -> None:
        parcel = claim.parcel
        metrics.ERRORS.labels("set_aside").inc()
        log.error("%s keeps failing, and is set aside", parcel.id)
        if parcel.kind == "request":
            sorry = render(
                Note("Sorry, something went wrong with that one."), parcel.message.language
            )
            message = replace(parcel.message, command="", text=sorry, state=None)
            await self._inbox.put(Parcel(f"{parcel.id}:sorry", "notice", message, parcel.reply_to))
        await self._inbox.set_aside(claim)
