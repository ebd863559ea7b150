"""Answers for chats that the bot has not joined: inline mode and guest mode."""

from dataclasses import replace

from telegram import InlineQueryResultArticle, InputTextMessageContent, LinkPreviewOptions

from bot.i18n.translations import render
from bot.messages import Answer
from bot.platforms.telegram import layout


def result(answer: Answer, language: str, number: int = 0) -> InlineQueryResultArticle:
    """A result is one message, so a longer answer ends with the last sentence that fits."""
    part = layout.parts(answer, language)[0]
    content = InputTextMessageContent(
        part.text, entities=part.entities, link_preview_options=LinkPreviewOptions(is_disabled=True)
    )
    text = " ".join(render(answer.text, language).split())
    title = render(answer.title, language) or f"{text[:50]}…"
    return InlineQueryResultArticle(str(number), title, content, description=text[:150])


def results(answers: list[Answer], language: str) -> list[InlineQueryResultArticle]:
    return [result(replace(answer, notes=()), language, n) for n, answer in enumerate(answers)]
