"""`nightquill generate`."""

import io
import secrets
import sys
from typing import Annotated

import typer

from bot import settings
from bot.cli.common import AsJson, EngineName, emit
from engines import registry
from engines.protocol import UserError


def generate(
    engine: EngineName,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TEXT]", help="What you would send in Telegram. - reads one a line."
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
    from bot.commands.context import EngineContext
    from bot.platforms import batch

    chosen = dict(registry.setting(*pair.partition("=")[::2]) for pair in setting or ())
    context = EngineContext(settings.load(), chosen)
    text, seed = " ".join(words or ()), secrets.randbits(31) if seed is None else seed
    texts = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace") if text == "-" else [text]
    lines = (line for line in texts for _ in range(count))
    ahead = 0 if text == "-" and sys.stdin.isatty() else batch.AT_ONCE
    failed = False
    for number, answer in enumerate(batch.answers(context, engine, lines, seed, ahead), seed):
        record = {"version": answer.version or context.models.get(engine).version, "seed": number}
        if answer.failed:
            if text != "-":
                raise UserError(str(answer.text))
            # The other lines are still answered, and keep their places.
            failed = True
            print(answer.text, file=sys.stderr)
            emit({"text": "", "error": str(answer.text), **record}, "", as_json)
            continue
        notes = [str(note) for note in answer.notes]
        shown = "\n".join(filter(None, (str(answer.title), str(answer.text), *notes)))
        if "\n" in shown and (count > 1 or text == "-"):
            shown += "\n"
        emit({"text": str(answer.text), **record, **answer.details, "notes": notes}, shown, as_json)
    if failed:
        raise typer.Exit(1)
