"""How the story model is trained: on both bigram alignments, with and without steering."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import groupby
from random import Random
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from engines.protocol import Reply
from engines.runtime.engine import OnnxEngine
from engines.runtime.vocabulary import Vocabulary
from engines.story.hints import (
    GROUPS,
    MARKS,
    OWN,
    Reader,
    TaleSteering,
    scene_symbol,
    tale_bigrams,
    word_symbol,
)
from engines.story.phrasing import triples
from engines.story.ranking import ranked_cast
from engines.story.text import RUN, STRIDE, WORD
from trainers.data.batches import Batch, Example, streamed
from trainers.data.reading import Reading
from trainers.data.split import Split
from trainers.model.config import ModelConfig
from trainers.recipe import Corpus, Recipe, ServedCheck, Tables
from trainers.story import corpus as tales
from trainers.story import library, served, user_corpus
from trainers.story.corpus import Tale
from trainers.story.lexicon import survey_words, writable

if TYPE_CHECKING:
    from trainers.model.network import Network

RARE_BIGRAM = 10  # those seen fewer times than this are unknown
WORD_HINTS, RARE_HINT = 4500, 12
WINDOW = 48
PASSAGE = 700  # characters that share a cast
_CONFIG = ModelConfig(GROUPS, units=640)


class StoryRecipe(Recipe[Tale]):
    configs = MappingProxyType({"starter": _CONFIG, "textbook": _CONFIG.textbook(layers=1)})
    plural = "passages"
    probes = ("a clever fox", "Once upon a time", "The old king had three daughters.", "")

    # If set, only the scene hints learn, and each scene's last telling is validation text.
    hints_only = False
    _network: "Network | None" = None

    def base(self) -> Split[Tale]:
        grimm = tales.grimm(self.cache)
        for _, scene in groupby(library.shipped(), lambda telling: telling.scene):
            *tellings, last = scene
            grimm.training += tellings
            grimm.validation += [last] * self.hints_only
        return grimm

    def general(self) -> list[Tale]:
        return tales.fairy_books(self.pretraining_cache)

    def read(self, text: str) -> Reading[Tale]:
        if library.is_scene_file(text):
            return Reading(library.tellings(text))
        return user_corpus.read(text)

    def cleared(self, items: list[Tale], held_out: list[Tale]) -> list[Tale]:
        return tales.cleared(items, held_out)

    def key(self, item: Tale) -> str:
        return item.key

    def characters(self, item: Tale) -> int:
        return len(item.text)

    def build_vocabulary(self, corpus: Corpus[Tale]) -> tuple[Vocabulary, Tables]:
        pairs: Counter[str] = Counter()
        for tale in corpus.training:
            pairs.update(tale_bigrams(tale.text, False) + tale_bigrams(tale.text, True))
        # The tables are for free writing, where the scenes' stand-ins have no place.
        prose = [tale for tale in corpus.training if not tale.scene]
        texts = [tale.text for tale in prose]
        spelled, nouns = survey_words(texts)
        common: Counter[str] = Counter()
        for word, count in spelled.items():
            common[word.lower().split("'")[0]] += count * (2 if word.lower() in nouns else 1)
        vocabulary = Vocabulary.of(
            sorted(pair for pair, count in pairs.items() if count >= RARE_BIGRAM),
            [
                *MARKS,
                *{f"<style {OWN}>" for tale in prose if tale.style == OWN},
                *sorted({scene_symbol(tale.scene) for tale in corpus.training if tale.scene}),
                *(
                    word_symbol(word)
                    for word, n in common.most_common(WORD_HINTS)
                    if n >= RARE_HINT
                ),
            ],
        )
        return vocabulary, {
            "words": writable(corpus, spelled, nouns),
            "nouns": nouns,
            "runs": _runs(prose),
            "triples": {t for text in texts for t in triples(text, nouns)},
        }

    def index(self, corpus: Corpus[Tale]) -> Tables:
        own = corpus.own.training + corpus.own.validation
        return {
            "scenes": library.table(corpus.base.training + own),
            "prose": user_corpus.word_counts(corpus.own.training),
        }

    def network(
        self, config: ModelConfig, vocabulary: Vocabulary, dtype: str = "float32"
    ) -> "Network":
        self._network = super().network(config, vocabulary, dtype)
        return self._network

    def encoder(
        self, vocabulary: Vocabulary, tables: Tables
    ) -> Callable[[Tale, Random | None], Example]:
        # A job asks for this once it has restored the weights, which is when they can be pinned.
        if self.hints_only and self._network:
            from trainers.story.tuning import pin_all_but_scene_hints

            pin_all_but_scene_hints(self._network)
        return partial(_encode, vocabulary, tables["nouns"])

    def batches(self, examples: Iterable[Example], tokens: int) -> Iterator[Batch]:
        return streamed(examples, WINDOW, max(1, tokens // WINDOW))

    def is_sound(self, reply: Reply) -> bool:
        words = reply.text.split()
        return len(reply.text) > 400 and len(set(words)) > len(words) / 4

    def check_served(self, engine: OnnxEngine, corpus: Corpus[Tale]) -> ServedCheck:
        return served.check(engine, corpus)


def _runs(prose: list[Tale]) -> set[str]:
    """Return the runs of words that mark a text as recited.

    A run that an operator's prose repeats is part of its style, as in a log, and may be written.
    """
    runs: set[str] = set()
    own: Counter[str] = Counter()
    for tale in prose:
        words = WORD.findall(tale.text.lower())
        found = [
            " ".join(words[n : n + RUN])
            for n in range(0, len(words) - RUN + 1, 1 if tale.style == OWN else STRIDE)
        ]
        if tale.style == OWN:
            own.update(found)
        runs.update(found[::STRIDE] if tale.style == OWN else found)
    return {run for run in runs if own[run] < 2}


def _encode(
    vocabulary: Vocabulary, nouns: Mapping[str, int], tale: Tale, random: Random | None
) -> Example:
    pairs = tale_bigrams(tale.text, shifted=bool(random and random.random() < 0.5))
    pairs = pairs[0 if tale.opens else 1 : None if tale.closes else -1]
    reader = Reader(vocabulary, nouns)
    reader.steer(TaleSteering(tale.style, scene=tale.scene))
    steered = random and not tale.scene and random.random() < 0.6
    rows, cast = [], tuple[str, ...]()
    for n, pair in enumerate(pairs[:-1]):
        if random and steered and n % 10 == 0:
            if 2 * n % PASSAGE == 0:
                passage = tale.text[2 * n : 2 * n + PASSAGE]
                ranked = ranked_cast(passage, lambda word, _: nouns.get(word.lower(), 0))
                cast = tuple(ranked[: random.randint(1, 3)])
            left = len(tale.text) - 2 * n if tale.closes else math.inf
            reader.steer(TaleSteering(tale.style, cast, left))
        rows.append(reader.read(pair))
    targets = [vocabulary.token(pair) for pair in pairs[1:]]
    return Example(np.array(rows, np.int32), np.array(targets, np.int32))
