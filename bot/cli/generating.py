"""`nightquill generate`."""

import io
import secrets
import sys
from collections import deque
from concurrent.futures import Future
from typing import Annotated

import typer

from bot import settings
from bot.cli.common import AsJson, EngineName, emit
from engines import registry
from engines.protocol import Refusal, Reply, Request

AT_ONCE = 16


def generate(
    engine: EngineName,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TEXT]", help="What would follow the command in Telegram. - reads one a line."
        ),
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="Answers to each text.")] = 1,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Of the first answer; each next one adds 1.")
    ] = None,
    setting: Annotated[
        list[str] | None, typer.Option(help="As in /settings, such as creativity=low.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a tale, a poem or a reply. Needs no Redis."""
    from bot.models import Models

    models, command = Models(settings.load().store()), registry.ENGINES[engine].command
    chosen = dict(registry.setting(*pair.partition("=")[::2]) for pair in setting or ())
    text, seed = " ".join(words or ()), secrets.randbits(31) if seed is None else seed
    texts = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace") if text == "-" else [text]
    waiting: deque[tuple[Request, Future[Reply]]] = deque()
    refused = False

    def show() -> None:
        nonlocal refused
        request, future = waiting.popleft()
        record = {"version": models.get(engine).version, "seed": request.seed}
        try:
            if "\ufffd" in request.text:
                raise Refusal(f"“{request.text[:40]}” is not UTF-8. Save the input as UTF-8.")
            reply = future.result()
            if reply.handoff:
                other = models.get(registry.owner(reply.handoff[0]) or engine)
                reply = other.submit(
                    Request(*reply.handoff, request.seed, settings=chosen)
                ).result()
        except Refusal as refusal:
            if text != "-":
                raise
            # The other lines are still answered, and keep their places.
            refused = True
            print(refusal, file=sys.stderr)
            return emit({"text": "", "error": str(refusal), **record}, "", as_json)
        notes = [str(note) for note in reply.notes]
        shown = "\n".join(filter(None, (reply.title, reply.text, *notes)))
        if "\n" in shown and (count > 1 or text == "-"):
            shown += "\n"
        emit({"text": reply.text, **record, **reply.details, "notes": notes}, shown, as_json)

    for line in texts:
        for _ in range(count):
            request = Request(command, line.strip(), seed, settings=chosen)
            waiting.append((request, models.get(engine).submit(request)))
            seed += 1
            while len(waiting) > (0 if text == "-" and sys.stdin.isatty() else AT_ONCE):
                show()
    while waiting:
        show()
    if refused:
        raise typer.Exit(1)
