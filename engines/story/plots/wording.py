"""Has the network word scenes, all side by side, under a mask.

A scene's tellings are cut into parts, and part k of any may be followed by part k + 1 of any other.
Within a part the mask allows only bigrams that go on spelling one of the options, so the network
chooses where they branch, knowing all that it has written of the scene. At high creativity the
options include splices: the start of one part and the end of another, where they share a phrase.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from engines.runtime.batching import Decoding, Runtime, Step
from engines.runtime.sampler import Sampler
from engines.runtime.vocabulary import Vocabulary
from engines.story.hints import Reader, TaleSteering
from engines.story.plots.library import SceneLibrary, content
from engines.story.text import BEGIN, WORD

# How many characters two parts must share to be spliced there, by creativity.
REACH = {"high": 9, "wild": 4}
SPLICES = 30  # at most, among the options for one part
SLACK = 0.5  # how much more repetition than the least an option may have
NEAR = 3  # the weight of a word that the same scene has had, against one from another scene


@lru_cache(1 << 12)
def _phrases(part: str) -> frozenset[str]:
    """Return what would be noticed if it came twice: words with meaning, and three in a row."""
    words = WORD.findall(part.lower())
    triples = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    stock = re.findall(r"\b(?:at last|at once|just then|by and by|but|then|so|for)\b", part.lower())
    return frozenset([*content(part), *triples, *(f"<{word}>" for word in stock)]) - {"han", "pip"}


def splices(parts: Sequence[str], reach: int) -> list[str]:
    """Join the start of each part to the end of each other, after whole words that both have."""
    cuts: defaultdict[tuple[str, int], list[tuple[str, str]]] = defaultdict(list)
    for part in parts:
        for gap in re.finditer(" ", part):
            start, end = part[: gap.start()], part[gap.start() :]
            if len(start) >= reach:
                shared = start[start.rfind(" ", 0, len(start) - reach + 1) + 1 :]
                cuts[shared, start.count('"')].append((start, end))
    joined = {start + end for alike in cuts.values() for start, _ in alike for _, end in alike}
    return sorted(s for s in joined - set(parts) if len(set(found := content(s))) == len(found))


@dataclass
class _Row:
    """One scene as it is being written."""

    slots: list[Sequence[str]]  # the options for each part
    reader: Reader
    ids: tuple[int, ...]  # the network's next input
    parts: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)  # by what is still to be spelled of each
    unread: str = ""  # what is settled, but the network has not yet read

    @property
    def done(self) -> bool:
        return len(self.parts) == len(self.slots)


class SceneDecoder:
    def __init__(self, runtime: Runtime, vocabulary: Vocabulary, library: SceneLibrary) -> None:
        self._runtime, self._vocabulary, self._library = runtime, vocabulary, library

    def write(self, scenes: Sequence[str], sampler: Sampler, reach: int = 0) -> Decoding[list[str]]:
        rows = [self._row(scene, sampler, reach) for scene in scenes]
        said: Counter[str] = Counter()
        state, live = self._runtime.blank(len(rows)), rows
        while live:
            ids = np.array([row.ids for row in live], np.int32)
            logits, state = yield Step({"ids": ids, "state": state})
            for row, scores in zip(live, logits, strict=True):
                if len(row.unread) >= 2:
                    bigram, row.unread = row.unread[:2], row.unread[2:]
                else:
                    row.options = row.options or self._freshest(row, said)
                    following = sorted({rest[:2] for rest in row.options})
                    tokens = [self._vocabulary.token(bigram) for bigram in following]
                    bigram = following[sampler.draw(scores[None, tokens])[0] if tokens[1:] else 0]
                    self._narrow(row, bigram, said)
                row.ids = row.reader.read(bigram)
            # The rest of a last part has one spelling, and nothing depends on it.
            if any(row.done for row in live):
                state = state[[not row.done for row in live]]
                live = [row for row in live if not row.done]
        return [" ".join(row.parts) for row in rows]

    def _row(self, scene: str, sampler: Sampler, reach: int) -> _Row:
        slots: list[Sequence[str]] = []
        for parts in zip(*self._library.tellings(scene), strict=True):
            joined = splices(parts, reach) if reach else []
            picks = sampler.random.permutation(len(joined))[:SPLICES] if joined else []
            slots.append([*parts, *(joined[n] for n in picks)])
        reader = Reader(self._vocabulary, {}, writing=True)
        reader.steer(TaleSteering("scene", scene=scene))
        return _Row(slots, reader, reader.read(BEGIN * 2))

    def _freshest(self, row: _Row, said: Counter[str]) -> dict[str, str]:
        """Return the options for a row's next part that repeat least of the tale."""
        near = frozenset().union(*map(_phrases, row.parts[-3:]))
        last = _phrases(row.parts[-1]) if row.parts else frozenset()

        def cost(phrase: str) -> float:
            if phrase.startswith("<"):  # a conjunction is noticed only twice running
                return phrase in last
            return NEAR if phrase in near else (1 if " " in phrase else 0.4) * (phrase in said)

        costs = {part: sum(map(cost, _phrases(part))) for part in row.slots[len(row.parts)]}
        # A third of them stay in any case, or a scene would always be told alike.
        most = sorted(costs.values())[len(costs) // 3] + SLACK
        return {f"{row.unread}{part} ": part for part, cost in costs.items() if cost <= most}

    def _narrow(self, row: _Row, bigram: str, said: Counter[str]) -> None:
        row.unread = ""
        row.options = {rest[2:]: part for rest, part in row.options.items() if rest[:2] == bigram}
        rest = min(row.options, key=len)
        if len(row.options) == 1 or len(rest) < 2:
            row.parts.append(row.options[rest])
            said.update(_phrases(row.parts[-1]))
            row.unread, row.options = rest, {}
