"""Decides which of several next sentences a tale should take, and which it must not."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from engines.fingerprints import seen
from engines.story.lexicon import THING
from engines.story.text import RUN, WORD

LOOP = 6  # so many words in a row never come twice
ABSENCE = 120  # characters without the hero before they are missed
_MISPUNCTUATED = re.compile(
    r'\w"\w|\s"\s|\s[.,;:!?]|\s\s|[,;:!?.][A-Za-z]|[,;:][,;:.]|\.\.|""|[.\n] ?[a-z]|\b(\w+) \1\b'
)


def _runs(words: Sequence[str], length: int, first_end: int = 0) -> list[tuple[str, ...]]:
    ends = range(max(length, first_end), len(words) + 1)
    return [tuple(words[end - length : end]) for end in ends]


def _lowered(text: str) -> list[str]:
    return WORD.findall(text.lower())


def mentions(text: str, word: str) -> bool:
    return bool(re.search(rf"\b{re.escape(word)}\b", text, re.I))


class Judge:
    """Weighs what could follow one particular text."""

    def __init__(
        self, text: str, cast: Sequence[str], nouns: Mapping[str, int], corpus: NDArray[np.uint8]
    ) -> None:
        self._text = text
        self._cast = cast
        self._nouns = nouns
        self._corpus = corpus
        self._words = _lowered(text)
        self._known = {word.removesuffix("'s") for word in self._words}
        self._triples = set(_runs(self._words, 3))
        self._misses_hero = bool(cast) and not mentions(text[-ABSENCE:], cast[0])

    def merit(self, sentence: str, log_probability: float) -> float:
        """Reward fluency and a steady cast. Likelihood alone would pick stock phrases."""
        words = [word.removesuffix("'s") for word in _lowered(sentence)]
        beings = Counter(word for word in words if self._nouns.get(word, 0) > THING)
        beings.update(w for w in words if w not in beings and w in map(str.lower, self._cast))
        strangers = sum(word not in self._known for word in beings)
        company = sum(self._nouns.get(word, 0) > THING for word in self._known)
        triples = _runs(words, 3)
        echoes = sum(t in self._triples for t in triples) + len(triples) - len(set(triples))
        return (
            4 * log_probability / (len(sentence) + 10)
            + (2.0 if self._misses_hero and mentions(sentence, self._cast[0]) else 0)
            - strangers * min(1.0, 0.25 * company)
            - 0.8 * (beings.total() - len(beings))
            - 0.3 * echoes
            - max(0, 45 - len(sentence)) / 60
            - max(0, len(sentence) - 150) / 150
        )

    def forbids(self, sentence: str) -> bool:
        """Tell whether a sentence is mispunctuated, loops, or recites the corpus."""
        joined = self._text + sentence
        if any(
            m.end() > len(self._text) + 1
            for m in _MISPUNCTUATED.finditer(joined, len(self._text) - 1)
        ):
            return True
        words, first = _lowered(joined), len(self._words) + 1
        fresh = _runs(words, LOOP, first)
        if len(set(fresh) - set(_runs(self._words, LOOP))) < len(fresh):
            return True
        return any(seen(self._corpus, " ".join(run)) for run in _runs(words, RUN, first))
