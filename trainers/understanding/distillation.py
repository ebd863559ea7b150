"""Trains the student on the teacher's vectors and on every head's labels at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

import keras
import numpy as np
from keras import ops
from rich.progress import track

from engines.runtime.batching import Array
from engines.runtime.sampler import log_softmax
from engines.understanding.pieces import Pieces, framed, normalised
from trainers.model.tensors import Tensor
from trainers.understanding.examples import Example
from trainers.understanding.network import WIDTH, Bert
from trainers.understanding.teacher import padded

TOKENS = 640  # in a batch
WARM_UP = 0.04  # of the run
WEIGHTS = {"vector": 3.0, "danger": 1.5, "start": 0.4, "end": 0.4, "act": 0.7}  # the rest count 1
Batch = dict[str, Array]


class _Trainer(keras.Model):  # type: ignore[misc]
    def __init__(self, network: Bert) -> None:
        super().__init__(name="trainer", autocast=False)
        self.network = network
        self.built = True

    def call(self, batch: Batch) -> dict[str, Tensor]:
        return dict(self.network({name: batch[name] for name in ("pieces", "present")}))

    def compute_loss(self, x: Batch, y: None, y_pred: Batch, sample_weight: None) -> Tensor:
        """For each head, `x` marks the classes that are right: all of them, if it has no label."""
        unit = ops.normalize(y_pred["vector"])
        losses = {"vector": ops.sum(x["vector"] * (x["vector"] - unit), axis=-1)}
        for name in y_pred.keys() - {"vector"}:
            logits = y_pred[name]
            right = ops.logsumexp(logits + (x[name] - 1) * 1e4, axis=-1)
            losses[name] = ops.logsumexp(logits, axis=-1) - right
        total = sum(WEIGHTS.get(name, 1.0) * ops.sum(loss) for name, loss in losses.items())
        return total / 40  # not the mean, or an item in a batch of long ones would count for more


class Batches:
    def __init__(
        self,
        pieces: Pieces,
        table: Array,
        classes: Mapping[str, list[str]],
        vectors: Mapping[str, Array],
    ) -> None:
        self._pieces, self._table, self._classes, self._vectors = pieces, table, classes, vectors

    def _row(self, item: Example, random: Random) -> list[int]:
        ids = self._pieces.ids(item.text)
        if item.topic is None and len(ids) > 6 and random.random() < 0.5:
            del ids[random.randrange(len(ids))]  # so that no label hangs on one piece
        return framed(ids)

    def _topic(self, item: Example) -> tuple[int, int]:
        """Return the first and last piece of the topic. The start mark stands for none."""
        topic = normalised(item.topic or "")
        at = normalised(item.text).find(topic)
        spans = enumerate(self._pieces.spans(item.text), 1)
        inside = [n for n, (start, end) in spans if start < at + len(topic) and end > at]
        return (inside[0], inside[-1]) if topic and inside else (0, 0)

    def _batch(self, items: list[tuple[Example, list[int]]]) -> Batch:
        batch = padded([row for _, row in items], self._table)
        batch["vector"] = np.zeros((len(items), WIDTH), np.float32)
        for name, classes in self._classes.items():
            batch[name] = np.ones((len(items), len(classes)), np.float32)
        for name in ("start", "end"):
            batch[name] = np.ones(batch["present"].shape, np.float32)
        for n, (item, _) in enumerate(items):
            batch["vector"][n] = self._vectors[item.text]
            for name, labels in item.labels.items():
                batch[name][n] = [label in labels for label in self._classes[name]]
            if item.topic is not None:
                for name, place in zip(("start", "end"), self._topic(item), strict=True):
                    batch[name][n] = np.arange(batch[name].shape[1]) == place
        return batch

    def stream(
        self, kinds: Mapping[str, list[Example]], shares: Mapping[str, float], random: Random
    ) -> Iterator[Batch]:
        decks: dict[str, list[Example]] = defaultdict(list)
        buckets: dict[int, list[tuple[Example, list[int]]]] = defaultdict(list)
        while True:
            (kind,) = random.choices(list(shares), list(shares.values()))
            decks[kind] = decks[kind] or random.sample(kinds[kind], len(kinds[kind]))
            item = decks[kind].pop()
            row = self._row(item, random)
            bucket = -(-len(row) // 4)
            buckets[bucket].append((item, row))
            if 4 * bucket * len(buckets[bucket]) >= TOKENS:
                yield self._batch(buckets.pop(bucket))


def fit(network: Bert, batches: Iterator[Batch], stage: Mapping[str, Any]) -> None:
    optimiser = keras.optimizers.Adam(beta_2=0.99, global_clipnorm=1.0)
    trainer, steps = _Trainer(network), stage["tokens"] // TOKENS
    trainer.compile(optimiser, jit_compile=False, auto_scale_loss=False)
    losses = []
    for step in track(range(steps), stage["name"]):
        done = (step + 1) / steps
        optimiser.learning_rate.assign(stage["learning_rate"] * min(done / WARM_UP, 1.02 - done))
        loss = trainer.train_on_batch(next(batches))
        losses.append(loss)
        if len(losses) % 100 == 0:
            print(f"step {step + 1} of {steps}: loss {np.mean(losses[-100:]):.3f}", flush=True)


def false_alarms(
    network: Bert, pieces: Pieces, table: Array, harmless: list[Example], count: int
) -> list[Example]:
    """Return the harmless messages that the network finds most alarming: its hard negatives."""
    if not count:
        return []
    items = sorted(harmless, key=lambda item: len(pieces.ids(item.text)))
    network.compile(jit_compile=False)
    calm = []
    for start in range(0, len(items), 128):
        rows = [framed(pieces.ids(item.text)) for item in items[start : start + 128]]
        calm += log_softmax(network.predict_on_batch(padded(rows, table))["danger"])[:, 0].tolist()
    return [items[n] for n in np.argsort(calm)[:count]]
