"""`/teach` and `/unteach`."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.commands.context import Context
from bot.messages import Answer, Message
from bot.state import keys
from bot.training import corpora
from engines.protocol import LazyText, UserError

MOST = 20_000  # pairs, for the operators
MOST_IN_GROUP = 500


def _scope(message: Message) -> int | None:
    if message.operator:
        return None
    if not message.group:
        raise UserError("Only the bot's operators and a group's admins can teach me.")
    return message.chat


async def _lines(context: Context) -> list[bytes]:
    pairs = await context.taught_pairs.pairs(None)
    return [f"{json.dumps(pair, ensure_ascii=False)}\n".encode() for pair in pairs]


@asynccontextmanager
async def _exported(context: Context) -> AsyncIterator[None]:
    """Change the operators' pairs, and then write them out as a corpus."""
    async with context.redis.lock(keys.key("exporting"), timeout=60, raise_on_release_error=False):
        before = await _lines(context)
        yield
        if (after := await _lines(context)) != before:
            await asyncio.to_thread(corpora.export_taught, context.store, before, after)


async def teach(context: Context, message: Message) -> Answer:
    scope, parts = _scope(message), [part.strip() for part in re.split("[|｜]", message.text)]
    if len(parts) != 2 or not all(parts):
        raise UserError("Write it with one bar, as in /teach When do you open? | At nine.")
    limit = MOST if scope is None else MOST_IN_GROUP
    if await context.taught_pairs.count(scope) >= limit:
        raise UserError("I can hold {limit} pairs here. Remove one with /unteach.", limit=limit)
    if scope is not None:
        await context.taught_pairs.teach(scope, *parts)
        return Answer(LazyText("Learned, for this group."))
    async with _exported(context):
        await context.taught_pairs.teach(None, *parts)
    return Answer(LazyText("Learned, for every chat. It also joins the next training."))


async def unteach(context: Context, message: Message) -> Answer:
    pairs, here = context.taught_pairs, message.chat if message.group else _scope(message)
    removed = message.group and await pairs.unteach(here, message.text)
    if message.operator and not removed:
        async with _exported(context):
            removed = await pairs.unteach(None, message.text)
    if removed:
        return Answer(LazyText("I have forgotten that pair."))
    return Answer(
        LazyText("Give the question as it was taught, as in /unteach When do you open?"),
        notes=tuple(question[:80] for question, _ in (await pairs.pairs(here))[-10:]),
    )
