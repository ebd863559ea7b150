"""The commands that use Redis: the bot, the console and the worker."""

import asyncio
import os
import sys
from typing import Annotated

import typer

from bot import settings
from bot.ops import logs, malloc


def run() -> None:
    """Run the bot, its schedule and a local worker. With no token, open the console."""
    from bot.state import redis_server

    chosen = settings.load()
    if not chosen.token:
        print(
            "To connect Telegram, get a token from @BotFather and put NIGHTQUILL_TOKEN=... "
            "in .env.",
            file=sys.stderr,
        )
        return console()
    from bot.platforms.telegram import service

    malloc.share()
    logs.configure(chosen.log_level)
    with redis_server.running(chosen) as (url, private):
        asyncio.run(service.serve(chosen, url, private))


def console() -> None:
    """Use the bot's commands in this terminal."""
    from bot.platforms.console import converse
    from bot.state import redis_server

    chosen = settings.load()
    logs.configure("WARNING")
    with redis_server.running(chosen) as (url, _):
        converse(chosen, url)


def worker(
    require_gpu: Annotated[
        bool, typer.Option("--require-gpu", help="Refuse to run without a GPU.")
    ] = False,
    beside_bot: Annotated[bool, typer.Option("--beside-bot", hidden=True)] = False,
) -> None:
    """Take training jobs."""
    from bot.state import redis_server
    from bot.training.worker import die_with_parent, serve

    if beside_bot:
        os.nice(19)
        if sys.platform == "linux":
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        die_with_parent()
    chosen = settings.load()
    logs.configure(chosen.log_level, sees_users=False)
    with redis_server.running(chosen) as (url, _):
        serve(url, require_gpu)
