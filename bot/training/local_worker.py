"""Keeps one low-priority worker beside the bot."""

import asyncio
import logging
import os
import sys
from contextlib import suppress

from bot.training import worker

log = logging.getLogger(__name__)


async def keep(redis_url: str) -> None:
    if not worker.can_train():
        log.warning("There is no local worker. %s", worker.NEEDS_TRAIN)
        return
    await asyncio.sleep(2)  # the first replies come first
    environment = os.environ | {"NIGHTQUILL_REDIS_URL": redis_url}
    while True:
        # With no -P, a file named bot.py in the working folder would be run in its place.
        command = (sys.executable, "-P", "-m", "bot", "worker", "--beside-bot")
        # Not a session of its own: Linux shares the processor among sessions before it heeds nice.
        child = await asyncio.create_subprocess_exec(*command, env=environment, process_group=0)
        try:
            await child.wait()
        finally:
            # A job that is cut short goes on from its last validation the next time.
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
        log.warning("The local worker ended; starting it again")
        await asyncio.sleep(5)
