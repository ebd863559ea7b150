"""The places in a tale that the model has reached. Drafts share them, so none is run twice."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from engines.runtime.batching import Array, Decoding, Step
from engines.story.hints import Reader
from engines.story.text import bigrams


@dataclass(slots=True, eq=False)
class CachedState:
    reader: Reader
    row: tuple[int, ...]  # the model's input here
    state: Array  # from before that input until `run` has been here, and from after it since
    logits: Array | None = None

    def after(self, bigram: str) -> Self:
        reader = self.reader.fork()
        return type(self)(reader, reader.read(bigram), self.state)


def run(places: Iterable[CachedState]) -> Decoding[None]:
    """Have the model take its step at each place where it has not yet."""
    if fresh := [place for place in dict.fromkeys(places) if place.logits is None]:
        ids, states = np.array([p.row for p in fresh], np.int32), np.array([p.state for p in fresh])
        logits, states = yield Step({"ids": ids, "state": states})
        for n, place in enumerate(fresh):
            # A view would keep the whole batch in memory.
            place.logits, place.state = logits[n].copy(), states[n].copy()


def read(place: CachedState, text: str) -> Decoding[CachedState]:
    """Go on to the end of a text that begins with this place's. An odd character is left over."""
    for bigram in bigrams(text[len(place.reader.text) :]):
        yield from run([place])
        place = place.after(bigram)
    return place
