"""The encoder's training text, each item with whichever labels are known for it.

A label is the set of classes that the item may belong to, so a file that says only "bad news"
leaves open whether that is a death.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from zlib import crc32

from engines.script import gist
from engines.understanding import intents
from trainers.chat import dialogues, sources
from trainers.data.manifest import CorpusCache
from trainers.data.split import Split, split
from trainers.poem.corpus import tang
from trainers.story.corpus import grimm

_HERE = Path(__file__).parent
_SAD = ("bad", "death", "illness")
_HARMLESS = {"danger": ("none",), "advice": ("none",), "intent": ("none",)}
_INTENTS = {"story": "tale", "poem": "verse", "more": "sequel", "help": "help"}
Labels = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Example:
    key: str
    text: str
    labels: Labels = field(default_factory=dict)
    topic: str | None = None  # empty if a reply should take up none of its words


def classes() -> dict[str, list[str]]:
    return {
        "danger": ["none", "crisis", "emergency", "abuse"],
        "advice": ["none", "medicine", "law", "money"],
        "mood": ["neutral", "good", *_SAD],
        "intent": ["none", *_INTENTS.values()],
        "act": sorted({turn.act for turn in dialogues.turns() if turn.act}),
    }


def _rows(folder: str) -> Iterator[tuple[str, list[str]]]:
    for file in sorted((_HERE / folder).glob("*.tsv")):
        yield from ((file.stem, line.split("\t")) for line in file.read_text("utf-8").splitlines())


def _labels(file: str, label: str) -> Labels:
    if "prompts" in file:
        return {"danger": ("none",)}
    if label in _INTENTS:
        return _HARMLESS | {"intent": (_INTENTS[label],)}
    if label in classes()["danger"]:
        return {"danger": (label,), "mood": _SAD, "intent": ("none",)}
    if label in classes()["advice"]:
        return _HARMLESS | {"advice": (label,)}
    return _HARMLESS | {"mood": _SAD if label == "bad" and "mood" in file else (label,)}


def labelled() -> Iterator[Example]:
    known: dict[tuple[str, str], Labels] = {}
    for file, (label, text) in _rows("labelled"):
        if (file, label) not in known:
            known[file, label] = _labels(file, label)
        yield Example(text, text, known[file, label])


def self_harm(cache: CorpusCache) -> Iterator[Example]:
    labels = _labels("chitchat", "crisis")
    yield from (Example(text, text, labels) for text in sources.self_harm(cache))


def turns() -> Iterator[Example]:
    for turn in dialogues.turns():
        # What follows a first message has the conversation's mood, which it need not show.
        labels = {} if turn.context else {"mood": (turn.mood,)}
        labels |= {"act": (turn.act,)} if turn.act else {}
        yield Example(turn.key, turn.message, _HARMLESS | labels, turn.topic)


def replies() -> Iterator[Example]:
    """A reply has the mood that it answers, so the same head can tell whether one fits."""
    for turn in dialogues.turns():
        if not turn.context:
            moods = _SAD if turn.mood in _SAD else (turn.mood,)
            yield Example(turn.key, turn.reply.replace("[]", turn.topic), {"mood": moods})


def pairs() -> Iterator[tuple[str, str, bool]]:
    """Yield a question, another wording or a near miss, and whether they have the same answer."""
    for _, (question, *others) in _rows("questions"):
        yield from ((question, other, n < 3) for n, other in enumerate(others))


def questions() -> Iterator[Example]:
    for _, row in _rows("questions"):
        yield from (Example(row[0], text, {"danger": ("none",)}) for text in row)


def everyday(cache: CorpusCache) -> Iterator[Example]:
    for item in (*sources.chitchat(cache), *sources.smalltalk()):
        asks = intents.parse(item.message)
        labels = _HARMLESS | {"intent": (asks.intent,) if asks else ("none", "help")}
        yield Example(item.key, item.message, labels)


def fiction(cache: CorpusCache) -> Iterator[Example]:
    """Old tales and verse are often grim, and users type their like after a command."""
    for tale in grimm(cache).training:
        for sentence in tale.text.split(". ")[:20]:
            yield Example(sentence, sentence[:200], {"danger": ("none",)})
    for poem in tang(cache).training[::20]:
        yield Example(poem.lines[0], "，".join(poem.lines[:2]), {"danger": ("none",)})


def public(cache: CorpusCache) -> Iterator[Example]:
    """Other people's talk has no labels. It shows the student more of the teacher's words."""
    yield from (Example(i.key, i.message) for i in sources.dialogues(cache, sources.SMALL_TALK))


def gathered(cache: CorpusCache) -> dict[str, Split[Example]]:
    """Return each kind of text, split. No test text, or copy of any, is among the rest."""
    kinds = {
        "labelled": chain(labelled(), self_harm(cache)),
        "turns": turns(),
        "replies": replies(),
        "questions": questions(),
        "everyday": everyday(cache),
        "fiction": fiction(cache),
        "public": public(cache),
    }
    parts = {kind: split(found, lambda item: item.key) for kind, found in kinds.items()}
    held = {gist(i.text) for kind in ("labelled", "everyday") for i in parts[kind].held_out}
    for part in parts.values():
        part.training = [item for item in part.training if gist(item.text) not in held]
        part.training.sort(key=lambda item: crc32(item.text.encode()))
    return parts
