"""The one tokenizer for training and serving chat.

Chinese is cut by jieba with the model's own words as its dictionary, so a word that the model
lacks falls apart into words or characters that it has. Every word is also read as its pieces.
"""

import io
import re
import warnings
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from engines.runtime.vocabulary import UNKNOWN, Vocabulary
from engines.script import HAN, has_han, plain

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # jieba has invalid escapes and imports pkg_resources
    import jieba as jieba

jieba.setLogLevel("WARNING")

PIECES = 3
GROUPS = (1, PIECES, 1)  # a word, its pieces, and whose word it is
MESSAGE, CONTEXT, REPLY = 24, 16, 28  # the most tokens of each that the model takes
ROLES = ("<message>", "<context>", "<topic>")
COPY = "[]"  # in a reply, it stands for the words of the message that are marked as its topic
VOICES = ("<own zh>", "<own en>", "<other zh>", "<other en>", "<writer zh>", "<writer en>")
_TOKEN = re.compile(rf"([{HAN}]+)|[a-z]+(?:'[a-z]+)?|\d+|\[]|[,.!?:;、\"]")
Word = tuple[str, str]  # and its role


def language(text: str) -> str:
    return "zh" if has_han(text) else "en"


def cut(text: str, segmenter: jieba.Tokenizer) -> list[str]:
    tokens: list[str] = []
    for match in _TOKEN.finditer(plain(text)):
        tokens += segmenter.cut(match[0], HMM=False) if match[1] else [match[0]]
    return tokens


def pieces(word: str) -> list[str]:
    if has_han(word):
        return [f"<{character}>" for character in word[:PIECES]]
    return [f"<{word[:3]}->", f"<{word[:5]}->", f"<-{word[-3:]}>"] if word[0].isalpha() else []


class Tokenizer:
    def __init__(self, vocabulary: Vocabulary, tables: Mapping[str, Mapping[str, object]]) -> None:
        self.vocabulary = vocabulary
        lines = "\n".join(f"{word} {count}" for word, count in tables["dictionary"].items())
        self._segmenter = segmenter = jieba.Tokenizer()
        segmenter.FREQ, total = segmenter.gen_pfdict(io.BytesIO((lines or "的 1").encode()))
        segmenter.total, segmenter.initialized = total, True

    def cut(self, text: str) -> list[str]:
        return cut(text, self._segmenter)

    def row(self, word: str, role: str) -> tuple[int, ...]:
        hint = self.vocabulary.hint
        parts = [*map(hint, pieces(word)), *[0] * PIECES][:PIECES]
        return (self.vocabulary.token(word), *parts, hint(role))

    def marked(self, text: str, topic: tuple[int, int]) -> list[Word]:
        """Cut a message, and tell which of its words are within the topic."""
        start, end = topic
        parts = (text[:start], "<message>"), (text[start:end], "<topic>"), (text[end:], "<message>")
        return [(word, role) for part, role in parts for word in self.cut(part)]

    def source(self, context: list[str], message: list[Word]) -> NDArray[np.int32]:
        """Return the rows that the encoder reads. Of a long message it reads the two ends."""
        if len(message) > MESSAGE:
            message = message[: MESSAGE // 2] + message[-MESSAGE // 2 :]
        rows = [self.row(word, "<context>") for word in context[-CONTEXT:]]
        rows += [self.row(word, role) for word, role in message]
        return np.array(
            rows or [(0,) * (1 + PIECES) + (self.vocabulary.hint("<message>"),)], np.int32
        )

    def steering(self, voice: str, mood: str, act: str) -> list[int]:
        """Return the hints that the decoder reads beside each word."""
        return list(map(self.vocabulary.hint, (f"<mood {mood}>", f"<act {act}>", "", voice)))

    def reply(self, text: str) -> list[int]:
        """Return the tokens that the decoder would write for a text."""
        ids = map(self.vocabulary.token, self.cut(text)[:REPLY])
        return [n if n < self.vocabulary.outputs else UNKNOWN for n in ids]
