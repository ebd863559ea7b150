"""`nightquill models`."""

import sys

import typer

from bot import settings
from bot.cli.common import AsJson, EngineName, check_version, emit
from bot.training import corpora
from checkpoints.format import Damaged
from engines import registry

models = typer.Typer(help="List the versions of each model, or choose the live one.")


@models.callback(invoke_without_command=True)
def listing(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    store = settings.load().store()
    for engine in registry.ENGINES:
        try:
            live = store.pointer(engine).version
        except Damaged as error:  # the list is what the operator needs to mend it
            live = ""
            print(error, file=sys.stderr)
        for version, facts in store.versions(engine).items():
            kept: dict[str, object] = {
                key: facts[key]
                for key in ("promoted", "reason", "before", "after", "parent")
                if key in facts
            }
            bits = ", ".join(
                f"{kind} text {value:.3f}" for kind, value in facts.get("after", {}).items()
            )
            standing = (
                "live" if version == live else "" if facts.get("promoted", True) else "rejected"
            )
            words = f"{engine:6} {version:16} {standing:9} bits per character: {bits}"
            emit(
                {"engine": engine, "version": version, "live": version == live, **kept},
                words,
                as_json,
            )


@models.command()
def promote(engine: EngineName, version: str) -> None:
    """Make a version live, whatever the gate said."""
    store = settings.load().store()
    check_version(store, engine, version)
    store.promote(engine, version)
    print(f"{engine} {version} is live.")


@models.command()
def rollback(engine: EngineName) -> None:
    """Go back to the live version's predecessor."""
    chosen = settings.load()
    print(corpora.roll_back(chosen, chosen.store(), engine))
