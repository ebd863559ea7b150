"""Collects the text for one training job, and the vocabulary and tables that go with it."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from checkpoints.format import Checkpoint
from engines import registry
from engines.protocol import UserError
from engines.runtime.fingerprints import ADDED, fingerprints
from engines.runtime.vocabulary import Vocabulary
from trainers.data.manifest import CorpusCache, Missing
from trainers.data.reading import decoded
from trainers.data.split import Item, Split, split
from trainers.recipe import Corpus, Recipe, Tables

FEW = 30  # with fewer items than this, none is held out: they are there to be learned


def recipe_for(engine: str, cache: CorpusCache) -> Recipe[Any]:
    recipe: Recipe[Any] = pkgutil.resolve_name(registry.spec(engine).recipe)(cache)
    return recipe


def read_file(recipe: Recipe[Item], name: str, content: bytes) -> tuple[list[Item], str]:
    """Return a file's items, and a line that says what was read and what was skipped."""
    reading = recipe.read(decoded(name, content))
    if not reading.items:
        raise UserError(f"{name} has no {recipe.plural} that I can read.{reading.skips()}")
    noun = recipe.plural if reading.items[1:] else recipe.plural.removesuffix("s")
    characters = sum(map(recipe.characters, reading.items))
    return (
        reading.items,
        f"{name}: read {len(reading.items):,} {noun}, {characters:,} characters.{reading.skips()}",
    )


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
        kept = recipe.cleared(items, base.held_out)
        if left_out := len(items) - len(kept):
            note += f" Left out {left_out} as unfit, or as held-out text."
        notes.append(note)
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
