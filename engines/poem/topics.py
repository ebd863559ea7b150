"""Takes everyday Chinese and English topics to the words that a Tang poet would use."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random

from engines.poem.rhymes import standard
from engines.script import HAN, as_traditional, simplified, stem

CLASSICAL = 60  # a word that the corpus has this often is used as given
_FILLER = frozenset(
    (
        "给 送给 写给 为 write start "
        "a an the and or of in on at to for with about my your our me i is poem please 的 了 "
        "和 与 在 我 你 他 她 很 是 吧 啊 呢 吗 关于 一首 写 诗 今天 今晚 我们"
    ).split()
)
_FAVOURITES = (
    "明月 梅花 春雨 春風 秋風 夕陽 落花 楊柳 桃花 荷花 菊 竹 松 雪 雲 雁 鶴 蟬 燕 漁舟 "
    "故鄉 離別 相思 故人 江南 洞庭 長安 山寺 溪 泉 瀑布 酒 茶 琴 笛 夜雨 落葉 重陽 登高 春曉"
).split()
_PART = re.compile(rf"([{HAN}]+)|([A-Za-z]+(?:[ -][A-Za-z]+)*)|[^\s,.;:!?、。\"'“”《》「」]+")


@dataclass(frozen=True)
class Topic:
    title: str
    words: tuple[str, ...]  # the poem holds one of them
    imagery: str = ""
    typed: str = ""


def _dictionary() -> dict[str, Topic]:
    found: dict[str, Topic] = {}
    for line in Path(__file__).with_name("topics.txt").read_text("utf-8").splitlines()[1:]:
        title, words, imagery, _ = standard(line).split(" | ")
        topic = Topic(title, tuple(words.split()), imagery.replace(" ", ""))
        found |= dict.fromkeys(line.split(" | ")[3].split(), topic)
    return found


class Topics:
    def __init__(self, counts: Mapping[str, int], writable: Container[str]) -> None:
        self._counts = counts
        self._writable = writable
        self._everyday = _dictionary()
        self._stems = {stem(word): word for word in self._everyday}
        entries = list(dict.fromkeys(self._everyday.values()))
        self._classical = {word: topic for topic in reversed(entries) for word in topic.words}
        self._classical |= {topic.words[0]: topic for topic in reversed(entries)}

    def any(self, random: Random) -> Topic:
        word = random.choice(_FAVOURITES)
        return self._classical.get(word, Topic(word, (word,)))

    def find(self, text: str) -> tuple[list[Topic], list[str]]:
        """Return the topics that a text names, and its words that cannot be used."""
        topics, unusable = [], []
        for part in _PART.finditer(text):
            found = self._chinese(part[1]) if part[1] else self._english(part[0].lower())
            for typed, topic in found:
                if simplified(typed) in _FILLER and len(text.strip()) > len(typed):
                    continue
                if topic:
                    topics.append(Topic(topic.title, topic.words, topic.imagery, typed))
                else:
                    unusable.append(typed)
        return list({topic.words: topic for topic in topics}.values()), unusable

    def _english(self, phrase: str) -> Iterator[tuple[str, Topic | None]]:
        words = re.split("[ -]", phrase)
        while words:
            phrases = ((n, "-".join(words[:n])) for n in (3, 2, 1))
            keys = ((n, key) for n, p in phrases for key in (p, self._stems.get(stem(p), "")))
            n, key = next(((n, key) for n, key in keys if key in self._everyday), (1, ""))
            yield " ".join(words[:n]), self._everyday.get(key)
            words = words[n:]

    def _chinese(self, run: str) -> Iterator[tuple[str, Topic | None]]:
        simple = simplified(run)
        classical = standard(as_traditional(run))
        parts = [slice(*span) for span in self._spans(simple, classical)]
        # A short word that does not fall into known ones is a name, and stays whole.
        if len(run) <= 3 and not any(
            simple[p] in self._everyday or simple[p] in _FILLER for p in parts
        ):
            parts = [slice(None)]
        for part in parts:
            yield run[part], self._topic(simple[part], classical[part])

    def _spans(self, simple: str, classical: str) -> Iterator[tuple[int, int]]:
        start = 0
        while start < len(simple):
            known = (
                end
                for end in range(min(len(simple), start + 6), start + 1, -1)
                if simple[start:end] in self._everyday
                or simple[start:end] in _FILLER
                or classical[start:end] in self._counts
            )
            end = next(known, start + 1)
            yield start, end
            start = end

    def _topic(self, simple: str, word: str) -> Topic | None:
        everyday = self._everyday.get(simple)
        common = len(word) <= 3 and self._counts.get(word[:2], 0) >= CLASSICAL  # as in 洞庭湖
        writable = all(character in self._writable for character in word)
        if everyday and not (writable and (len(word) == 1 or common)):
            return everyday
        kindred = everyday or self._classical.get(word)
        return Topic(word, (word,), kindred.imagery if kindred else "") if writable else None
