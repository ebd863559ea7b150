"""Receives updates by webhook. Telegram hears 200 only once an update is in Redis."""

import asyncio
import hmac
from contextlib import suppress

import telegram
from aiohttp import web

from bot.platforms.telegram.updates import UpdateHandler
from bot.queue.admission import Full

PATIENCE = 20  # seconds to wait for Redis before Telegram is told to try again


def secret(token: str) -> str:
    """Derive the header's secret from the token, so that it is always set and replicas agree."""
    return hmac.new(token.encode(), b"webhook", "sha256").hexdigest()


def application(bot: telegram.Bot, handler: UpdateHandler) -> web.Application:
    expected = secret(bot.token).encode()

    async def receive(request: web.Request) -> web.Response:
        given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(given.encode(errors="replace"), expected):
            return web.Response(status=403)
        try:
            update = telegram.Update.de_json(await request.json(), bot)
        except (ValueError, TypeError, KeyError, AttributeError):
            return web.Response(status=400)
        with suppress(Full, TimeoutError):
            async with asyncio.timeout(PATIENCE):
                await handler.accept(update)
                return web.Response()
        return web.Response(status=503)

    app = web.Application()
    app.router.add_post("/{path:.*}", receive)
    return app
