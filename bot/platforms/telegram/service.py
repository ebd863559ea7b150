"""`nightquill run`: starts every part, and stops them in order."""

import asyncio
import logging
import signal
import time
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

import telegram
from telegram.error import BadRequest, InvalidToken

from bot.commands.context import Context, opened
from bot.platforms.telegram import client
from bot.platforms.telegram.delivery import Telegram
from bot.platforms.telegram.polling import Poller
from bot.platforms.telegram.sender import Sender
from bot.platforms.telegram.updates import WANTED, UpdateHandler
from bot.queue.dispatcher import Dispatcher
from bot.queue.inbox import Inbox
from bot.queue.platform import Unauthorised
from bot.queue.scheduler import Scheduler
from bot.settings import Settings
from bot.state.redis_server import PrivateServer
from bot.training import local_worker
from checkpoints.format import Damaged
from engines import registry
from engines.protocol import UserError

if TYPE_CHECKING:
    from aiohttp import web

log = logging.getLogger(__name__)
DRAIN = 20  # seconds; what is left after that stays in Redis for the next start


async def serve(settings: Settings, redis_url: str, private: PrivateServer | None) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await serve_until(stop, settings, redis_url, private)


async def serve_until(
    stop: asyncio.Event, settings: Settings, redis_url: str, private: PrivateServer | None
) -> None:
    try:
        async with opened(settings, redis_url) as context:
            await _serve(stop, context, redis_url, private)
    except* (InvalidToken, Unauthorised):
        raise UserError(client.BAD_TOKEN) from None


async def _serve(
    stop: asyncio.Event, context: Context, redis_url: str, private: PrivateServer | None
) -> None:
    settings, inbox, bot = context.settings, Inbox(context.redis), client.make(context.settings)
    sender = Sender(context.redis, bot)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(bot.shutdown)
        tasks = await stack.enter_async_context(asyncio.TaskGroup())
        for name in registry.ENGINES:
            tasks.create_task(_preload(context, name))
        starting = tasks.create_task(sender.ask(bot.initialize))
        stopping = tasks.create_task(stop.wait())
        await asyncio.wait((starting, stopping), return_when=asyncio.FIRST_COMPLETED)
        if starting.cancel():
            return
        starting.result()
        handler = UpdateHandler(context, inbox, bot.bot)
        dispatcher = Dispatcher(context, inbox, Telegram(context, bot, inbox, sender))
        scheduled = Scheduler(context, inbox, private)
        delivering = tasks.create_task(dispatcher.run())
        poller = None if settings.webhook_url else Poller(context.redis, bot, handler)
        async with AsyncExitStack() as receiving:
            if settings.metrics_port:
                from bot.ops import health

                app = health.application(
                    context.redis.ping,
                    context.models.live,
                    inbox.size,
                    scheduled.last_training,
                    lambda: time.monotonic() - poller.heard if poller else 0,
                )
                await _listen(
                    receiving, app, settings.metrics_host, settings.metrics_port, "METRICS"
                )
            helpers = [client.register_menus(bot, sender, settings.admins)]
            helpers += [local_worker.keep(redis_url)] if settings.local_worker else []
            helpers += [
                poller.run() if poller else _hook(receiving, settings, bot, sender, handler)
            ]
            for helper in helpers:
                receiving.callback(tasks.create_task(helper).cancel)
            scheduler = scheduled.schedule()
            scheduler.start()
            receiving.callback(scheduler.shutdown, wait=False)
            log.info("@%s is running", bot.username)
            await stopping
        log.info("Answering what has arrived, then stopping")
        dispatcher.drain()
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN):
                if poller:
                    await poller.resign()
                await delivering
        delivering.cancel()


async def _preload(context: Context, name: str) -> None:
    with suppress(Damaged):  # it is logged, and the other engines can still serve
        await context.engine(name)


async def _hook(
    stack: AsyncExitStack,
    settings: Settings,
    bot: telegram.Bot,
    sender: Sender,
    handler: UpdateHandler,
) -> None:
    from bot.platforms.telegram import webhook

    await _listen(
        stack,
        webhook.application(bot, handler),
        settings.webhook_host,
        settings.webhook_port,
        "WEBHOOK",
    )
    # Telegram posts each chat's updates one at a time, so they keep their order.
    options = {
        "max_connections": 40,
        "allowed_updates": WANTED,
        "secret_token": webhook.secret(bot.token),
    }
    try:
        await sender.ask(partial(bot.set_webhook, settings.webhook_url, **options))  # type: ignore[arg-type]
    except BadRequest as error:
        raise UserError(
            f"Telegram refuses NIGHTQUILL_WEBHOOK_URL ({error.message}). Mend it, or unset "
            "it to poll."
        ) from None


async def _listen(
    stack: AsyncExitStack, app: "web.Application", host: str, port: int, setting: str
) -> None:
    from aiohttp import web

    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Change NIGHTQUILL_{setting}_PORT."
        ) from None
