"""Which bigrams may come next, if every word is to be a real one."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from string import ascii_letters

import numpy as np
from numpy.typing import NDArray

THING, BEING, NAME = 1, 2, 3  # the kinds of noun
_GAPS = ' \n.,;:!?"-—'  # all that is ever written between words
_IN_WORDS = ascii_letters + "'"
# Old books use these as slurs or in racist caricature. They are neither learned nor written.
SLURS = re.compile(
    r"\b(nigg\w+|negro\w*|negress\w*|blackamoors?|darke?y|darkies|jews?|jewish|jewess\w*|"
    r"g[iy]ps(y|ies)|squaws?|chinam[ae]n|coolies?|hottentots?|kaffirs?|mulatto\w*|redskins?|"
    r"sluts?|whores?|fag+ots?)\b",
    re.I,
)


def unfinished(text: str) -> str:
    """Return the letters at the end of a text, which may be part of a word."""
    tail = text[-40:]
    return tail[len(tail.rstrip(_IN_WORDS)) :].lstrip("'")


class Bigrams:
    """A model's bigrams, indexed by their characters."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = tokens
        self.by_first: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for n, token in enumerate(tokens):
            if len(token) == 2:
                self.by_first[token[0]][token[1]] = n
        self.stops, self.quotes = self._matching("[.!?]"), self._matching('"')
        self.in_quotes = ~self._matching('(?<!")\n')  # a quote closes before its paragraph does
        self.starting = cache(lambda first: self._matching(f"^{re.escape(first)}"))

    def _matching(self, pattern: str) -> NDArray[np.bool_]:
        return np.array(
            [len(token) == 2 and bool(re.search(pattern, token)) for token in self.tokens]
        )


class Lexicon:
    def __init__(self, words: Iterable[str], bigrams: Bigrams, digits: bool = False) -> None:
        self._gaps = _GAPS + "0123456789%" * digits
        self._words = sorted(
            {form for word in words for form in (word, word[0].upper() + word[1:])}
        )
        self.bigrams = bigrams
        self._next = lru_cache(1 << 14)(self._next_characters)
        self.allowed = lru_cache(1 << 12)(self._allowed)

    def __contains__(self, word: str) -> bool:
        return self.completions(word)[:1] == [word]

    def completions(self, prefix: str) -> list[str]:
        return self._words[
            bisect_left(self._words, prefix) : bisect_left(self._words, prefix + "~")
        ]

    def _next_characters(self, prefix: str) -> str:
        following = {word[len(prefix) : len(prefix) + 1] for word in self.completions(prefix)}
        return "".join(following) + self._gaps * ("" in following or not prefix)

    def _allowed(self, prefix: str) -> NDArray[np.bool_]:
        """Return a mask of the bigrams that may follow the first letters of a word."""
        mask = np.zeros(len(self.bigrams.tokens), bool)
        for first in self._next(prefix):
            seconds = self._next("" if first in self._gaps else prefix + first)
            pairs = self.bigrams.by_first[first].items()
            mask[[n for second, n in pairs if second in seconds]] = True
        return mask
