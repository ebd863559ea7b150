"""Finds a corpus's words, and which of them are nouns and characters, from how they are used."""

import re
from collections import Counter
from collections.abc import Sequence

from engines.story.lexicon import BEING, NAME, THING
from engines.story.text import WORD

_DETERMINED = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|[Hh]is|[Tt]heir|[Mm]y)(?: old| little| young| poor| great)? ([A-Za-z]{2,})"
    r"(?=[.,;:!?]|'s| (?:was|were|had|said|who|which|of|in|came|went)\b)"
)
_SAYS = "said|answered|replied|cried|asked|thought"
_SPEAKER = re.compile(rf"(?:\" (?:{_SAYS}) (?:the|his|her) |\b[Tt]he (?=\w+ (?:{_SAYS})\b))(\w+)\b(?= (?:{_SAYS})|[.,;])")
_MID_SENTENCE = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")
# These pass the tests of a noun, but no tale is about them.
_EMPTY = frozenset(
    "other others first second third last rest same best one two three time times way ways end "
    "side while moment day days thing things matter place whole middle top bottom midst least "
    "youngest eldest elder younger latter former next little old young poor great own people "
    "lot sort kind piece part morning evening night year years hour head heart hand hands eyes "
    "face feet mouth back arms life mind name voice word words ground world meantime".split()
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
