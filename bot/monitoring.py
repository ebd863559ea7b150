"""Health, readiness and Prometheus metrics over HTTP."""

import asyncio
from collections.abc import Callable
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bot import metrics
from bot.commands.context import Context
from bot.telegram.chores import LAST_TRAINING
from bot.telegram.inbox import Inbox
from engines import registry

DEAF = 90  # seconds without a successful poll; one takes 25 at most


def application(context: Context, inbox: Inbox, silence: Callable[[], float]) -> web.Application:
    redis: Any = context.redis

    def verdict(fault: str) -> web.Response:
        return web.Response(status=503 if fault else 200, text=f"{fault or 'ok'}\n")

    def deafness() -> str:
        return "no updates are being received" if silence() > DEAF else ""

    async def healthy(_: web.Request) -> web.Response:
        return verdict(deafness())

    async def ready(_: web.Request) -> web.Response:
        try:
            await asyncio.wait_for(redis.ping(), 1)
        except TimeoutError:
            return verdict("Redis does not answer")
        return verdict(
            deafness()
            if len(context.models.live) == len(registry.ENGINES)
            else "models are loading"
        )

    async def measure(_: web.Request) -> web.Response:
        metrics.LIVE.clear()
        for name, engine in list(context.models.live.items()):
            metrics.LIVE.labels(name, engine.version).set(1)
        try:
            async with asyncio.timeout(1):
                metrics.BACKLOG.set(await inbox.size())
                for labels, moment in (await redis.hgetall(LAST_TRAINING)).items():
                    metrics.LAST_TRAINING.labels(*labels.split()).set(float(moment))
        except TimeoutError:
            metrics.ERRORS.labels("redis").inc()
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes(
        [web.get("/healthz", healthy), web.get("/readyz", ready), web.get("/metrics", measure)]
    )
    return app
