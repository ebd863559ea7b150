"""Passes a message to its engine, with what is remembered of the user."""

import asyncio
import re
from dataclasses import replace
from functools import cache

from bot.commands.context import Context
from bot.messages import Answer, Message
from engines import registry
from engines.care import care
from engines.protocol import Refusal, Request
from engines.script import HAN, plain

TRIES = 4  # at a reply that holds no blocked word
VOTES = [("👍", "/like"), ("👎", "/dislike")]


@cache
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    """Match a word of a spaced script only whole, and a Chinese one anywhere."""
    options = "|".join(re.escape(plain(word)) for word in words) or "(?!)"
    return re.compile(
        rf"(?:(?<![^\W{HAN}])|(?=[{HAN}]))(?:{options})(?:(?![^\W{HAN}])|(?<=[{HAN}]))"
    )


def is_blocked(context: Context, text: str) -> bool:
    words = context.settings.blocked_words
    return bool(words and _pattern(words).search(plain(text)))


async def create(context: Context, message: Message) -> Answer:
    name = registry.owner(message.command) or registry.listener()
    spec, engine = registry.ENGINES[name], await context.engine(name)
    if not spec.listens and (caring := care(message.text, in_fiction=True)):
        return Answer(caring)
    known = await context.memory.recall(message.chat, message.user)
    request = Request(
        message.command or spec.command,
        message.text,
        message.seed,
        prime=known.primes.get(name, ""),
        taught=await context.lessons.answer(message.chat, message.text) if spec.listens else "",
        language=message.language,
        effort=context.models.effort(),
        settings=known.settings,
        state=known.states.get(name, {}) if message.state is None else message.state,
    )
    for attempt in range(TRIES):
        reply = await asyncio.wrap_future(
            engine.submit(replace(request, seed=message.seed + attempt))
        )
        if reply.handoff:
            command, text = reply.handoff
            return await create(context, replace(message, command=command, text=text))
        if not is_blocked(context, f"{reply.title} {reply.text}"):
            break
    else:
        raise Refusal("I could not answer that without a word that is blocked here.")
    buttons = [list(row) for row in reply.offers if row]
    if buttons:
        buttons.append(list(VOTES))
    return Answer(
        reply.text,
        reply.title,
        reply.notes,
        buttons,
        reply.picture,
        name,
        engine.version,
        reply.state,
    )
