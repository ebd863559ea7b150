"""Clients whose commands wait for a Redis that is away, silent, out of memory or out of disk."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import redis
import redis.asyncio
import redis.asyncio.retry
import redis.retry
from redis.backoff import ExponentialBackoff
from redis.exceptions import OutOfMemoryError, ReadOnlyError

from bot.ops import outages

SILENCE = 3.0  # seconds without an answer, after which a connection is given up for a new one
_AWAY = (redis.ConnectionError, redis.TimeoutError)


def _wait_if_unwritable(error: redis.ResponseError) -> None:
    """Raise a refusal to write as the kind of error that is tried again. Nothing was written."""
    if isinstance(error, OutOfMemoryError | ReadOnlyError) or "MISCONF" in str(error):
        raise redis.ConnectionError(f"it takes no writes: {error}") from None


def _retry(kind: Callable[..., Any]) -> Any:
    def reported(error: Exception) -> bool:
        outages.report("Redis is not working", error)
        return True

    return kind(ExponentialBackoff(cap=1), -1, _AWAY, reported)


def connect(url: str) -> redis.asyncio.Redis:
    pool: Any = redis.asyncio.BlockingConnectionPool.from_url(
        url,
        max_connections=32,
        timeout=None,
        # With one, redis-py writes through `wait_for`, which on 3.11 can lose a cancellation.
        socket_timeout=None,
        socket_connect_timeout=SILENCE,
        decode_responses=True,
        retry=_retry(redis.asyncio.retry.Retry),
    )

    @asynccontextmanager
    async def in_time() -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(SILENCE):
                yield
        except TimeoutError:
            # The idle ones are likely to be silent too, and each would cost another wait.
            await pool.disconnect(inuse_connections=False)
            raise redis.TimeoutError(f"no answer in {SILENCE:g} seconds") from None

    class Connection(pool.connection_class):  # type: ignore[misc]
        async def send_packed_command(self, *args: Any, **options: Any) -> None:
            async with in_time():
                await super().send_packed_command(*args, **options)

        async def read_response(self, *args: Any, **options: Any) -> Any:
            try:
                async with in_time():
                    return await super().read_response(*args, **options)
            except redis.ResponseError as error:
                _wait_if_unwritable(error)
                raise

    pool.connection_class = Connection
    return redis.asyncio.Redis.from_pool(pool)


def connect_blocking(url: str) -> redis.Redis:
    """Return a worker's client. RQ raises its time-out to cover the wait for a job."""
    pool: Any = redis.ConnectionPool.from_url(
        url, socket_timeout=SILENCE, socket_connect_timeout=SILENCE, retry=_retry(redis.retry.Retry)
    )

    class Connection(pool.connection_class):  # type: ignore[misc]
        def read_response(self, *args: Any, **options: Any) -> Any:
            try:
                return super().read_response(*args, **options)
            except redis.ResponseError as error:
                _wait_if_unwritable(error)
                raise

    pool.connection_class = Connection
    return redis.Redis.from_pool(pool)


def connect_briefly(url: str) -> redis.Redis:
    """Return a client that soon gives up, for threads that a stopping bot has to wait for."""
    once_more = redis.retry.Retry(ExponentialBackoff(), 1)  # on a new connection
    return redis.Redis.from_url(
        url, socket_timeout=SILENCE, socket_connect_timeout=SILENCE, retry=once_more
    )
