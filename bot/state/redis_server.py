"""Finds Redis: the one in the settings, or a private one that lasts while it is in use."""

import fcntl
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import redis
import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import ExponentialBackoff

from bot.settings import Settings
from engines.protocol import UserError

_SOCKET_PATH = 100  # bytes; the kernel allows about this many
_OPTIONS = shlex.split(
    "--port 0 --unixsocketperm 600 --save '' --appendonly yes --appendfsync always"
)


def connect(url: str) -> redis.asyncio.Redis:
    """Return a client whose commands wait for a Redis that has gone away."""
    pool = redis.asyncio.BlockingConnectionPool.from_url(
        url,
        max_connections=32,
        timeout=None,
        # With one, redis-py writes through `wait_for`, which on 3.11 can lose a cancellation.
        socket_timeout=None,
        socket_connect_timeout=5,
        decode_responses=True,
        retry=Retry(ExponentialBackoff(cap=1), retries=-1),
    )
    return redis.asyncio.Redis.from_pool(pool)


def ping(url: str) -> None:
    with redis.Redis.from_url(url, retry=None, socket_connect_timeout=3) as client:
        client.ping()


class PrivateServer:
    """A `redis-server` on a Unix socket, with no TCP port, that writes every change to disk."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "redis"
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._socket = self._folder / "socket"
        self._child: subprocess.Popen[bytes] | None = None

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with (self._folder / "starting.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @property
    def url(self) -> str:
        return f"unix://{quote(str(self._socket.resolve()))}"

    def _answers(self) -> bool:
        while True:
            try:
                ping(self.url)
            except redis.BusyLoadingError:
                time.sleep(0.05)
            except redis.ConnectionError:
                return False
            else:
                return True

    def ensure(self) -> None:
        """Start the server, unless another command has, or one that was killed left it running."""
        with self._exclusive():
            if self._answers():
                return
            program = shutil.which("redis-server") or shutil.which("valkey-server")
            if not program:
                raise UserError(
                    "redis-server is not installed. Run make install, or set NIGHTQUILL_REDIS_URL."
                )
            if (
                len(bytes(self._socket.resolve())) > _SOCKET_PATH
                or not self._socket.resolve().parent.exists()
            ):
                self._socket.unlink(missing_ok=True)
                self._socket.symlink_to(Path(tempfile.mkdtemp(prefix="nightquill-"), "socket"))
            log = self._folder / "redis.log"
            with log.open("w") as output:
                # In a session of its own, Ctrl-C does not stop it before the bot has drained.
                self._child = subprocess.Popen(
                    [
                        program,
                        *_OPTIONS,
                        "--unixsocket",
                        self._socket.resolve(),
                        "--dir",
                        self._folder,
                    ],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            while not self._answers():
                if self._child.poll() is not None:
                    raise UserError(f"The private Redis did not start. The reason is in {log}.")
                time.sleep(0.01)

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Use the server. Whoever leaves last stops it."""
        with (self._folder / "users.lock").open("w") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            self.ensure()
            try:
                yield
            finally:
                with self._exclusive(), suppress(BlockingIOError, redis.ConnectionError):
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    with redis.Redis.from_url(self.url, retry=None) as client:
                        client.shutdown()
                    if self._child:
                        self._child.wait()


@contextmanager
def running(settings: Settings) -> Iterator[tuple[str, PrivateServer | None]]:
    """Yield the URL of a Redis that answers, and the private server if it is that."""
    if not settings.redis_url:
        server = PrivateServer(settings.home)
        with server.shared():
            yield server.url, server
        return
    try:
        ping(settings.redis_url)
    except (redis.RedisError, ValueError) as error:
        raise UserError(
            f"Redis does not answer at NIGHTQUILL_REDIS_URL ({str(error).rstrip('.')}). "
            "Start it, mend the URL, or unset it to use a private one."
        ) from error
    yield settings.redis_url, None
