"""How the story model is trained: on both bigram alignments, with and without steering."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from random import Random
from types import MappingProxyType

import numpy as np

from engines.protocol import Reply
from engines.runtime.vocabulary import Vocabulary
from engines.story.hints import GROUPS, MARKS, Reader, TaleSteering, tale_bigrams, word_symbol
from engines.story.lexicon import THING
from engines.story.phrasing import triples
from engines.story.text import RUN, STRIDE, WORD
from trainers.data.batches import Batch, Example, streamed
from trainers.data.reading import Reading
from trainers.data.split import Split
from trainers.model.config import ModelConfig
from trainers.recipe import Corpus, Recipe, Tables
from trainers.story import corpus as tales
from trainers.story import user_corpus
from trainers.story.corpus import Tale
from trainers.story.lexicon import survey_words, writable

RARE_BIGRAM = 10  # those seen fewer times than this are unknown
WORD_HINTS, RARE_HINT = 4500, 12
WINDOW = 48
PASSAGE = 700  # characters that share a cast
_CONFIG = ModelConfig(GROUPS, units=640)


class StoryRecipe(Recipe[Tale]):
    configs = MappingProxyType({"starter": _CONFIG, "textbook": _CONFIG.textbook(layers=1)})
    plural = "passages"
    probes = ("a clever fox", "Once upon a time", "The old king had three daughters.", "")

    def base(self) -> Split[Tale]:
        return tales.grimm(self.cache)

    def general(self) -> list[Tale]:
        return tales.fairy_books(self.pretraining_cache)

    def read(self, text: str) -> Reading[Tale]:
        return user_corpus.read(text)

    def cleared(self, items: list[Tale], held_out: list[Tale]) -> list[Tale]:
        return tales.cleared(items, held_out)

    def key(self, item: Tale) -> str:
        return item.key

    def characters(self, item: Tale) -> int:
        return len(item.text)

    def build_vocabulary(self, corpus: Corpus[Tale]) -> tuple[Vocabulary, Tables]:
        texts = [tale.text for tale in corpus.training]
        pairs: Counter[str] = Counter()
        runs: set[str] = set()
        for text in texts:
            pairs.update(tale_bigrams(text, False) + tale_bigrams(text, True))
            words = WORD.findall(text.lower())
            runs.update(
                " ".join(words[n : n + RUN]) for n in range(0, len(words) - RUN + 1, STRIDE)
            )
        spelled, nouns = survey_words(texts)
        common: Counter[str] = Counter()
        for word, count in spelled.items():
            common[word.lower().split("'")[0]] += count * (2 if word.lower() in nouns else 1)
        vocabulary = Vocabulary.of(
            sorted(pair for pair, count in pairs.items() if count >= RARE_BIGRAM),
            [
                *MARKS,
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
            "runs": runs,
            "triples": {t for text in texts for t in triples(text, nouns)},
        }

    def encoder(
        self, vocabulary: Vocabulary, tables: Tables
    ) -> Callable[[Tale, Random | None], Example]:
        return partial(_encode, vocabulary, tables["nouns"])

    def batches(self, examples: Iterable[Example], tokens: int) -> Iterator[Batch]:
        return streamed(examples, WINDOW, max(1, tokens // WINDOW))

    def is_sound(self, reply: Reply) -> bool:
        words = reply.text.split()
        return len(reply.text) > 400 and len(set(words)) > len(words) / 4


def _encode(
    vocabulary: Vocabulary, nouns: Mapping[str, int], tale: Tale, random: Random | None
) -> Example:
    pairs = tale_bigrams(tale.text, shifted=bool(random and random.random() < 0.5))
    pairs = pairs[0 if tale.opens else 1 : None if tale.closes else -1]
    reader = Reader(vocabulary, nouns)
    reader.steer(TaleSteering(tale.style))
    steered = random and random.random() < 0.6
    rows, cast = [], tuple[str, ...]()
    for n, pair in enumerate(pairs[:-1]):
        if random and steered and n % 10 == 0:
            if 2 * n % PASSAGE == 0:
                cast = _cast(tale.text[2 * n : 2 * n + PASSAGE], nouns)[: random.randint(1, 3)]
            left = len(tale.text) - 2 * n if tale.closes else math.inf
            reader.steer(TaleSteering(tale.style, cast, left))
        rows.append(reader.read(pair))
    targets = [vocabulary.token(pair) for pair in pairs[1:]]
    return Example(np.array(rows, np.int32), np.array(targets, np.int32))


def _cast(passage: str, nouns: Mapping[str, int]) -> tuple[str, ...]:
    """Rank a passage's nouns by how often they come up. A character counts double."""
    weights: Counter[str] = Counter()
    for word in WORD.findall(passage.replace("'s", "")):
        if kind := nouns.get(word.lower()):
            weights[word] += 1 if kind == THING else 2
    return tuple(word for word, _ in weights.most_common(3))
