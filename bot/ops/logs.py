"""Logs that name the cause of a failure, and never hold the token or users' text."""

import logging
import re
import traceback
from collections.abc import Iterator
from types import TracebackType

_TOKEN = re.compile(r"\d{3,}(:|%3A)(?!\d+\b(?!-))[\w-]{6,}")  # but not BOT:UPDATE, a task's id
# These speak of the system or of the code. Others, such as a KeyError, may quote a user.
_IMPERSONAL = (
    OSError,
    ImportError,
    NameError,
    AttributeError,
    TypeError,
    IndexError,
    ArithmeticError,
    MemoryError,
)
_IMPERSONAL_PACKAGES = {"checkpoints", "httpcore", "httpx", "onnxruntime", "redis", "telegram"}
_REDIS_ARGUMENTS = re.compile(r"^Command # .* caused error: |, with args beginning.*", re.S)


def cause(error: BaseException) -> str:
    """Return an error's kind, with its message if that cannot quote a user."""
    kind = type(error)
    if isinstance(error, _IMPERSONAL) or kind.__module__.split(".")[0] in _IMPERSONAL_PACKAGES:
        return f"{kind.__name__}: {_REDIS_ARGUMENTS.sub('', str(error))}".rstrip(":. ")
    return kind.__name__


def first(error: BaseException) -> BaseException:
    """Return the error itself, or the first in a group of them."""
    return first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and all that led to it, the first cause first."""
    if error:
        yield from _chain(error.__cause__ if error.__suppress_context__ else error.__context__)
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _chain(member)
        yield error


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _TOKEN.sub("<token>", super().format(record))


class _DiscreetFormatter(_Formatter):
    def formatException(
        self, ei: tuple[type[BaseException] | None, BaseException | None, TracebackType | None]
    ) -> str:
        return "\nwhich led to:\n".join(
            "".join(traceback.format_tb(error.__traceback__)) + cause(error)
            for error in _chain(ei[1])
        )


def configure(level: str, sees_users: bool = True) -> None:
    """Set up the log. A process that sees no user's text, as a worker, logs its errors whole."""
    handler, formatter = logging.StreamHandler(), _DiscreetFormatter if sees_users else _Formatter
    handler.setFormatter(formatter("%(asctime)s %(levelname)s %(message)s"))
    # At lower levels the libraries log whole requests, so only our own loggers go below WARNING.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(level.upper())
    # These quote the data that they could not parse.
    for name in ("telegram", "aiohttp"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
