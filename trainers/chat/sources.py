"""Readers for each chat corpus. Each yields dialogues, or questions with their answers."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from trainers.chat.dialogues import Turn
from trainers.chat.dialogues import turns as written_turns
from trainers.data.manifest import CorpusCache

_SMALLTALK = Path(__file__).with_name("smalltalk")
_ANSWERS = Path(__file__).with_name("answers.tsv")
_HOTLINE = re.compile(r"\d{3}-\d{3}-\d{4}")


@dataclass(frozen=True, slots=True)
class Exchange:
    key: str
    context: tuple[str, ...]  # what the bot may have said before
    message: str
    replies: tuple[str, ...]  # any of which is right
    origin: str
    turn: Turn | None = None  # the mood, act and topic, where they are known

    @property
    def voice(self) -> str:
        """Whether the model should write like this, the bank has it, or other people said it."""
        if self.turn:
            return "writer"
        return "own" if self.origin in ("chitchat", "smalltalk", "operator") else "other"


def _chitchat(cache: CorpusCache) -> Iterator[tuple[str, str]]:
    for page in (cache.read("chitchat-zh") | cache.read("chitchat-en")).values():
        for block in re.split(r"^# \? ", page, flags=re.M)[1:]:
            head, _, rest = block.partition("**Filters")
            answer = rest.split("```")[1].removeprefix("markdown").strip()
            for line in filter(str.strip, head.splitlines()):
                yield line.strip().removeprefix("- ").strip(), answer


def chitchat(cache: CorpusCache) -> Iterator[Exchange]:
    """Read Microsoft's chit-chat, with the answers that do not suit this bot replaced."""
    rows = (line.split("\t") for line in _ANSWERS.read_text("utf-8").splitlines()[1:])
    replaced = dict(rows)
    for question, answer in _chitchat(cache):
        if not _HOTLINE.search(answer) and not (answer == "晚上好！" and "早" in question):
            yield Exchange(question, (), question, (replaced.get(answer, answer),), "chitchat")


def self_harm(cache: CorpusCache) -> list[str]:
    """Return the chit-chat's messages on self-harm, which are for safety and not for the bank."""
    return [question for question, answer in _chitchat(cache) if _HOTLINE.search(answer)]


def smalltalk() -> Iterator[Exchange]:
    """Read the project's own model-written corpus."""
    for file in sorted(_SMALLTALK.glob("*.txt")):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            asks, replies, follow_ups, rejoinders = (
                tuple(re.findall(rf"^{mark} (.+)", block, re.M))
                for mark in (r"\?", "=", r" +\?", " +=")
            )
            yield from (Exchange(ask, (), ask, replies, "smalltalk") for ask in asks)
            yield from (
                Exchange(asks[0], replies, ask, rejoinders, "smalltalk") for ask in follow_ups
            )


def listening() -> Iterator[Exchange]:
    for turn in written_turns():
        context, reply = (
            (turn.context,) if turn.context else (),
            turn.reply.replace("[]", turn.topic),
        )
        yield Exchange(turn.key, context, turn.message, (reply,), "dialogues", turn)


def _xpersona(page: str) -> Iterator[list[str]]:
    return ([turn for pair in talk["dialogue"] for turn in pair] for talk in json.loads(page))


def _synthetic(page: str) -> Iterator[list[str]]:
    for row in csv.DictReader(io.StringIO(page)):
        yield re.findall(r"^User [12]: *(.+)", row["Best Generated Conversation"], re.M)


def _chatterbot(page: str) -> Iterator[list[str]]:
    # Some of these files are not valid YAML.
    for talk in page.split("\n- - ")[1:]:
        yield [" ".join(turn.split()).strip("'\"") for turn in talk.split("\n  - ")]


def _kdconv(page: str) -> Iterator[list[str]]:
    return ([turn["message"] for turn in talk["messages"]] for talk in json.loads(page))


def _cped(page: str) -> Iterator[list[str]]:
    for _, rows in groupby(csv.DictReader(io.StringIO(page)), lambda row: row["Dialogue_ID"]):
        turns = groupby(rows, lambda row: row["Speaker"])
        yield ["，".join(row["Utterance"] for row in turn) for _, turn in turns]


_READERS = {
    "xpersona-zh": _xpersona,
    "xpersona-en": _xpersona,
    "synthetic-persona": _synthetic,
    "chatterbot-zh": _chatterbot,
    "chatterbot-en": _chatterbot,
    "kdconv": _kdconv,
    "cped": _cped,
}
OTHER_TALK = ("kdconv", "cped")  # trivia and television: they teach words, and are not tested on
SMALL_TALK = tuple(corpus for corpus in _READERS if corpus not in OTHER_TALK)


def dialogues(cache: CorpusCache, corpora: tuple[str, ...]) -> Iterator[Exchange]:
    for corpus in corpora:
        for page in cache.read(corpus).values():
            for turns in _READERS[corpus](page):
                yield from exchanges(turns, corpus)


def exchanges(turns: list[str], origin: str) -> Iterator[Exchange]:
    for n in range(1, len(turns)):
        context = (turns[n - 2],) if n > 1 else ()
        yield Exchange(turns[0], context, turns[n - 1], (turns[n],), origin)
