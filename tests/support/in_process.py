"""The whole bot on a thread of the test's process, where it starts at once and can be patched."""

import asyncio
import io
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from bot.ops import logs, outages
from bot.platforms.telegram import limits, service
from bot.settings import Settings
from bot.state import keys
from checkpoints.store import STARTER
from engines import registry
from engines.protocol import UserError
from tests.support.bot_api import TOKEN, until
from tests.support.processes import environment

_STARTERS = {}
_load = registry.Spec.load


def _load_once(spec, checkpoint):
    if checkpoint.version != STARTER:
        return _load(spec, checkpoint)
    if spec.engine not in _STARTERS:
        _STARTERS[spec.engine] = _load(spec, checkpoint)
    return _STARTERS[spec.engine]


@contextmanager
def _prepared(home, api, redis_url, chosen):
    """Yield the settings, which are also in the environment for any process that the bot starts."""
    variables = chosen.pop("variables", {})
    chosen = {"token": TOKEN, "api_url": api.url, "redis_url": redis_url} | chosen
    with (
        patch.dict(os.environ, environment(home, **chosen) | variables, clear=True),
        patch.object(registry.Spec, "load", _load_once),
        patch.object(limits, "SECOND", api.second),
        patch.object(outages, "_reported", {}),
    ):
        yield Settings(_env_file=None)


@contextmanager
def running(home, api, redis_url, **chosen):
    """Serve until the block ends. Yield a function that returns the log so far."""
    log, stop, loop = io.StringIO(), asyncio.Event(), asyncio.new_event_loop()

    def serve():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(service.serve_until(stop, settings, redis_url, None))

    with (
        _prepared(home, api, redis_url, chosen) as settings,
        patch.object(logging.root, "handlers", []),
        ThreadPoolExecutor(1) as thread,
    ):
        with patch("sys.stderr", log):
            logs.configure("INFO")
        serving = thread.submit(serve)
        try:
            until(lambda: "is running" in log.getvalue() or serving.done())
            yield log.getvalue
        finally:
            if not serving.done():
                loop.call_soon_threadsafe(stop.set)
            print(log.getvalue())
            serving.result(60)


def refusal(home, api, redis_url, **chosen):
    """Return the line with which the bot ends by itself."""
    with (
        _prepared(home, api, redis_url, chosen) as settings,
        pytest.RaisesGroup(UserError, allow_unwrapped=True, flatten_subgroups=True) as caught,
    ):
        serving = service.serve_until(asyncio.Event(), settings, redis_url, None)
        asyncio.run(asyncio.wait_for(serving, 60))
    return str(logs.first(caught.value))


def settle(api, redis):
    """Wait until every update so far has been taken in and answered."""
    until(lambda: not api.pending and not redis.exists(keys.key("inbox", "ready")))
