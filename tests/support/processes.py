"""Starts the real programs: `nightquill`, and `redis-server` on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import redis

from tests.support.bot_api import TOKEN, until
from tests.support.preludes import HURRIED

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(home, prelude="", **settings):
    """Return settings that can reach nothing but loopback: no real Telegram, and no downloads."""
    chosen = {
        "home": home,
        "api_url": "http://127.0.0.1:1",
        "corpus_mirror": Path(home) / "no-mirror",
        "local_worker": "false",
        "retrain_cron": "off",
    }
    # Without cached bytecode, every start would take three times as long.
    dropped = ("NIGHTQUILL_", "PYTHONDONTWRITEBYTECODE")
    outer = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(dropped) and not name.lower().endswith("_proxy")
    }
    paths = os.pathsep.join(map(str, (Path(__file__).with_name("site"), ROOT)))
    ours = {f"NIGHTQUILL_{name.upper()}": str(value) for name, value in (chosen | settings).items()}
    return outer | ours | {"PYTHONPATH": paths, "LANG": "C.UTF-8", "TEST_PRELUDE": prelude}


def nightquill(home, *arguments, stdin="", **settings):
    Path(home).mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-P", "-m", "bot", *map(str, arguments)]
    return subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        text=True,
        cwd=home,
        env=environment(home, **settings),
        timeout=900,
    )


class Process:
    def __init__(self, command, log, **options):
        self._command, self._log, self._options = command, Path(log), options
        self.start()

    def start(self):
        with self._log.open("a") as log:
            self.child = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )

    @property
    def log(self):
        return self._log.read_text()

    def kill(self):
        self.child.kill()
        self.child.wait()

    def stop(self):
        self.child.terminate()
        try:
            return self.child.wait(40)
        finally:
            self.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Nightquill(Process):
    def __init__(self, home, *arguments, name="bot", **settings):
        Path(home).mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-P", "-m", "bot", *arguments]
        super().__init__(
            command, Path(home) / f"{name}.log", cwd=home, env=environment(home, **settings)
        )

    @classmethod
    def run(cls, home, api, prelude="", **settings):
        prelude += HURRIED * (api.second < 1)
        return cls(home, "run", prelude=prelude, **{"token": TOKEN, "api_url": api.url} | settings)


class RedisServer(Process):
    def __init__(self, folder):
        self.port = port = free_port()
        self.folder = Path(folder)
        self.url = f"redis://127.0.0.1:{port}/0"
        options = [
            "--port",
            str(port),
            "--bind",
            "127.0.0.1",
            "--dir",
            str(folder),
            "--save",
            "",
            "--appendonly",
            "yes",
        ]
        super().__init__(["redis-server", *options], Path(folder) / "redis.log")

    def client(self):
        return redis.Redis.from_url(self.url, decode_responses=True, retry=None)

    def start(self):
        def answers():
            with suppress(redis.ConnectionError), self.client() as client:
                return client.ping()

        super().start()
        until(answers)
