"""Works through the inbox: one task of a chat at a time, and many chats at once."""

import asyncio
import base64
import logging
import time
from contextlib import suppress
from dataclasses import replace

from bot import commands, pipeline
from bot.commands.context import Context
from bot.i18n.translations import render
from bot.messages import Answer, Message
from bot.ops import logs, metrics
from bot.queue import stored_answers
from bot.queue.inbox import LEASE, Inbox
from bot.queue.platform import GivenUp, Platform, Rejected, Unauthorised
from bot.queue.tasks import Claim, Kind
from bot.state import fencing
from engines.protocol import LazyText, UserError

log = logging.getLogger(__name__)

THINKING = 24  # requests that one replica works on at once; the rest are left to the others
TRIES = 6  # a task that has failed this often, or was in hand at as many crashes, is set aside
LOOK = 0.1  # seconds between looks for what other replicas have queued or dropped


class Dispatcher:
    def __init__(self, context: Context, inbox: Inbox, platform: Platform) -> None:
        self._context, self._inbox, self._platform = context, inbox, platform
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
                    self._held[claim.lease] = claim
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

    async def _answers(self, claim: Claim) -> list[Answer]:
        """Return what is to be sent. A command's answer is stored, so that a retry only sends."""
        task, message = claim.task, claim.task.message
        if claim.answers:
            return stored_answers.load(claim.answers)
        if task.is_ready:
            return [Answer(message.text, picture=base64.b64decode(task.picture) or None)]
        if task.kind == Kind.INLINE:  # with more queries behind this one, the user has typed on
            return [] if claim.behind else await pipeline.suggest(self._context, message)
        if await self._is_muted(message):
            return []
        answers = await self._run(claim)
        await self._inbox.record(claim, answers=stored_answers.dump(answers, message.language))
        return answers

    async def _run(self, claim: Claim) -> list[Answer]:
        if claim.begun:
            unsure = LazyText("That was interrupted, and may have taken effect. Please check.")
            return [Answer(unsure, failed=True)]
        try:
            message = await self._platform.complete(claim.task)
        except UserError as error:
            return [Answer(error, failed=True)]
        if not message:
            return []
        if commands.runs_once(message):
            await self._inbox.record(claim, begun=1)
        return [await pipeline.respond(self._context, message)]

    async def _is_muted(self, message: Message) -> bool:
        if not message.group or commands.passes_mute(message):
            return False
        return bool((await self._context.conversations.options(message.chat)).get("muted"))

    async def _handle(self, claim: Claim) -> None:
        fencing.lease.set(claim.lease)
        try:
            await self._settle(claim)
        except fencing.LeaseLost:
            log.warning("Another replica took over %s", claim.task.id)
        finally:
            self._held.pop(claim.lease, None)

    async def _settle(self, claim: Claim) -> None:
        started, inbox = time.monotonic(), self._inbox
        try:
            try:
                if claim.tries > TRIES:
                    raise GivenUp
                answers = await self._answers(claim)
            finally:
                self._thinking -= 1
                inbox.stirred.set()
            await self._platform.send(claim, answers)
            engine = answers[0].engine if answers and claim.task.kind == Kind.REQUEST else ""
            metrics.REPLY_SECONDS.labels(engine or "none").observe(time.monotonic() - started)
        except Rejected as error:
            metrics.ERRORS.labels("refused").inc()
            log.warning("The answer to %s was refused (%s); it is dropped", claim.task.id, error)
            await inbox.finish(claim)
        except GivenUp as error:
            await self._set_aside(claim, error.__cause__)
        except (fencing.LeaseLost, Unauthorised):
            raise
        except Exception:
            metrics.ERRORS.labels("bug").inc()
            log.exception("Answering %s failed", claim.task.id)
            del self._held[claim.lease]
            await inbox.release(claim, 0.2 * claim.tries)

    async def _set_aside(self, claim: Claim, error: BaseException | None) -> None:
        task, cause = claim.task, f" ({logs.cause(error)})" if error else ""
        metrics.ERRORS.labels("set_aside").inc()
        log.error("%s keeps failing%s, and is set aside", task.id, cause)
        if task.kind == Kind.REQUEST:
            sorry = LazyText("Sorry, something went wrong with that one.")
            apology = task.saying(render(sorry, task.message.language))
            await self._inbox.put(replace(apology, id=f"{task.id}:sorry"))
        await self._inbox.set_aside(claim)
