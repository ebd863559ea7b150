import asyncio
import os
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from checkpoints.store import STARTER, Store
from engines import registry
from engines.protocol import Request, complete
from tests.support.bot_api import BotApi
from tests.support.processes import RedisServer

sys.dont_write_bytecode = False  # or each test process would compile TensorFlow again
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@cache
def _starter(name):
    return registry.ENGINES[name].load(Store("memory://none").load(name, STARTER))


@pytest.fixture(scope="session")
def starter():
    return _starter


@pytest.fixture(scope="session")
def ask():
    """Put a command to the shipped model that has it."""

    def ask(command, text="", seed=0, **more):
        engine = _starter(registry.owner(command))
        return asyncio.run(complete(engine, Request(command, text, seed, **more)))

    return ask


@pytest.fixture(scope="session")
def mirror():
    if not (folder := os.environ.get("NIGHTQUILL_CORPUS_MIRROR")):
        pytest.skip("needs the public corpora: set NIGHTQUILL_CORPUS_MIRROR")
    return Path(folder).resolve()


@pytest.fixture
def api():
    stand_in = BotApi()
    yield stand_in
    stand_in.close()
    assert stand_in.violations == []


@pytest.fixture
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server
