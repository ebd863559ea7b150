"""Tells from the names of columns or keys which holds the question and which the answer."""

import re
from dataclasses import dataclass
from functools import lru_cache

from engines.script import simplified
from trainers.data.reading import Unreadable
from trainers.data.tables import words_of

# The surest names come first. A column named for a speaker may hold only that person's name.
_QUESTION = """question 问题 提问 问句 问 q instruction prompt query ask вопрос frage pregunta
    input 输入 message 消息 post src user customer client human 用户 客户 顾客""".split()
_ANSWER = """answer 回答 答案 答复 回复 答 a response reply completion ответ antwort respuesta
    output 输出 tgt bot chatbot assistant agent gpt 机器人 助手 客服""".split()
_EITHER = ("message", "消息")  # as in "bot message"
_FILLERS = "text content column col field the standard 内容 标准 的 列".split()
_PIECE = re.compile("|".join(sorted([*_QUESTION, *_ANSWER, *_FILLERS], key=len, reverse=True)))
_INSTRUCTION = ("instruction", "prompt")
_MATERIAL = ("input", "context")  # what an instruction is to be applied to, in Alpaca's format


@dataclass(frozen=True)
class Columns:
    question: tuple[int, ...]
    answer: int

    def pair(self, cells: list[str]) -> list[str]:
        return [" ".join(cells[n] for n in self.question), cells[self.answer]]


def _known_words(name: str) -> list[str]:
    """Return the words of a name, if all of them are such as a header has."""
    found = []
    for word in map(simplified, words_of(name)) if len(name) < 40 else ():
        word = word.rstrip("0123456789")
        word = word.removesuffix("s") if len(word) > 3 else word
        pieces = _PIECE.findall(word)
        # Chinese puts no spaces between words.
        if "".join(pieces) != word or (word.isascii() and len(pieces) > 1):
            return []
        found += pieces
    return found


def _rank(words: list[str], own: list[str], other: list[str]) -> int | None:
    if any(word in other and word not in _EITHER for word in words):
        return None
    return min((own.index(word) for word in words if word in own), default=None)


def _best(names: list[list[str]], own: list[str], other: list[str]) -> int | None:
    """Return the column with the surest name, unless another has one as sure."""
    ranks = [_rank(words, own, other) for words in names]
    best = min((rank for rank in ranks if rank is not None), default=-1)
    return ranks.index(best) if ranks.count(best) == 1 else None


@lru_cache(64)
def columns_of(header: tuple[str, ...]) -> Columns | None:
    names = [*map(_known_words, header)]
    question, answer = _best(names, _QUESTION, _ANSWER), _best(names, _ANSWER, _QUESTION)
    if question is None or answer is None:
        return None
    applied = any(word in _INSTRUCTION for word in names[question])
    material = [n for n, name in enumerate(header) if applied and name.strip().lower() in _MATERIAL]
    return Columns((question, *material), answer)


def is_header(cells: list[str]) -> bool:
    """Tell whether a row names columns, even if it leaves open which is which."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if len(filled) < 2:
        return False
    if columns_of(tuple(cells)) and not any(cell.endswith((*"!?！？。",)) for cell in filled):
        return True
    names = [*map(_known_words, filled)]
    are_labels = all(re.fullmatch(r"[\w#][\w /()-]{0,24}", cell) for cell in filled)
    # "Question" heads a column whatever stands beside it, but "a" or "bot" may be a message.
    sure = any(word in (*_QUESTION[:3], *_ANSWER[:5]) for words in names for word in words)
    return are_labels and (sure or sum(map(bool, names)) > 1)


def require_columns(header: list[str]) -> Columns:
    if columns := columns_of(tuple(header)):
        return columns
    raise Unreadable(
        f"has the columns {', '.join(f'“{cell.strip()}”' for cell in header if cell.strip())}. "
        "Which is the question, and which the answer? Name them question and answer in the "
        "first row."
    )
