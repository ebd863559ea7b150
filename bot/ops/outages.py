"""How the log tells of something that the bot is waiting for: in a line, and once a minute."""

import logging
import time

from bot.ops import logs

log = logging.getLogger(__name__)
QUIET = 60  # seconds
_reported: dict[tuple[str, type], float] = {}


def report(trouble: str, error: BaseException) -> None:
    now, kind = time.monotonic(), (trouble, type(error))
    if now >= _reported.get(kind, now):
        _reported[kind] = now + QUIET
        log.warning("%s (%s); trying again", trouble, logs.cause(error))
