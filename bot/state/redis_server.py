"""Finds Redis: the one in the settings, or a private one that lasts while it is in use."""

import fcntl
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import redis

from bot.ops import logs, outages
from bot.settings import Settings
from bot.state.redis_clients import connect_briefly
from engines.protocol import UserError

OLDEST = 6
_SOCKET_PATH = 100  # bytes; the kernel allows about this many
_OPTIONS = shlex.split(
    "--port 0 --unixsocketperm 600 --save '' --appendonly yes --appendfsync always"
)


def ping(url: str) -> None:
    with connect_briefly(url) as client:
        client.ping()


def _check_version(url: str) -> None:
    with connect_briefly(url) as client, suppress(redis.ResponseError):  # INFO may be forbidden
        server: Any = client.info("server")
        if int(str(version := server["redis_version"]).split(".")[0]) < OLDEST:
            raise UserError(
                f"Redis {version} is too old. Install {OLDEST}.0 or later, or name one that is in "
                "NIGHTQUILL_REDIS_URL."
            )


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
            except (redis.TimeoutError, redis.ResponseError):  # it is there, though it is unwell
                return True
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
            if self._child:
                last = " ".join(log.read_text(errors="replace").splitlines()[-2:])
                outages.report("The private Redis ended", OSError(last))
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
                with self._exclusive(), suppress(BlockingIOError, redis.RedisError):
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    with connect_briefly(self.url) as client:
                        client.shutdown()
                    if self._child:
                        self._child.wait()


@contextmanager
def running(settings: Settings) -> Iterator[tuple[str, PrivateServer | None]]:
    """Yield the URL of a Redis that answers, and the private server if it is that."""
    private = None if settings.redis_url else PrivateServer(settings.home)
    with ExitStack() as stack:
        try:
            if private:
                stack.enter_context(private.shared())
            url = private.url if private else str(settings.redis_url)
            _check_version(url)
        except (redis.RedisError, ValueError) as error:
            if private:
                raise UserError(f"The private Redis does not answer ({error}).") from error
            raise UserError(
                f"Redis does not answer at NIGHTQUILL_REDIS_URL ({str(error).rstrip('.')}). "
                "Start it, mend the URL, or unset it to use a private one."
            ) from error
        try:
            yield url, private
        except* redis.RedisError as failure:
            raise UserError(f"Redis failed ({logs.cause(logs.first(failure))}).") from None
