"""An operator's own prose, as far as serving needs to know it: its words and their counts."""

import math
from collections import Counter
from collections.abc import Mapping

from engines.story.text import WORD

MARGIN = 0.5  # nats a word, by which a text must be likelier in the prose to count as nearer
_UNSEEN = 2e-6  # the probability of a word that a body of text lacks


class OwnProse:
    def __init__(self, spelled: Mapping[str, int]) -> None:
        self.spelled = spelled
        self._counts: Counter[str] = Counter()
        for word, count in spelled.items():
            self._counts[word.lower()] += count

    def is_nearer(self, text: str, other: Mapping[str, int]) -> bool:
        """Tell whether a text's words are more like this prose than like some other counts."""
        words = WORD.findall(text.lower())

        def likelihood(counts: Mapping[str, int]) -> float:
            total = sum(counts.values())
            return sum(math.log(counts.get(word, 0) / total + _UNSEEN) for word in words)

        return likelihood(self._counts) - likelihood(other) > MARGIN * len(words)
