"""What commands work with."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from redis.asyncio import Redis

from bot.messages import Message
from bot.settings import Settings
from bot.state import redis_clients
from bot.state.conversations import Conversations, UserState
from bot.state.models import Models
from bot.state.taught_pairs import TaughtPairs
from bot.training.jobs import Jobs
from engines.protocol import Engine, TaughtPair


class EngineContext:
    """Enough for the engines' commands. It has no Redis, so it remembers nothing."""

    def __init__(self, settings: Settings, preferences: Mapping[str, str] | None = None) -> None:
        self.settings = settings
        self.store = settings.store()
        self.models = Models(self.store)
        self._preferences = dict(preferences or {})

    async def engine(self, name: str) -> Engine:
        return self.models.live.get(name) or await asyncio.to_thread(self.models.get, name)

    async def recall(self, message: Message) -> UserState:
        return UserState(self._preferences, {}, {})

    async def taught(self, message: Message) -> TaughtPair | None:
        return None

    async def withdrawn(self) -> set[tuple[str, str]]:
        return set()

    def effort(self) -> float:
        """Return the share of its usual drafts that an engine should write for one request."""
        return 1.0


class Context(EngineContext):
    def __init__(self, settings: Settings, redis: Redis, jobs: Jobs) -> None:
        super().__init__(settings)
        self.redis = redis
        self.jobs = jobs
        self.conversations = Conversations(redis)
        self.taught_pairs = TaughtPairs(redis)

    async def recall(self, message: Message) -> UserState:
        return await self.conversations.recall(message.chat, message.user, message.topic)

    async def taught(self, message: Message) -> TaughtPair | None:
        return await self.taught_pairs.nearest(message.chat, message.text)

    async def withdrawn(self) -> set[tuple[str, str]]:
        return await self.taught_pairs.withdrawn()

    def effort(self) -> float:
        return self.models.effort()

    async def serves(self, user: int, chat: int) -> bool:
        """Tell whether a user or a chat is allowed. A supergroup counts as its old group."""
        settings = self.settings
        if not settings.allowed or user in settings.admins or settings.allowed & {user, chat}:
            return True
        formerly = (await self.conversations.options(chat)).get("formerly")
        return formerly is not None and int(formerly) in settings.allowed


@asynccontextmanager
async def opened(settings: Settings, redis_url: str) -> AsyncIterator[Context]:
    jobs = Jobs(redis_url)
    with jobs.redis:
        async with redis_clients.connect(redis_url) as redis:
            yield Context(settings, redis, jobs)
