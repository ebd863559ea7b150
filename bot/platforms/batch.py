"""Lines of text in, answers out in the same order: what `nightquill generate` runs."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator

from bot import pipeline
from bot.commands.context import EngineContext
from bot.messages import Answer, Message, split_command
from engines import registry

AT_ONCE = 16


def answers(
    context: EngineContext, engine: str, lines: Iterable[str], seed: int, ahead: int
) -> Iterator[Answer]:
    """Answer each line with the next seed, working on up to `ahead` later ones meanwhile."""
    with asyncio.Runner() as runner:
        loop, waiting = runner.get_loop(), deque[asyncio.Task[Answer]]()
        for number, line in enumerate(lines, seed):
            waiting.append(loop.create_task(_answer(context, engine, line.strip(), number)))
            while len(waiting) > ahead:
                yield loop.run_until_complete(waiting.popleft())
        while waiting:
            yield loop.run_until_complete(waiting.popleft())


async def _answer(context: EngineContext, engine: str, line: str, seed: int) -> Answer:
    if "\ufffd" in line:
        return Answer(f"“{line[:40]}” is not UTF-8. Save the input as UTF-8.", failed=True)
    spec, (command, _, text) = registry.ENGINES[engine], split_command(line)
    if command and command not in spec.commands:
        known = ", ".join(f"/{name}" for name in spec.commands)
        return Answer(f"/{command} is not a command of {engine}, which has {known}.", failed=True)
    return await pipeline.respond(context, Message(0, 0, command or spec.command, text, seed))
