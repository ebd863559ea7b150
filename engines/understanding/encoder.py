"""The one sentence encoder, and what its heads read in a text.

It is loaded from the package and never from the store, so no training job can change it.
"""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from checkpoints.format import unpack
from checkpoints.store import STARTERS
from engines.runtime.batching import Array, Runtime
from engines.runtime.sampler import log_softmax
from engines.understanding.features import features
from engines.understanding.pieces import LONGEST, Pieces, Row, normalised, paired, single

NAME = "understanding"
FOLLOW_UP = "+"  # the dialogue act of a message that makes sense only after the one before
WORDS_SHARE = 0.5  # of the word model in the scores for danger
LONGEST_TOPIC = 7  # pieces
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
Chances = Mapping[str, float]  # each class's probability


@dataclass(frozen=True)
class Analysis:
    vector: Array  # of length one; texts that mean the same are near, in any language
    danger: Chances
    advice: Chances
    mood: Chances
    intent: Chances
    act: Chances  # how a reply should open
    topic: tuple[int, int]  # where the words that a reply should take up are, once normalised
    topic_chance: float


class Encoder:
    def __init__(self) -> None:
        checkpoint = unpack(lambda file: (STARTERS / NAME / file).read_bytes())
        self._session = Runtime(checkpoint).sessions["encode"]
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._weights, self._classes = checkpoint.weights, checkpoint.tables["classes"]
        self.pieces = Pieces(checkpoint.tables["pieces"].tobytes())

    def run(self, row: Row) -> dict[str, Array]:
        ids, segments = row
        pieces = self._weights["embedding"][ids] * self._weights["embedding_scale"][ids]
        feed = {"pieces": pieces[None], "segments": np.array([segments], np.int32)}
        outputs = self._session.run(None, feed)
        return {name: found[0] for name, found in zip(self._outputs, outputs, strict=True)}

    def _word_scores(self, text: str) -> Array:
        table = self._weights["words"]
        rows = list({feature % len(table) for feature in features(text)})
        total = table[rows].sum(axis=0) * self._weights["words_scale"] / len(rows) ** 0.5
        return np.asarray(total + self._weights["words_bias"])

    def analyse(self, text: str) -> Analysis:
        found = self.run(single(self.pieces.ids(text)))
        found["danger"] += WORDS_SHARE * (self._word_scores(text) - found["danger"])
        chances = {
            name: dict(zip(classes, np.exp(log_softmax(found[name])).tolist(), strict=True))
            for name, classes in self._classes.items()
            if name != "pair"
        }
        starts, ends = (np.exp(log_softmax(found[name]))[1:-1] for name in ("start", "end"))
        spans = np.tril(np.triu(np.outer(starts, ends)), LONGEST_TOPIC - 1)
        topic, chance = (0, 0), 0.0
        if spans.size:
            first, last = np.unravel_index(spans.argmax(), spans.shape)
            places = self.pieces.spans(text)
            topic, chance = (places[first][0], places[last][1]), float(spans.max())
        vector = found["vector"] / np.linalg.norm(found["vector"])
        return Analysis(vector, **chances, topic=topic, topic_chance=chance)


_loading = threading.Lock()
_load = cache(Encoder)


def encoder() -> Encoder:
    with _loading:
        return _load()


@lru_cache(256)  # safety, taught pairs and chat each ask about the same message
def analyse(text: str) -> Analysis:
    """Read the start of a text: some 45 English words, or 90 Chinese characters."""
    return encoder().analyse(text)


@lru_cache(2048)
def remembered(text: str) -> Analysis:
    """Like `analyse`, for the bot's own texts, which users' messages should not push out."""
    return replace(encoder().analyse(text), act={})  # which is most of its size


def embed(texts: Sequence[str]) -> Array:
    return np.array([encoder().analyse(text).vector for text in texts], np.float32)


def sameness(question: str, other: str) -> float:
    """Return the log-odds that two questions have the same answer."""
    pieces = encoder().pieces
    first, second = pieces.ids(question), pieces.ids(other)
    scores = [encoder().run(paired(a, b))["pair"] for a, b in ((first, second), (second, first))]
    return float(np.mean([same - different for different, same in scores]))


def passages(text: str) -> list[str]:
    """Cut a text so that the encoder reads all of it: whole if it fits, and by sentences.

    A grave sentence among cheerful ones is then read by itself too.
    """
    found, sentences = [text], [s for s in _SENTENCE.split(text) if len(s.strip()) > 5]
    for sentence in map(normalised, sentences):
        spans = encoder().pieces.spans(sentence)
        size, stride = LONGEST // 2, LONGEST * 3 // 8
        if len(sentences) > 1 or len(spans) > size:
            for start in range(0, max(1, len(spans) - size + stride), stride):
                window = spans[start : start + size] or [(0, 0)]
                found.append(sentence[window[0][0] : window[-1][1]])
    return list(dict.fromkeys(found))
