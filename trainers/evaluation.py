"""Scores text with the served int8 model. Imports no Keras."""

import math
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np

from checkpoints.format import Checkpoint
from engines.runtime.batching import Decoding, Step
from engines.runtime.engine import OnnxEngine
from engines.runtime.sampler import log_softmax
from engines.runtime.vocabulary import UNKNOWN
from trainers.data.batches import Example
from trainers.data.split import Item
from trainers.recipe import Recipe

AT_ONCE = 64


@dataclass(frozen=True)
class Score:
    nats: float
    tokens: int
    unknown: int
    characters: int

    def figures(self) -> dict[str, Any]:
        return {
            "bits_per_char": round(self.nats / self.characters / math.log(2), 4),
            "perplexity": round(math.exp(self.nats / self.tokens), 3),
            "unknown_rate": round(self.unknown / self.tokens, 6),
            "characters": self.characters,
        }


def _nats(engine: OnnxEngine, example: Example) -> Decoding[float]:
    feed = yield from engine.begin(example.source)
    total = 0.0
    for row, target in zip(example.ids, example.targets, strict=True):
        logits, feed["state"] = yield Step({**feed, "ids": row[None]})
        total -= float(log_softmax(logits[0])[target])
    return total


def losses(engine: OnnxEngine, examples: Iterable[Example]) -> list[float]:
    """Return each example's negative log-probability, with no mask."""
    running: deque[Future[float]] = deque()
    done = []
    for example in examples:
        running.append(engine.runtime.submit(_nats(engine, example)))
        if len(running) > AT_ONCE:
            done.append(running.popleft().result())
    return done + [future.result() for future in running]


def score(
    recipe: Recipe[Item], checkpoint: Checkpoint, engine: OnnxEngine, items: list[Item]
) -> Score:
    encode = recipe.encoder(engine.vocabulary, checkpoint.tables)
    examples = [encode(item, None) for item in items]
    targets = np.concatenate([example.targets for example in examples])
    unknown, characters = int((targets == UNKNOWN).sum()), sum(map(recipe.characters, items))
    return Score(sum(losses(engine, examples)), len(targets), unknown, characters)
