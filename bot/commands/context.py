"""What commands work with."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from redis.asyncio import Redis

from bot import redis_server
from bot.jobs import Jobs
from bot.lessons import Lessons
from bot.memory import Memory
from bot.models import Models
from bot.settings import Settings
from checkpoints.store import Store
from engines.engine import Engine


@dataclass(frozen=True)
class Context:
    settings: Settings
    redis: Redis
    memory: Memory
    lessons: Lessons
    store: Store
    models: Models
    jobs: Jobs

    async def engine(self, name: str) -> Engine:
        return self.models.live.get(name) or await asyncio.to_thread(self.models.get, name)


@asynccontextmanager
async def opened(settings: Settings, redis_url: str) -> AsyncIterator[Context]:
    store, jobs = settings.store(), Jobs(redis_url)
    with jobs.redis:
        async with redis_server.connect(redis_url) as redis:
            yield Context(
                settings, redis, Memory(redis), Lessons(redis), store, Models(store), jobs
            )
