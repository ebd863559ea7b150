"""Finds the taught question that a message asks, in whatever words.

Shared words pick some questions, the encoder's vectors rank those, and a model of how the
best differ from the message tells a rewording from a near miss.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from engines.protocol import TaughtPair
from engines.script import has_han, plain
from engines.understanding.differences import units
from engines.understanding.encoder import analyse, encoder, remembered
from engines.understanding.features import features

FEW = 200  # among this many questions, none needs a word in common with the message
CANDIDATES, COMPARED = 8, 3
RELATED, NEAR, CLOSE = 0.45, 0.7, 0.85  # cosines: to be read at all, offered, and answered
SAME = 4.0  # log-odds
SAME_WORDS = 0.0  # and those that are enough if the words that carry meaning are the same, in order
# The encoder is not trusted to tell one number from another, or C++ from C#.
_LITERAL = re.compile(r"\d+(?:[.:]\d+)?|[a-z]+[+#]+")
_FILLER = frozenset(
    units(
        "a an the is are am do does can could would will your my our it this there s any "
        "please pls tell me know about so hey hi hello guys just cost 的了吗呢啊吧呀嘛哈哦是个能"
    )
)
_PADDING = re.compile("请问|我?想?问一?下|你们|一下|关于|可以|告诉我|(?<=多少)钱|(?<=哪)[里儿]")


def _content(text: str) -> list[str]:
    return [unit for unit in units(_PADDING.sub("", plain(text))) if unit not in _FILLER]


def question_key(question: str) -> str:
    """Return what is left of a question without case, spacing and the marks that end a clause."""
    return re.sub(r"""[\s!?'"、…~]|(?<!\d)[.,:;]|[.,:;](?!\d)""", "", plain(question)) or question


class Matcher:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._pairs = [TaughtPair(question, answer) for question, answer in pairs]
        self._exact = {question_key(pair.question): pair for pair in self._pairs}
        postings, sizes = defaultdict(list), []
        for n, pair in enumerate(self._pairs if len(self._pairs) > FEW else ()):
            sizes.append(len(found := features(pair.question)))
            for feature in found:
                postings[feature].append(n)
        self._postings = {feature: np.array(rows, np.int32) for feature, rows in postings.items()}
        self._lengths = np.sqrt(sizes)

    def _candidates(self, message: str) -> list[TaughtPair]:
        if len(self._pairs) <= FEW:
            return self._pairs
        scores = np.zeros(len(self._pairs))
        for feature in filter(self._postings.__contains__, features(message)):
            rows = self._postings[feature]
            scores[rows] += np.log(len(self._pairs) / len(rows))
        best = np.argpartition(-scores / self._lengths, CANDIDATES)[:CANDIDATES]
        return [self._pairs[n] for n in best if scores[n]]

    def nearest(self, message: str) -> TaughtPair | None:
        if exact := self._exact.get(question_key(message)):
            return exact
        candidates = [
            p for p in self._candidates(message) if has_han(p.question) == has_han(message)
        ]
        if not candidates:
            return None
        vector = analyse(message).vector
        cosines = {pair: float(remembered(pair.question).vector @ vector) for pair in candidates}
        ranked = sorted(cosines, key=cosines.__getitem__, reverse=True)[:COMPARED]
        literals = set(_LITERAL.findall(plain(message)))
        odds = {
            pair: encoder().sameness(pair.question, message, cosines[pair])
            for pair in ranked
            if cosines[pair] >= RELATED and set(_LITERAL.findall(plain(pair.question))) == literals
        }
        for pair in odds:
            if odds[pair] >= SAME_WORDS and _content(pair.question) == _content(message):
                return pair
        # The model of differences has seen only related questions, so it is asked about no others.
        best, cosine = ranked[0], cosines[ranked[0]]
        if odds.get(best, 0) >= SAME and cosine >= CLOSE:
            return best
        plausible = odds.get(best, 0) > 0 and cosine > (RELATED + NEAR) / 2
        return replace(best, same=False) if cosine >= NEAR or plausible else None
