"""Has the network word scenes, all side by side, under a mask.

A scene's tellings are cut into parts. For each part there are some options, and the mask allows
only bigrams that go on spelling one of them. So the network chooses where they branch, knowing all
that it has written of the scene. Creativity sets how many options there are.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from engines.runtime.batching import Array, Decoding, Runtime, Step
from engines.runtime.sampler import Sampler
from engines.runtime.vocabulary import Vocabulary
from engines.story.hints import Reader, TaleSteering
from engines.story.plots.joins import kindred, splices
from engines.story.plots.library import SceneLibrary, content
from engines.story.text import BEGIN, WORD


@dataclass(frozen=True)
class Freedom:
    temperature: float
    joins: float  # the chance that a sentence is finished from another telling, if one fits
    reach: int = (
        0  # if set, any parts may be joined, and spliced where they share so many characters
    )


# Every option is sound, so the temperatures are high: the network's favourites would grow stale.
FREEDOM = {
    "none": Freedom(0, 0),
    "low": Freedom(1.5, 0.3),
    "medium": Freedom(2, 0.56),
    "high": Freedom(1.5, 1, reach=9),
    "wild": Freedom(2, 1, reach=4),
}
SPLICES = 30  # at most, among the options for one part
NEAR = 3  # the cost of a word that the last few parts have had; one from another scene costs less


@lru_cache(1 << 12)
def _phrases(part: str) -> frozenset[str]:
    """Return what would be noticed if it came twice: words with meaning, and three in a row."""
    words = WORD.findall(part.lower())
    triples = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    return frozenset([*content(part), *triples]) - {"han", "pip"}


@dataclass
class _Row:
    """One scene as it is being written."""

    slots: list[tuple[str, ...]]  # each part, in every telling
    reader: Reader
    ids: tuple[int, ...]  # the network's next input
    parts: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)  # by what is still to be spelled of each
    unread: str = ""  # what is settled, but the network has not yet read

    @property
    def done(self) -> bool:
        return len(self.parts) == len(self.slots)


class SceneDecoder:
    """Words the scenes of one message."""

    def __init__(
        self, runtime: Runtime, vocabulary: Vocabulary, seed: int, creativity: str
    ) -> None:
        self._runtime, self._vocabulary = runtime, vocabulary
        self._freedom = FREEDOM[creativity]
        self._sampler = Sampler(seed, self._freedom.temperature)
        self._said: set[str] = set()

    def write(self, library: SceneLibrary, scenes: Sequence[str]) -> Decoding[list[str]]:
        rows = []
        for scene in scenes:
            reader = Reader(self._vocabulary, {}, writing=True)
            reader.steer(TaleSteering("scene", scene=scene))
            slots = list(zip(*library.tellings(scene), strict=True))
            rows.append(_Row(slots, reader, reader.read(BEGIN * 2)))
        state, live = self._runtime.blank(len(rows)), rows
        while live:
            ids = np.array([row.ids for row in live], np.int32)
            logits, state = yield Step({"ids": ids, "state": state})
            for row, scores in zip(live, logits, strict=True):
                row.ids = row.reader.read(self._next_bigram(row, scores))
            # The rest of a last part has one spelling, and nothing depends on it.
            if any(row.done for row in live):
                state = state[[not row.done for row in live]]
                live = [row for row in live if not row.done]
        return [" ".join(row.parts) for row in rows]

    def _next_bigram(self, row: _Row, logits: Array) -> str:
        if len(row.unread) >= 2:
            bigram, row.unread = row.unread[:2], row.unread[2:]
            return bigram
        options = row.options or {f"{row.unread}{part} ": part for part in self._options(row)}
        branches = Counter(rest[:2] for rest in options)
        bigram = next(iter(branches))
        if len(branches) > 1:
            # A branch counts once for each option behind it, or a rare start would be favoured.
            scores = logits[[self._vocabulary.token(branch) for branch in branches]]
            scores += self._freedom.temperature * np.log([*branches.values()])
            bigram = [*branches][self._sampler.draw(scores[None])[0]]
        row.unread = ""
        row.options = {rest[2:]: part for rest, part in options.items() if rest[:2] == bigram}
        rest = min(row.options, key=len)
        if len(row.options) == 1 or len(rest) < 2:
            row.parts.append(row.options[rest])
            self._said |= _phrases(row.parts[-1])
            row.unread, row.options = rest, {}
        return bigram

    def _options(self, row: _Row) -> list[str]:
        slot, random = row.slots[len(row.parts)], self._sampler.random
        if self._freedom.reach:
            spliced = splices(slot, self._freedom.reach)
            picks = random.permutation(len(spliced))[:SPLICES]
            return self._freshest(row, [*slot, *(spliced[n] for n in picks)])
        if not row.parts:
            return self._freshest(row, slot)
        earlier = row.slots[len(row.parts) - 1]
        telling = earlier.index(row.parts[-1])
        # A new sentence keeps to the telling that the last one ended in, which it may refer to.
        if not slot[telling][0].islower() or random.random() >= self._freedom.joins:
            return [slot[telling]]
        others = [slot[other] for other in kindred(earlier, slot)[telling]]
        most = self._repetition(row, slot[telling]) + NEAR - 1
        return [part for part in others if self._repetition(row, part) <= most] or [slot[telling]]

    def _repetition(self, row: _Row, part: str) -> float:
        near = frozenset().union(*map(_phrases, row.parts[-3:]))
        return sum(
            NEAR if phrase in near else (1 if " " in phrase else 0.4) * (phrase in self._said)
            for phrase in _phrases(part)
        )

    def _freshest(self, row: _Row, parts: Sequence[str]) -> list[str]:
        """Keep the half of some options that repeat least of the tale."""
        costs = [self._repetition(row, part) for part in parts]
        most = sorted(costs)[len(costs) // 2]
        return [part for part, cost in zip(parts, costs, strict=True) if cost <= most]
