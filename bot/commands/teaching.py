"""`/teach` and `/unteach`."""

import asyncio
import json
import re

from bot.commands.context import Context
from bot.messages import Answer, Message
from bot.training.corpora import TAUGHT
from engines import registry
from engines.protocol import LazyText, UserError

MOST = 20_000  # pairs, for the operators
MOST_IN_GROUP = 500


def _scope(message: Message) -> int | None:
    if message.operator:
        return None
    if not message.group:
        raise UserError("Only the bot's operators and a group's admins can teach me.")
    return message.chat


async def _export(context: Context) -> None:
    lines = "".join(
        json.dumps(pair, ensure_ascii=False) + "\n"
        for pair in await context.taught_pairs.pairs(None)
    )
    store, engine = context.store, registry.listener()
    if lines:
        await asyncio.to_thread(store.add_corpus, engine, TAUGHT, lines.encode())
    else:
        await asyncio.to_thread(store.remove_corpus, engine, TAUGHT)


async def teach(context: Context, message: Message) -> Answer:
    scope, parts = _scope(message), [part.strip() for part in re.split("[|｜]", message.text)]
    if len(parts) != 2 or not all(parts):
        raise UserError("Write it with one bar, as in /teach When do you open? | At nine.")
    limit = MOST if scope is None else MOST_IN_GROUP
    if await context.taught_pairs.count(scope) >= limit:
        raise UserError("I can hold {limit} pairs here. Remove one with /unteach.", limit=limit)
    await context.taught_pairs.teach(scope, *parts)
    if scope is not None:
        return Answer(LazyText("Learned, for this group."))
    await _export(context)
    return Answer(LazyText("Learned, for every chat. It also joins the next training."))


async def unteach(context: Context, message: Message) -> Answer:
    scope = _scope(message)
    if not await context.taught_pairs.unteach(scope, message.text):
        latest = [question[:80] for question, _ in (await context.taught_pairs.pairs(scope))[-10:]]
        return Answer(
            LazyText("Give the question as it was taught, as in /unteach When do you open?"),
            notes=tuple(latest),
        )
    if scope is None:
        await _export(context)
    return Answer(LazyText("I have forgotten that pair."))
