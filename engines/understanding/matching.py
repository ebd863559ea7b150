"""Finds the taught question that a message most resembles, in other words or another order."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from engines.script import HAN, plain

_OPPOSED = "<opposed>"
ALIKE = 0.6  # the least cosine similarity that counts as the same question
_LIGHT = frozenset(
    (
        "a an the is are am was be do does did can could would will you your i me my we our "
        "us it its s to of for in on at this that there what which how tell please know like "
        "about and so hey hi 的 了 吗 呢 啊 吧 呀 是 你 您 我 们 请 问 一 下 个 有 在 什 么 "
        "怎 样 能 可 以 这 那 告 诉 知 道 想"
    ).split()
)
# A question with one of these never matches one without.
_OPPOSING = re.compile(r"\b(not|never|no|off|without|cannot|clos\w+)\b|n't|[不没别关]")
_SAME = (
    (r"(.)[不没]\1", r"\1"),
    (r"\b(when|what time|hours?)\b", " time "),
    (r"\b(where|address|locat\w+)\b", " place "),
    (r"\b(how much|costs?|prices?)\b", " price "),
    (r"什么时候|几点|何时|啥时候", "时间"),
    (r"在哪[里儿]?|哪[里儿]|什么地方|位置", "地址"),
    (r"多少钱|价钱|费用", "价格"),
)


def _features(text: str) -> dict[str, float]:
    """Weigh a text's word stems, characters and character pairs. Function words count little."""
    text = plain(text)
    for pattern, same in _SAME:
        text = re.sub(pattern, same, text)
    units = re.findall(rf"[{HAN}]|[^\W_{HAN}]+", text) or [text]
    found = {
        re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", u): 0.2 if u in _LIGHT else 1.0 for u in units
    }
    if _OPPOSING.search(text):
        found[_OPPOSED] = 0.2
    for pair in re.findall(rf"(?=([{HAN}]{{2}}))", text):
        if _LIGHT.isdisjoint(pair):
            found[pair] = 0.6
    return found


class Matcher:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._answers: list[str] = []
        postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for n, (question, answer) in enumerate(pairs):
            self._answers.append(answer)
            for feature, weight in _features(question).items():
                postings[feature][n] = weight
        counts = Counter({feature: len(found) for feature, found in postings.items()})
        self._rarity = {feature: 1 / (1 + math.log(count) / 4) for feature, count in counts.items()}
        self._postings = {
            feature: (np.array(list(found)), np.array(list(found.values())) * self._rarity[feature])
            for feature, found in postings.items()
        }
        self._opposed = np.isin(range(len(self._answers)), list(postings[_OPPOSED]))
        self._norms = np.zeros(len(self._answers))
        for rows, weights in self._postings.values():
            self._norms[rows] += weights**2

    def match(self, message: str) -> tuple[float, str]:
        """Return how like the nearest question is and its answer, or nothing if none is near."""
        features = {f: weight * self._rarity.get(f, 1) for f, weight in _features(message).items()}
        scores = np.zeros(len(self._answers))
        for feature in features.keys() & self._postings.keys():
            rows, weights = self._postings[feature]
            scores[rows] += features[feature] * weights
        scores /= np.sqrt(self._norms * sum(weight**2 for weight in features.values()))
        scores[self._opposed != (_OPPOSED in features)] = 0
        best = float(scores.max(initial=0))
        return (best, self._answers[scores.argmax()]) if best >= ALIKE else (0.0, "")
