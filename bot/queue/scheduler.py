"""What the bot does unasked. APScheduler calls each job, and Redis makes it count once."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.commands.chats import next_daily
from bot.commands.context import Context
from bot.commands.operating import queue_training
from bot.cron import Cron
from bot.messages import Message
from bot.ops import logs, malloc, outages
from bot.queue.inbox import Inbox
from bot.queue.tasks import Kind, Task
from bot.state import keys
from bot.state.redis_server import PrivateServer
from bot.training import reports
from engines import registry

log = logging.getLogger(__name__)

LAST_NIGHT = keys.key("schedule")  # no night before this moment is made up for
LAST_TRAINING = keys.key("trained")  # when each engine's last job ended, and how
WATCHERS = keys.key("watchers")  # for each chat, the message that shows how training goes
DAILY_TASK = "daily:"  # how the id of a daily poem's task starts
PROGRESS = 5  # seconds between updates of a progress message


class Scheduler:
    def __init__(self, context: Context, inbox: Inbox, private: PrivateServer | None) -> None:
        self._context, self._inbox, self._private = context, inbox, private
        self._redis: Any = context.redis
        self._shown: object = None

    def schedule(self) -> AsyncIOScheduler:
        scheduler = AsyncIOScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        # A job that waits for Redis is skipped meanwhile, which is no cause for a warning.
        logging.getLogger("apscheduler").setLevel(logging.CRITICAL)
        jobs = {
            self.keep_redis: 1,
            self.follow_store: 2,
            self.retrain: 2,
            self.report: 2,
            self.dailies: 5,
            self.trim: 5,
            self.purge: 30,
        }
        for job, seconds in jobs.items():
            scheduler.add_job(
                _logged, "interval", [job], seconds=seconds, next_run_time=datetime.now(UTC)
            )
        return scheduler

    async def last_training(self) -> dict[str, str]:
        return dict(await self._redis.hgetall(LAST_TRAINING))

    async def keep_redis(self) -> None:
        if self._private:
            await asyncio.to_thread(self._private.ensure)

    async def follow_store(self) -> None:
        models = self._context.models
        await asyncio.to_thread(models.refresh)
        while models.complaints:
            await self._complain(models.complaints.pop())

    async def _complain(self, complaint: str) -> None:
        """Tell the operators, once a day at most, however many replicas find the same."""
        await self._tell(f"trouble:{sha256(complaint.encode()).hexdigest()[:24]}", complaint)

    async def retrain(self) -> None:
        """Queue the night's jobs if they have fallen due since the last time, however long ago."""
        settings, now = self._context.settings, time.time()
        if settings.retrain_cron == "off":
            return
        await self._redis.set(LAST_NIGHT, now, nx=True)
        cron = Cron(settings.retrain_cron, settings.timezone)
        for engine in registry.ENGINES:
            served = keys.key("schedule", engine)
            due = cron.after(
                max(map(float, filter(None, await self._redis.mget(LAST_NIGHT, served))))
            )
            # If this replica fails or dies, the claim runs out, and the work is tried again.
            claim = self._redis.lock(keys.key("schedule", engine, due), timeout=60)
            if due <= now and await claim.acquire(blocking=False) and await self._queue(engine):
                await self._redis.set(served, now)

    async def _queue(self, engine: str) -> bool:
        try:
            queued = await asyncio.to_thread(
                queue_training, self._context, engine, only_if_due=True
            )
        except Exception as error:
            trouble = f"Nightly training of {engine} cannot start"
            outages.report(trouble, error)
            await self._complain(f"{trouble} ({logs.cause(error)}).")
            return False
        log.info("Nightly training of %s is %s", engine, "queued" if queued else "skipped")
        return True

    async def report(self) -> None:
        """Keep progress messages up to date, and tell the operators how each job ended."""
        jobs = self._context.jobs
        if not (statuses := await asyncio.to_thread(jobs.statuses)):
            return
        await asyncio.to_thread(jobs.reroute)
        watchers = await self._redis.hgetall(WATCHERS)
        ended = [job for job in statuses if job.ended]
        if ended:
            await asyncio.to_thread(self._context.models.refresh)
        shown = [(job.id, job.status, job.progress) for job in statuses]
        if shown != self._shown:
            await self._show_progress(watchers, ended[0].id if ended else time.time() // PROGRESS)
            self._shown = shown
        for job in ended:
            words = reports.ending(job)
            log.info("%s", words.split("\n")[0])
            await self._tell(
                f"job:{job.id}",
                words,
                (job.report or {}).get("chart", ""),
                list(map(int, watchers)),
            )
            await self._redis.hset(LAST_TRAINING, f"{job.engine} {job.status}", time.time())
            await asyncio.to_thread(jobs.close, job.id)
        if len(ended) == len(statuses) and watchers:
            await self._redis.hdel(WATCHERS, *watchers)

    async def _show_progress(self, watchers: dict[str, str], tick: object) -> None:
        """Have each progress message rewritten, once for a tick whichever replica asks."""
        for chat, watcher in watchers.items():
            post, user, language = watcher.split()
            message = Message(
                int(chat), int(user), "retrain", "progress", language=language, operator=True
            )
            await self._inbox.put(
                Task(f"progress:{chat}:{tick}", Kind.REQUEST, message, edit=int(post))
            )

    async def _tell(
        self, name: str, text: str, picture: str = "", also: list[int] | None = None
    ) -> None:
        for chat in self._context.settings.admins.union(also or ()):
            await self._inbox.put(
                Task(f"{name}:{chat}", Kind.NOTICE, Message(chat, 0, "", text), picture=picture)
            )

    async def dailies(self) -> None:
        conversations = self._context.conversations
        command = next(spec.command for spec in registry.ENGINES.values() if spec.daily)
        for chat, due in await conversations.due_dailies():
            options = await conversations.options(chat)
            subscribed = "daily" in options and chat != 0
            if subscribed and await self._context.serves(chat, chat):
                # In private it is the user's own poem, in their script. In a group it is nobody's.
                message = Message(
                    chat,
                    max(chat, 0),
                    command,
                    seed=secrets.randbits(31),
                    language=options["language"],
                    group=chat < 0,
                    thread=int(options["thread"]) or None,
                    direct_topic=int(options.get("direct_topic", 0)) or None,
                )
                name = sha256(f"{chat} {due}".encode()).hexdigest()[:24]
                await self._inbox.put(Task(f"{DAILY_TASK}{name}", Kind.REQUEST, message))
            await conversations.set_daily(
                chat, next_daily(options, time.time()) if subscribed else None
            )

    async def trim(self) -> None:
        malloc.trim()

    async def purge(self) -> None:
        await self._context.conversations.purge(time.time())


async def _logged(job: Callable[[], Awaitable[None]]) -> None:
    try:
        await job()
    except Exception as error:
        outages.report(f"The scheduled job {job.__name__} failed", error)
