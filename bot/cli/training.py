"""`nightquill train`, `evaluate` and `corpora`: the only commands that import the trainers."""

import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from bot import settings
from bot.cli.common import AsJson, EngineName, check_version, emit
from bot.training import corpora as files
from bot.training import worker
from engines.protocol import UserError

corpora = typer.Typer(help="List, add and remove your own training text.")
NAMED = 20  # items for each reason, unless all are asked for


@corpora.command("add")
def add(
    engine: EngineName,
    path: Annotated[Path, typer.Argument(help="A file, or a folder of them.")],
    everything: Annotated[
        bool, typer.Option("--all", help="Name all that is skipped or left out, however much.")
    ] = False,
) -> None:
    """Check a corpus and store it for the next training."""
    from trainers import dataset
    from trainers.data.folders import contents_of
    from trainers.data.manifest import CorporaAtHand

    chosen, contents = settings.load(), contents_of(path)
    at_hand = CorporaAtHand(worker.cache(chosen).cache, chosen.corpus_mirror)
    recipe = dataset.recipe_for(engine, at_hand)
    most, held_out = None if everything else NAMED, cache(lambda: recipe.base().held_out)
    notes, refusals = [], []
    for name, content in contents.items():
        try:
            items, note = dataset.read_file(recipe, name, content, most)
        except UserError as error:
            refusals.append(str(error))
            continue
        notes += [note, *dataset.first_items(recipe, items)]
        notes += dataset.cleared(recipe, items, held_out(), most)[1]
    if refusals:
        raise UserError("\n".join([*refusals, "Nothing was stored."]))
    for name, content in contents.items():
        files.add(chosen, chosen.store(), engine, name, content)
    if at_hand.missing:
        notes.append("The public corpora are not here yet, so training may leave out more.")
    print(*notes, f"Stored, for every later training of {engine}.", sep="\n")


@corpora.command("remove")
def remove(engine: EngineName, name: str) -> None:
    """Remove a corpus. The next model will have no trace of it."""
    chosen = settings.load()
    files.remove(chosen, chosen.store(), engine, name)


@corpora.callback(invoke_without_command=True)
def listing(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        chosen = settings.load()
        for engine, name in files.listing(chosen, chosen.store()):
            print(engine, name)


def train(
    engine: EngineName,
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, help="The budget. Default: NIGHTQUILL_RETRAIN_MINUTES."),
    ] = None,
    corpus: Annotated[
        Path | None, typer.Option(help="A file or folder to add to your corpora first.")
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Do not start from the live weights.")
    ] = False,
    recipe: Annotated[
        str | None, typer.Option(help="Train this design from scratch: starter or textbook.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train a model here. It goes live if it passes the gate."""
    if not worker.can_train():
        raise UserError(worker.NEEDS_TRAIN)
    chosen = settings.load()
    with redirect_stdout(sys.stderr):
        if corpus:
            add(engine, corpus)
        from bot.training import reports
        from trainers import quiet_import

        with quiet_import():
            from trainers import job

        files.collect(chosen, chosen.store(), engine)
        config = recipe or ("starter" if from_scratch else None)
        order = job.Job(
            engine,
            minutes or chosen.retrain_minutes,
            worker.training_folder(chosen, engine),
            config,
        )
        report = job.run(order, chosen.store(), worker.cache(chosen))
    emit(report, reports.summary(report), as_json)


def evaluate(
    engine: EngineName,
    file: Annotated[
        Path | None, typer.Argument(help="Your own text. Default: the test split.")
    ] = None,
    version: Annotated[str | None, typer.Option(help="Default: the live one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the served model."""
    from trainers.data.folders import contents_of
    from trainers.dataset import read_file, recipe_for
    from trainers.evaluation import score

    chosen = settings.load()
    if version:
        check_version(chosen.store(), engine, version)
    checkpoint = chosen.store().load(engine, version)
    recipe = recipe_for(engine, worker.cache(chosen))
    items, contents = ([], contents_of(file)) if file else (recipe.base().test, {})
    for name, content in contents.items():
        found, note = read_file(recipe, name, content)
        items += found
        print(note, file=sys.stderr)
    served = recipe.serve(checkpoint)
    figures = {"engine": engine, "version": checkpoint.version}
    figures |= score(recipe, checkpoint, served, items).figures() | recipe.figures(served, items)
    emit(figures, "\n".join(f"{name}: {value}" for name, value in figures.items()), as_json)
