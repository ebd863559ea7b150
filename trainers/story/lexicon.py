"""Finds a corpus's words, and which of them are nouns and characters, from how they are used."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from engines.story.lexicon import BEING, NAME, THING
from engines.story.text import SAYS, WORD
from trainers.recipe import Corpus
from trainers.story.corpus import Tale

RARE_WORD = 3
# Innocent in an old tale, but not in a message to a friend.
_COARSE = frozenset(("ass asses ass's bitch cock cocks cock's pussy booby tit damn damned").split())
_DETERMINED = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|[Hh]is|[Tt]heir|[Mm]y)(?: old| little| young| poor| great)? ([A-Za-z]{2,})"
    r"(?=[.,;:!?]|'s| (?:was|were|had|said|who|which|of|in|came|went)\b)"
)
_SPEAKER = re.compile(
    rf"(?:\" (?:{SAYS}) (?:the|his|her) |"
    rf"\b[Tt]he (?=\w+ (?:{SAYS})\b))(\w+)\b(?= (?:{SAYS})|[.,;])"
)
_MID_SENTENCE = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")
# These pass the tests of a noun, but no tale is about them.
_EMPTY = frozenset(
    (
        "other others first second third last rest same best one two three time times way "
        "ways end side while moment day days thing things matter place whole middle top "
        "bottom midst least youngest eldest elder younger latter former next little old young "
        "poor great own people lot sort kind piece part morning evening night year years hour "
        "head heart hand hands eyes face feet mouth back arms life mind name voice word words "
        "ground world meantime"
    ).split()
)


def survey_words(texts: Sequence[str]) -> tuple[Counter[str], dict[str, int]]:
    """Count the words as spelled, and give each noun, in lower case, its kind."""
    text = "\n".join(texts)
    spelled = Counter(WORD.findall(text))
    lowered: Counter[str] = Counter()
    for word, count in spelled.items():
        lowered[word.lower()] += count
    determined = Counter(word.lower() for word in _DETERMINED.findall(text))
    speakers = Counter(word.lower() for word in _SPEAKER.findall(text))
    nouns = {
        word.lower(): NAME
        for word, count in Counter(_MID_SENTENCE.findall(text)).items()
        if count >= 2 and spelled[word.lower()] < count / 10
    }
    for word, count in determined.items():
        if count >= max(2, lowered[word] / 12) and word not in _EMPTY:
            nouns[word] = BEING if speakers[word] >= max(2, lowered[word] / 150) else THING
    return spelled, nouns


def writable(corpus: Corpus[Tale], spelled: Counter[str], nouns: dict[str, int]) -> dict[str, int]:
    """Choose the words that may be written, with their counts.

    From the pre-training books that means words that several of them use, which leaves out
    misprints and dialect, and no names, which would wander into other people's tales.
    """
    chosen, base = (
        {word for tale in part.training if not tale.scene for word in WORD.findall(tale.text)}
        for part in (corpus.own, corpus.base)
    )
    chosen.update(word for word in base if spelled[word] >= RARE_WORD and not word[1:].isupper())
    books: defaultdict[str, set[str]] = defaultdict(set)
    for tale in corpus.general:
        books[tale.key].update(WORD.findall(tale.text))
    spread = Counter(word for words in books.values() for word in words)
    chosen.update(word for word, count in spread.items() if count >= RARE_WORD and word.islower())
    chosen.update(
        word
        for word in spread
        if word.istitle() and spread[word] >= 6 and nouns.get(word.lower()) != NAME
    )
    return {
        w: count for w, count in spelled.most_common() if w in chosen and w.lower() not in _COARSE
    }
