"""Passes a message to its engine, with what is remembered of the user."""

import re
from dataclasses import replace
from functools import cache

from bot.commands.context import EngineContext
from bot.messages import Answer, Message
from engines import registry
from engines.protocol import Request, UserError, complete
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


def is_blocked(context: EngineContext, text: str) -> bool:
    words = context.settings.blocked_words
    return bool(words and _pattern(words).search(plain(text)))


async def create(context: EngineContext, message: Message, in_plain_words: bool = False) -> Answer:
    name = registry.owner(message.command) or registry.listener()
    spec, engine = registry.ENGINES[name], await context.engine(name)
    known = await context.recall(message)
    request = Request(
        message.command or spec.command,
        message.text,
        message.seed,
        prime=known.primes.get(name, ""),
        taught=await context.taught(message) if spec.listens else None,
        withdrawn=await context.withdrawn() if spec.listens else (),
        in_plain_words=in_plain_words,
        language=message.language,
        effort=context.effort(),
        settings=known.settings,
        state=known.states.get(name, {}) if message.state is None else message.state,
    )
    for attempt in range(TRIES):
        reply = await complete(engine, replace(request, seed=message.seed + attempt))
        if reply.intent:
            routed = replace(message, command=registry.route(reply.intent), state=None)
            return await create(context, routed, in_plain_words=True)
        if not is_blocked(context, f"{reply.title} {reply.text}"):
            break
    else:
        raise UserError("I could not answer that without a word that is blocked here.")
    buttons = [list(row) for row in reply.offers if row]
    if buttons:
        buttons.append(list(VOTES))
    return Answer(
        reply.text,
        reply.title,
        reply.notes,
        buttons,
        reply.picture,
        reply.details,
        engine=name,
        version=engine.version,
        state=reply.state,
    )
