"""Turns what the user typed into the first words of a tale, and finds whom it is about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from engines.runtime.fingerprints import Known
from engines.story.lexicon import BEING, NAME, THING, Lexicon, unfinished
from engines.story.ranking import ranked_cast
from engines.story.text import is_plural, readable

_ARTICLES = frozenset(["a", "an"])
_DEFINITE = frozenset(("the my our your his her their").split())
_NUMBERS = frozenset(("two three four five six seven eight nine ten twelve some").split())
_LINKS = frozenset(("and of who that which whose with without in on at from named called").split())
# No noun phrase has one of these before its noun.
_CLAUSAL = frozenset(
    (
        "once there one when while as if after before long many far deep in on at by of to it "
        "he she i we they you this is was were are had has every each early late now then so "
        "but and"
    ).split()
)
_MASS = re.compile(
    r".*(ship|ness|hood|ity|ence|dom)$|love|courage|magic|winter|summer|spring|"
    r"autumn|snow|rain|gold|luck|hope|war|peace|music|space|greed|death|money"
)
# "About noon the king woke" is an opening.
_ASKING = re.compile(
    r"^(?:(?i:(?:tell me )?an? (?:\w+ )?(?:story|tale) about)|about|"
    r"About(?= an? \w+( \w+)?$)) (?=\S)"
)
_VOWEL = re.compile(r"[aeio]|u(?!ni|s[eu])|hour|hon[eo]")
_LEADS = (
    "There was once",
    "Once upon a time there was",
    "There was once on a time",
    "Long ago there was",
)


@dataclass(frozen=True)
class Phrasebook:
    """What the model's tables know about English."""

    lexicon: Lexicon
    counts: Mapping[str, int]
    nouns: Mapping[str, int]
    triples: Known  # phrasing that is known to be English
    runs: Known  # of words in the corpus
    style: str = "grimm"

    def knows(self, word: str) -> bool:
        return word in self.counts or word.lower() in self.counts

    def kind(self, word: str, starts_sentence: bool = False) -> int:
        """Tell what kind of noun a word is, or 0. One that no tale has is taken to be a noun."""
        word = word.removesuffix("'s")
        listed = self.nouns.get(word.lower(), 0)
        if word[:1].isupper() and word != "I" and listed in (0, NAME):
            common = starts_sentence and not listed and word.lower() in self.counts
            return 0 if common else NAME
        doubtful = word.endswith(("y", "ed", "ing", "ous", "ful", "est", "pt", "s"))
        return listed or (0 if self.knows(word) else THING if doubtful else BEING)

    def is_cut_short(self, text: str) -> bool:
        """Tell whether a text stops inside a word: `pri` does, while `prince` and `Sam` do not."""
        last = unfinished(text)
        if not last or (last[0].isupper() and len(last) > 2 and last.lower() not in self.counts):
            return False
        longer = sum(self.counts.get(word, 0) for word in self.lexicon.completions(last))
        return longer > 100 * self.counts.get(last, self.counts.get(last.lower(), 0))

    def whole_words(self, text: str) -> str:
        return text.removesuffix(unfinished(text)) if self.is_cut_short(text) else text

    def cast(self, text: str) -> list[str]:
        return ranked_cast(text, self.kind)

    def begin(self, typed: str, random: Random) -> str:
        """Return a tale's first words: the user's own, or a start that names their subject."""
        subject = _ASKING.sub("", typed)
        if re.fullmatch(r"(me|you|us|(some|any)thing( \w+)?)\W*", subject):
            return f"{random.choice(_LEADS)} a"
        if not (noun := self._head(subject)):
            return typed if subject == typed else f"This is the tale of {subject.rstrip('.!?')}."
        if subject == typed and typed[0].isupper():
            words = typed.split()
            return f"{typed} once" if _LINKS.isdisjoint(words) else typed
        first, lead = subject.split()[0].lower(), random.choice(_LEADS)
        if first in _ARTICLES:
            return f"{lead} {subject}"
        if first in _DEFINITE or subject[0].isupper():
            return f"This is the tale of {subject}. {subject[0].upper()}{subject[1:]}"
        if (counted := first in _NUMBERS or first.isdigit()) or is_plural(noun):
            return f"{lead.replace('was', 'were')} {'' if counted else 'some '}{subject}"
        if _MASS.fullmatch(noun) and noun != "ship":
            return f"This is a tale of {subject}. {lead} a"
        return f"{lead} {'an' if _VOWEL.match(first) else 'a'} {subject}"

    def _head(self, text: str) -> str:
        """Return the noun that a bare noun phrase is built on, or nothing if it is not one."""
        words = readable(text).split()
        if (
            not 0 < len(words) <= 12
            or not re.fullmatch(r"\w[\w' -]*[^\n -~]*", text)
            or self.is_cut_short(text)
        ):
            return ""
        head = ""
        for n, word in enumerate(words):
            if head and word in _LINKS:
                dangling = words[-1] in _LINKS | _ARTICLES | _DEFINITE | _CLAUSAL
                return (
                    ""
                    if dangling or {"was", "were", "had", "went", "lived"} & set(words[n + 2 :])
                    else head
                )
            if word.lower() in _CLAUSAL:
                return ""
            if self.kind(word, n == 0) or _MASS.fullmatch(word):
                head = word
            elif head:
                return ""
        return head
