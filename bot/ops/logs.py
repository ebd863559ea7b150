"""Logs that never hold the token or users' text."""

import logging
import re
import traceback
from types import TracebackType

_TOKEN = re.compile(r"\d{3,}(:|%3A)(?!\d+\b(?!-))[\w-]{6,}")  # but not BOT:UPDATE, a task's id


class _Formatter(logging.Formatter):
    def formatException(
        self, ei: tuple[type[BaseException] | None, BaseException | None, TracebackType | None]
    ) -> str:
        """Show where an error arose, but not its message, which may quote a user."""
        return "".join(traceback.format_tb(ei[2])) + getattr(ei[0], "__name__", "")

    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("<token>", super().format(record))


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    # At lower levels the libraries log whole requests, so only our own loggers go below WARNING.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(level.upper())
    # These quote the data that they could not parse.
    for name in ("telegram", "aiohttp"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
