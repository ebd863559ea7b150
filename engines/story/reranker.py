"""Decides which of several next sentences a tale should take, and which it must not."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from engines.story.cast import SPEAKER, Cast
from engines.story.lexicon import unfinished
from engines.story.opening import Phrasebook
from engines.story.text import RUN, WORD

LOOP = 6  # so many words in a row never come twice
SUBSTANCE = 1.2  # the weight of its words' rarity: the likeliest sentences say nothing
FLUENCY = 12  # the weight of the model's own log-probability, for each character
_MISPUNCTUATED = re.compile(
    r'\w"\w|\s"\s|\s[.,;:!?-]|\s\s|[,;:!?.][A-Za-z,;:.!?]|""|[\s]"[.,;:!?]|(?:[.\n] ?|'
    r'[!?] (?<!" ))[a-z]'
    r"|\b(\w+) \1\b|\b(?:the|an?|and|his|their|my|of)[.!?,;:]"
)


def _runs(words: Sequence[str], length: int, first_end: int = 0) -> list[tuple[str, ...]]:
    ends = range(max(length, first_end), len(words) + 1)
    return [tuple(words[end - length : end]) for end in ends]


def _lowered(text: str) -> list[str]:
    return WORD.findall(text.lower())


class Reranker:
    """Weighs what could follow one particular text."""

    def __init__(self, text: str, cast: Cast, words: Phrasebook) -> None:
        self.start = len(text)
        self._text = text = text.removesuffix(unfinished(text))
        self._cast = cast
        self._corpus, self._counts = words.runs, words.counts
        self._words = _lowered(text)
        self._triples = set(_runs(self._words, 3))
        self._loops = set(_runs(self._words, LOOP))
        self._talk = text[-250:].count('"') // 2
        self._longing = min(1.5, cast.absence() / 100)

    def objects(self, before: str, word: str) -> bool:
        """Tell whether a word should be drawn again, which is cheaper than losing its sentence."""
        if not word[0].isalpha():
            return False
        latest = _lowered(f"{before[-100:]} {word}")[-RUN:]
        return tuple(latest[-LOOP:]) in self._loops or " ".join(latest) in self._corpus

    def merit(self, sentence: str, log_probability: float) -> float:
        """Reward fluency and a steady cast. Likelihood alone would pick stock phrases."""
        cast, spelled = self._cast, WORD.findall(sentence.replace("'s", ""))
        words = [word.lower() for word in spelled]
        speakers = SPEAKER.findall(sentence)
        strangers = len(set(filter(cast.is_stranger, spelled)))
        repeats = sum(count - 1 for word, count in Counter(words).items() if len(word) > 4)
        commonness = sum(math.log(max(100, self._counts.get(word, 300))) for word in words)
        echoes = sum(triple in self._triples for triple in _runs(words, 3))
        return (
            FLUENCY * log_probability / (len(sentence) + 8)
            - SUBSTANCE * commonness / max(1, len(words))
            + self._longing * (cast.hero.lower() in words)
            - strangers * min(1.2, 0.35 * len(cast.members))
            - 0.7 * repeats
            - 0.35 * echoes
            - 1.5 * (bool(speakers) and speakers[:1] == cast.last_speaker)
            - 0.35 * self._talk * ('"' in sentence)
            - max(0, 60 - len(sentence)) / 40
            - max(0, len(sentence) - 130) / 100
        )

    def forbids(self, sentence: str) -> bool:
        """Tell whether a sentence is mispunctuated, loops, or recites the corpus."""
        joined, start = self._text + sentence, len(self._text)
        if any(found.end() > self.start for found in _MISPUNCTUATED.finditer(joined, start - 1)):
            return True
        words, first = _lowered(joined), len(self._words) + 1
        fresh = _runs(words, LOOP, first)
        if len(set(fresh) - self._loops) < len(fresh):
            return True
        return any(" ".join(run) in self._corpus for run in _runs(words, RUN, first))
