"""The one tokenizer for training and serving chat.

Chinese is cut by jieba with the model's own words as its dictionary, so a word that the model
lacks falls apart into words or characters that it has. Every word is also read as its pieces.
"""

import io
import re
import warnings
from collections.abc import Iterable, Mapping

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
ROLES = ("<message>", "<context>")
VOICES = ("<own zh>", "<own en>", "<other zh>", "<other en>")
_TOKEN = re.compile(rf"([{HAN}]+)|[a-z]+(?:'[a-z]+)?|\d+|[,.!?:;、\"]")
_WIDE = str.maketrans(",.!?:;", "，。！？：；")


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
        self._capitals = tables["capitals"]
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

    def source(self, context: list[str], message: list[str]) -> NDArray[np.int32]:
        """Return the rows that the encoder reads. Of a long message it reads the two ends."""
        if len(message) > MESSAGE:
            message = message[: MESSAGE // 2] + message[-MESSAGE // 2 :]
        rows = [self.row(word, "<context>") for word in context[-CONTEXT:]]
        rows += [self.row(word, "<message>") for word in message]
        return np.array(
            rows or [(0,) * (1 + PIECES) + (self.vocabulary.hint("<message>"),)], np.int32
        )

    def reply(self, text: str) -> list[int]:
        """Return the tokens that the decoder would write for a text."""
        ids = map(self.vocabulary.token, self.cut(text)[:REPLY])
        return [n if n < self.vocabulary.outputs else UNKNOWN for n in ids]

    def join(self, words: Iterable[str]) -> str:
        """Write words out as a person would."""
        text = " ".join(str(self._capitals.get(word, word)) for word in words)
        if has_han(text):
            text = re.sub(r"(?<![A-Za-z]) | (?![A-Za-z])", "", text).translate(_WIDE)
            return re.sub(r'"([^"]*)"', r"“\1”", text)
        text = re.sub(r'" ([^"]*) "', r'"\1"', re.sub(r" ([,.!?:;])", r"\1", text))
        return re.sub(r"(^|[.!?]\"? |\")([a-z])", lambda m: m[1] + m[2].upper(), text)
