"""`nightquill console`: the bot's commands in a terminal."""

import asyncio
import os
import secrets
import sys
from contextlib import AsyncExitStack, suppress

from rich.console import Console

from bot import pipeline
from bot.commands.context import Context, opened
from bot.i18n.translations import language_of, render
from bot.messages import Answer, Message, split_command
from bot.settings import Settings

USER = 0  # no Telegram user or chat has this id


def converse(settings: Settings, redis_url: str) -> None:
    terminal = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    language, prompt = language_of(os.environ.get("LANG")), "> " * sys.stdin.isatty()
    if prompt:
        import readline  # noqa: F401 (it gives `input` line editing)

        terminal.print(
            "Try /poem 秋, /story a clever fox, or just say hello. /help lists more; Ctrl-D leaves."
        )
    with asyncio.Runner() as runner, suppress(EOFError, KeyboardInterrupt):
        stack = AsyncExitStack()
        context = runner.run(stack.enter_async_context(opened(settings, redis_url)))
        try:
            while (line := input(prompt).strip()) not in ("/quit", "/exit"):
                if line:
                    _show(
                        terminal, runner.run(_answer(context, line, language)), settings, language
                    )
        finally:
            runner.run(stack.aclose())


async def _answer(context: Context, line: str, language: str) -> Answer:
    command, _, text = split_command(line)
    await asyncio.to_thread(context.models.refresh)
    message = Message(USER, USER, command, text, secrets.randbits(31), language, operator=True)
    answer = await pipeline.respond(context, message)
    if answer.state is not None:
        writes = context.redis.pipeline()
        context.conversations.remember(writes, USER, USER, answer.engine, answer.state)
        await writes.execute()
    return answer


def _show(terminal: Console, answer: Answer, settings: Settings, language: str) -> None:
    for words, style in (
        (answer.title, "bold"),
        (answer.text, ""),
        *((n, "italic") for n in answer.notes),
    ):
        if words:
            terminal.print(render(words, language), style=style)
    if answer.menu:
        terminal.print(
            "\n".join(", ".join(line for _, line in row) for row in answer.buttons), style="dim"
        )
    if answer.picture:
        file = settings.home / "card.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(answer.picture)
        terminal.print(str(file))
    terminal.print()
