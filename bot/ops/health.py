"""Health, readiness and Prometheus metrics over HTTP."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bot.ops import metrics
from engines import registry
from engines.protocol import Engine

DEAF = 90  # seconds without a successful poll; one takes 25 at most


def application(
    ping: Callable[[], Awaitable[Any]],
    live: Mapping[str, Engine],
    backlog: Callable[[], Awaitable[int]],
    last_training: Callable[[], Awaitable[Mapping[str, str]]],
    silence: Callable[[], float],
) -> web.Application:
    def verdict(fault: str) -> web.Response:
        return web.Response(status=503 if fault else 200, text=f"{fault or 'ok'}\n")

    def deafness() -> str:
        return "no updates are being received" if silence() > DEAF else ""

    async def healthy(_: web.Request) -> web.Response:
        return verdict(deafness())

    async def ready(_: web.Request) -> web.Response:
        try:
            await asyncio.wait_for(ping(), 1)
        except TimeoutError:
            return verdict("Redis does not answer")
        return verdict(deafness() if len(live) == len(registry.ENGINES) else "models are loading")

    async def measure(_: web.Request) -> web.Response:
        metrics.LIVE.clear()
        for name, engine in list(live.items()):
            metrics.LIVE.labels(name, engine.version).set(1)
        try:
            async with asyncio.timeout(1):
                metrics.BACKLOG.set(await backlog())
                for labels, moment in (await last_training()).items():
                    metrics.LAST_TRAINING.labels(*labels.split()).set(float(moment))
        except TimeoutError:
            metrics.ERRORS.labels("redis").inc()
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes(
        [web.get("/healthz", healthy), web.get("/readyz", ready), web.get("/metrics", measure)]
    )
    return app
