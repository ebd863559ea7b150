"""The one path of every request, from any platform: safety, then the command, then its answer."""

import asyncio
from dataclasses import replace

from bot import commands
from bot.commands.context import EngineContext
from bot.commands.creative import is_blocked
from bot.messages import Answer, Message
from checkpoints.format import Damaged
from engines import registry
from engines.protocol import LazyText, UserError
from engines.understanding import safety

_TEACHING = ("teach", "unteach")
SUGGESTIONS = 2  # from each engine, in inline mode


async def screen(message: Message) -> Answer | None:
    """Return the fixed answer to a message that tells of danger."""
    if message.command in _TEACHING and (message.operator or message.admin):
        return None  # a club's pairs may well be about what to do in an emergency
    talk = not message.command or registry.owner(message.command) == registry.listener()
    caring = await asyncio.to_thread(safety.screen, message.text, in_fiction=not talk)
    return Answer(caring.text, details=caring.details) if caring else None


async def respond(context: EngineContext, message: Message) -> Answer:
    return await screen(message) or await _run(context, message)


async def suggest(context: EngineContext, message: Message) -> list[Answer]:
    """Return several answers to an inline query, the best first."""
    if caring := await screen(message):
        return [caring]
    # Chat 0 is nobody's chat with this user, so no prime text from a private one can show.
    asked = [
        replace(message, chat=0, command=spec.command, seed=message.seed + 10 * n)
        for spec in registry.ENGINES.values()
        if spec.inline
        for n in range(SUGGESTIONS)
    ]
    answers = await asyncio.gather(*(_run(context, request) for request in asked))
    # An answer with notes could not use all of the query, so it goes after those that could.
    return sorted((a for a in answers if not a.failed), key=lambda answer: len(answer.notes))


async def _run(context: EngineContext, message: Message) -> Answer:
    try:
        if not message.operator and is_blocked(context, message.text):
            return Answer(LazyText("That holds a word that is blocked here."), failed=True)
        return await commands.run(context, message)
    except UserError as error:
        return Answer(error, failed=True)
    except Damaged as error:
        return Answer(str(error), failed=True)
