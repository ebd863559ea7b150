"""Reads the model-written dialogues that teach the seq2seq model to listen.

A line is `MOOD<TAB>MESSAGE<TAB>REPLY`. A `+` before the mood continues the line above. The words
that the reply takes from the message, its topic, are in square brackets in both.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from engines.understanding.encoder import FOLLOW_UP

_FOLDER = Path(__file__).with_name("dialogues")
_TOPIC = re.compile(r"\[(.+?)\]")
_OPENING = re.compile(r".*?(?:[.!?。！？]|$)")
REUSED = 3  # a whole reply that comes up this often is taken not to hang on one message's details
COMMON = 5  # a way to open a reply counts as a dialogue act if it comes up this often


@dataclass(frozen=True)
class Turn:
    key: str  # the first message of its conversation
    mood: str
    context: str  # the bot's last reply
    message: str
    topic: str
    reply: str  # with `[]` in the topic's place
    act: str = ""  # the kind of reply, named by how it opens, such as "good luck with []."


def _act(reply: str) -> str:
    opening = _OPENING.match(reply)
    assert opening
    return re.sub(r"(?:\b(?:the|your|an?) |你的?)\[\]", "[]", opening[0].lower())


@cache
def turns() -> list[Turn]:
    found: list[Turn] = []
    for file in sorted(_FOLDER.glob("*.tsv")):
        key = said = ""
        for line in file.read_text("utf-8").splitlines():
            mood, message, reply = line.split("\t")
            topic, message = _TOPIC.search(message), _TOPIC.sub(r"\1", message)
            if not mood.startswith("+"):
                key, said = message, ""
            marked = _TOPIC.sub("[]", reply)
            act = FOLLOW_UP if said else _act(marked)
            found.append(
                Turn(key, mood.lstrip("+"), said, message, topic[1] if topic else "", marked, act)
            )
            said = _TOPIC.sub(r"\1", reply)
    counts = Counter(turn.act for turn in found)
    return [turn if counts[turn.act] >= COMMON else replace(turn, act="") for turn in found]


def phrasings(found: Collection[Turn]) -> dict[str, list[str]]:
    """Return the replies that suit many messages: by act, or for a follow-up by its mood."""
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for turn in found:
        groups[turn.act + turn.mood * (turn.act == FOLLOW_UP)][turn.reply] += 1
    groups.pop("", None)
    return {
        name: sorted(reply for reply, n in counts.items() if n >= REUSED)
        for name, counts in sorted(groups.items())
    }
