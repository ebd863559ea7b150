"""Inline mode: tales and poems to post in any chat."""

from dataclasses import replace

from telegram import InlineQueryResultArticle, InputTextMessageContent, LinkPreviewOptions

from bot.messages import Answer
from bot.platforms.telegram import layout


def results(answers: list[Answer], language: str) -> list[InlineQueryResultArticle]:
    found = []
    for n, answer in enumerate(answers):
        part = layout.parts(replace(answer, notes=()), language)[0]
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
