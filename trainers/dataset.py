"""Collects the text for one training job, and the vocabulary and tables that go with it."""

import pkgutil
import re
from collections.abc import Mapping
from typing import Any

from checkpoints.format import Checkpoint
from engines import registry
from engines.protocol import UserError
from engines.runtime.fingerprints import ADDED, fingerprints
from engines.runtime.vocabulary import Vocabulary
from trainers.data import formats, preview
from trainers.data.manifest import CorpusCache, Missing
from trainers.data.reading import Reading, Unreadable, check_size
from trainers.data.records import Records
from trainers.data.split import Item, Split, split
from trainers.data.tables import Table
from trainers.recipe import Corpus, Recipe, Tables

FEW = 30  # with fewer items than this, none is held out: they are there to be learned
SHOWN = 3  # items, where a few will do


def recipe_for(engine: str, cache: CorpusCache) -> Recipe[Any]:
    recipe: Recipe[Any] = pkgutil.resolve_name(registry.spec(engine).recipe)(cache)
    return recipe


def read_file(
    recipe: Recipe[Item], name: str, content: bytes, most: int | None = 10
) -> tuple[list[Item], str]:
    """Return a file's items, and say what was read and, up to `most` lines, what was skipped."""
    check_size(name, len(content))
    try:
        parts = formats.opened(name, content, structured=recipe.reader is not None)
    except Unreadable as error:
        raise UserError(f"{name} {error}") from error
    items, notes = [], []
    for part in parts:
        label = f"{name} (sheet {part.sheet})" if isinstance(part, Table) and part.sheet else name
        try:
            reading = _read_part(recipe, part)
        except UserError as error:
            # Beside a sheet of data, a workbook may have one of notes.
            notes.append(f"{label}{' ' if isinstance(error, Unreadable) else ': '}{error}")
            continue
        noun = recipe.plural if reading.items[1:] else recipe.plural.removesuffix("s")
        characters = sum(map(recipe.characters, reading.items))
        notes.append(
            f"{label}: read {len(reading.items):,} {noun}, {characters:,} characters."
            f"{reading.skips(part.unit, most)}"
        )
        items += reading.items
    if not items:
        raise UserError("\n".join(notes))
    return items, "\n".join(notes)


def _read_part(recipe: Recipe[Item], part: formats.Text | Table | Records) -> Reading[Item]:
    lines = 0
    if isinstance(part, formats.Text):
        reading = recipe.read(part.text)
        lines = sum(1 for _ in re.finditer(r"\S.*", part.text))
    else:
        assert recipe.reader
        reader = recipe.reader
        reading = reader.read_table(part) if isinstance(part, Table) else reader.read_records(part)
    if not reading.items:
        raise Unreadable(f"has no {recipe.plural} that I can read.{reading.skips(part.unit)}")
    # In a file of some other kind, a few lines may happen to parse.
    if reading.misfits > max(len(reading.items) + reading.unsuited, lines / 2):
        raise Unreadable(
            f"is mostly not {recipe.plural}, so none of it was read.{reading.skips(part.unit)}"
        )
    return reading


def first_items(recipe: Recipe[Item], items: list[Item]) -> list[str]:
    shown = [*map(recipe.show, items[:SHOWN])]
    return preview.listed("It begins:", shown, len(shown))


def cleared(
    recipe: Recipe[Item], items: list[Item], held_out: list[Item], most: int | None
) -> tuple[list[Item], list[str]]:
    """Return the items that training takes, and name the others: `most` for each reason."""
    kept = recipe.cleared(items, held_out)
    lost = list(preview.changes(items, kept, recipe.key))
    suspects = [item for item, _ in lost]
    fit = recipe.cleared(suspects, [])
    unfit = {id(item) for item, _ in preview.changes(suspects, fit, recipe.key)}
    groups: dict[str, list[Item]] = {}
    for item, rest in lost:
        part = "part of " if rest else ""
        why = "unfit to repeat" if id(item) in unfit else "too like the text that tests the model"
        groups.setdefault(f"Training leaves out {part}these, as {why}:", []).append(item)
    return kept, [
        line
        for heading, group in groups.items()
        for line in preview.listed(heading, [*map(recipe.show, group[:most])], len(group))
    ]


def gather(
    recipe: Recipe[Item], files: Mapping[str, bytes], general: bool
) -> tuple[Corpus[Item], list[str]]:
    base, notes = recipe.base(), []
    base.training = recipe.cleared(base.training, base.held_out)
    corpus, own = Corpus(base), []
    try:
        corpus.general = recipe.cleared(recipe.general(), base.held_out) if general else []
    except Missing:
        notes.append("The pre-training corpora are not at hand, and were left out.")
    for name, content in files.items():
        try:
            items, note = read_file(recipe, name, content)
        except UserError as error:
            notes.append(str(error))
            continue
        kept, left_out = cleared(recipe, items, base.held_out, SHOWN)
        notes += [note, *left_out]
        own += kept
    parts = split(own, recipe.key)
    usable = len(own) >= FEW and parts.held_out and parts.training
    corpus.own = Split(parts.training, parts.held_out) if usable else Split(own, own)
    return corpus, notes


def build_vocabulary(
    recipe: Recipe[Item], corpus: Corpus[Item], start: Checkpoint | None, whole: bool = False
) -> tuple[Vocabulary, Tables]:
    """Build a vocabulary and tables, or grow those of the model that training starts from.

    They grow by the operator's text alone, unless `whole` is set: then the tables are made afresh.
    """
    old = start.tables if start else {}
    vocabulary, found = recipe.build_vocabulary(
        Corpus(Split(), [], corpus.own) if start and not whole else corpus
    )
    if start:
        vocabulary = Vocabulary(**old["vocabulary"]).joined(vocabulary)
    old = {} if whole else old
    tables = dict(old)
    for name, table in found.items():
        if isinstance(table, set):
            tables[name + ADDED if name in old else name] = fingerprints(table)
        else:
            tables[name] = table | old.get(name, {})
    return vocabulary, {**tables, **recipe.index(corpus), "vocabulary": vocabulary.to_json()}
