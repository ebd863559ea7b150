"""Inline mode: tales and poems to post in any chat."""

import asyncio
from dataclasses import replace

from telegram import InlineQueryResultArticle, InputTextMessageContent, LinkPreviewOptions

from bot import commands
from bot.commands.context import Context
from bot.messages import Message
from bot.telegram import layout
from engines import registry

EACH = 2  # results from each engine


async def results(context: Context, message: Message) -> list[InlineQueryResultArticle]:
    # Chat 0 is nobody's chat with this user, so no prime text from a private one can show.
    asked = [
        replace(message, chat=0, command=spec.command, seed=message.seed + 10 * n)
        for spec in registry.ENGINES.values()
        if spec.inline
        for n in range(EACH)
    ]
    answers = await asyncio.gather(*(commands.respond(context, request) for request in asked))
    found = []
    # An answer with notes could not use all of the query, so it goes after those that could.
    for n, answer in enumerate(
        sorted((a for a in answers if a.engine), key=lambda a: len(a.notes))
    ):
        part = layout.parts(replace(answer, notes=()), message.language)[0]
        content = InputTextMessageContent(
            part.text,
            entities=part.entities,
            link_preview_options=LinkPreviewOptions(is_disabled=True),
        )
        text = " ".join(str(answer.text).split())
        found.append(
            InlineQueryResultArticle(
                str(n), str(answer.title) or f"{text[:50]}…", content, description=text[:150]
            )
        )
    return found
