"""How the poem model is trained: to write freely, from a title, and around given words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from random import Random
from types import MappingProxyType

import numpy as np

from engines.poem import hints
from engines.poem.check import check
from engines.poem.metre import FORMS, form_of, punctuated, word_starts
from engines.poem.request import han_runs
from engines.poem.rhymes import level_groups, standard
from engines.protocol import Reply
from engines.runtime.vocabulary import END, Vocabulary
from trainers.data.batches import Batch, Example, bucketed
from trainers.data.reading import Reading
from trainers.data.split import Split
from trainers.model.config import ModelConfig
from trainers.poem import corpus as poems
from trainers.poem import statistics, user_corpus
from trainers.poem.corpus import Poem
from trainers.recipe import Corpus, Recipe, Tables

CHARACTERS = 6000
UNSTEERED = 0.35  # of the examples
_CONFIG = ModelConfig(hints.GROUPS)


class PoemRecipe(Recipe[Poem]):
    configs = MappingProxyType({"starter": _CONFIG, "textbook": _CONFIG.textbook(layers=2)})
    plural = "poems"
    reader = user_corpus
    probes = ("七绝 秋", "五律 月", "五绝 藏头 山高水长", "七律")
    base_share = 0.75

    def base(self) -> Split[Poem]:
        return poems.tang(self.cache)

    def general(self) -> list[Poem]:
        return poems.pretraining(self.pretraining_cache)

    def read(self, text: str) -> Reading[Poem]:
        return user_corpus.read(text)

    def cleared(self, items: list[Poem], held_out: list[Poem]) -> list[Poem]:
        return poems.cleared(items, held_out)

    def key(self, item: Poem) -> str:
        return item.key

    def characters(self, item: Poem) -> int:
        return len(punctuated(item.lines))

    def build_vocabulary(self, corpus: Corpus[Poem]) -> tuple[Vocabulary, Tables]:
        counts = Counter("".join("".join(poem.lines) for poem in corpus.general))
        for poem in corpus.base.training * 4:
            counts.update("".join(poem.lines))
        added = sorted({c for poem in corpus.own.training for line in poem.lines for c in line})
        characters = [character for character, _ in counts.most_common(CHARACTERS)] + added
        plain = [replace(p, lines=tuple(map(standard, p.lines))) for p in corpus.training]
        spelled = Counter("".join("".join(poem.lines) for poem in plain))
        known = list(dict.fromkeys(map(standard, characters)))
        tones, rhymes = statistics.usual_readings(((p, check(p.lines)) for p in plain), known)
        lines = poems.every_line(self.cache) if corpus.base.training else set()
        lines.update(*map(poems.plain_lines, corpus.training))
        return Vocabulary.of(["，", "。", *characters], hints.MARKS), {
            "tones": tones,
            "rhymes": rhymes,
            "counts": {character: spelled[character] for character in known},
            "words": statistics.words(plain),
            "partners": statistics.partners(plain),
            "lines": lines,
        }

    def encoder(
        self, vocabulary: Vocabulary, tables: Tables
    ) -> Callable[[Poem, Random | None], Example]:
        return partial(_encode, vocabulary)

    def batches(self, examples: Iterable[Example], tokens: int) -> Iterator[Batch]:
        return bucketed(examples, tuple(sorted(map(hints.steps, FORMS))), (), tokens)

    def is_sound(self, reply: Reply) -> bool:
        return check(han_runs(reply.details["traditional"])).regular


def _encode(vocabulary: Vocabulary, poem: Poem, random: Random | None) -> Example:
    form = form_of(poem.lines)
    assert form
    targets = np.array([*map(vocabulary.token, punctuated(poem.lines)), END], np.int32)
    steering, rhyme = hints.PoemSteering(poem.style), None
    if random and random.random() > UNSTEERED:
        steering, rhyme = _steering(poem, random)
    rows = hints.frame(vocabulary, form, steering)
    for step, row in enumerate(rows):
        hints.look_back(row, targets, step, form.width)
    rows[:, hints.RHYME] = hints.rhyme_hint(vocabulary, rhyme)
    if rhyme:
        return Example(rows, targets)
    for n, line in enumerate(poem.lines):
        # Unsteered, the rhyme is what the latest rhyming line has shown of it.
        if (n == 0 or n % 2) and (groups := level_groups(line[-1])):
            rhyme = rhyme if rhyme in groups else groups[0]
            rows[(n + 1) * (form.width + 1) :, hints.RHYME] = hints.rhyme_hint(vocabulary, rhyme)
    return Example(rows, targets)


def _steering(poem: Poem, random: Random) -> tuple[hints.PoemSteering, str | None]:
    """Make up a request that this poem would answer, and the rhyme if that is part of it."""
    verdict, width = check(poem.lines), len(poem.lines[0])
    places: list[tuple[int, int, int]] = []  # line, column, length
    keywords = ""
    if random.random() < 0.12:
        places = [(n, 0, 1) for n in range(random.randint(2, len(poem.lines)))]
    else:
        for n in random.sample(range(len(poem.lines)), random.choice((0, 1, 1, 2))):
            column = random.choice(word_starts(width))
            length = random.choice((1, 2, 2))
            places.append((n, column + (length == 1 and random.random() < 0.5), length))
        keywords = "".join(poem.lines[n][column : column + k] for n, column, k in places)
    given = sorted(
        (n * (width + 1) + column, poem.lines[n][column])
        for n, first, length in places
        for column in range(first, first + length)
    )
    start = random.randint(0, max(0, len(poem.title) - hints.THEME))
    title = poem.title[start : start + hints.THEME] if random.random() < 0.8 else ""
    steering = hints.PoemSteering(poem.style, verdict.regular, title, keywords, tuple(given))
    return steering, verdict.group if verdict.regular and random.random() < 0.4 else None
