"""Finds the people, creatures, things and places that a request names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from engines.story.plots import english
from engines.story.plots.english import ADJECTIVES, FUNCTION, IS_FEMALE, KNOWN, TRAITS, singular

TOKEN = re.compile(r"(?:Mrs?|Ms|Dr)\.|[^\W_]+(?:[-'][^\W_]+)*|[.,;:!?\"]")
LONGEST_NAME = 30
_OWNERS = frozenset("my our your his her their its".split())
_NUMBERS = frozenset("two three four five six seven eight nine ten some 2 3 4 5".split())
_DETERMINERS = _OWNERS | _NUMBERS | {"a", "an", "the", "one"}
# These take a capital and are nobody's name.
_PROPER = re.compile(
    r"christmas|halloween|easter|hanukkah|diwali|eid|ramadan|thanksgiving|\w+day|mars|earth|"
    r"jupiter|saturn|venus|english|chinese|lego|lunar|santa|claus|north|new|year'?s?|valentine'?s?"
)


@dataclass(frozen=True)
class Mention:
    start: int
    end: int  # the tokens that it covers
    name: str = ""
    noun: str = ""  # in the singular
    modifiers: tuple[str, ...] = ()
    determiner: str = ""
    plural: bool = False
    before: str = ""  # the word in front of it
    typed: str = ""  # the modifiers and the noun, as they were written

    @property
    def phrase(self) -> str:
        return " ".join((*self.modifiers, self.noun)).strip()

    @property
    def owned(self) -> bool:
        return self.determiner in _OWNERS or self.before.endswith("'s")

    @property
    def has_character(self) -> bool:
        return bool(self.name) or not TRAITS.isdisjoint(self.modifiers)


class MentionFinder:
    def __init__(self, tokens: list[str], is_word: Callable[[str], bool]) -> None:
        self._tokens, self._is_word = tokens, is_word
        # The padding saves checking for the end at each look ahead.
        self._lowered = [token.lower() for token in tokens] + ["."] * 4
        words = [t for t in tokens if t.isalpha() and t.lower() not in FUNCTION]
        # In "The Brave Little Toaster", a capital says nothing.
        self._capitals_tell = len(words) < 3 or not all(word[0].isupper() for word in words)

    def mentions(self) -> list[Mention]:
        found: list[Mention] = []
        at = 0
        while at < len(self._tokens):
            new = self._named(at) or self._described(at)
            found += [replace(m, before=self._lowered[m.start - 1] * (m.start > 0)) for m in new]
            at = new[-1].end if new else at + 1
        return found

    def _is_name(self, at: int, expected: bool = False) -> bool:
        word = self._lowered[at].removesuffix("'s")
        if not word[0].isalpha() or word in FUNCTION or len(word) > LONGEST_NAME:
            return False
        if word in IS_FEMALE and (self._tokens[at][0].isupper() or not self._is_word(word)):
            return True
        if _PROPER.fullmatch(word) or word in english.AUXILIARIES or word.startswith("i'"):
            return False
        if self._tokens[at][0].islower():
            follows = self._lowered[at - 1] if at else ""
            leads = follows in ("", "for", "and") or follows in english.KIN
            return follows in ("named", "called") or (word in IS_FEMALE and leads)
        if expected and self._capitals_tell:
            return True
        if singular(word) in KNOWN or word in ADJECTIVES or english.is_verb(word):
            return False
        if at and self._lowered[at - 1] not in '.!?":' and self._capitals_tell:
            return True
        # In "Moss was", an ordinary word is a name.
        acts = english.VERBS.get(self._lowered[at + 1], ("", ""))[1] == "past"
        known_as = self._lowered[at + 1] == "the" and singular(self._lowered[at + 2]) in KNOWN
        leads = not at and (known_as or (acts and not word.endswith("s")))
        return leads or not self._is_word(word)

    def _name(self, at: int, expected: bool = False) -> tuple[str, int]:
        end = at
        while end < at + 3 and self._is_name(end, expected):
            end += 1
            if self._lowered[end - 1].endswith("'s"):
                break
        words = (english.capitalised(t.removesuffix("'s")) for t in self._tokens[at:end])
        return " ".join(words), end

    def _named(self, at: int) -> list[Mention]:
        """Read "Lily", "Captain Orlo" or "Gus the little truck"."""
        title = self._lowered[at]
        titled = self._tokens[at].istitle() and title in english.PEOPLE
        if titled and self._tokens[at + 1 : at + 2] and self._tokens[at + 1].istitle():
            name, end = self._name(at + 1, expected=True)
            if name:
                return [Mention(at, end, f"{self._tokens[at]} {name}", title)]
        name, end = self._name(at)
        if not name:
            return []
        joint = self._lowered[end : end + 2]
        apposed = joint[0] in (",", "is", "was") and joint[1] in ("a", "an", "the", "my", "our")
        if apposed or joint[0] == "the":
            kind = self._phrase(end + apposed)
            if kind and self._lowered[kind.end - 1].endswith("'s"):  # "the miller's son"
                kind = self._phrase(kind.end)
            if kind and (not apposed or kind.noun in english.BEINGS):
                return [replace(kind, start=at, name=name, determiner="")]
        return [Mention(at, end, name)]

    def _described(self, at: int) -> list[Mention]:
        """Read "a shy dragon", "my cat Tom" or "two sisters called Ann and Bo"."""
        if not (found := self._phrase(at)):
            return []
        if self._lowered[found.end - 1].endswith("'s"):
            return [found]
        after = found.end + (self._lowered[found.end] in ",:")
        called = self._lowered[after] in ("named", "called")
        if not called and found.noun not in KNOWN:
            return [found]
        name, end = self._name(after + called, expected=called or after == found.end)
        if not name:
            return [found]
        first = replace(found, name=name, end=end, plural=False)
        if found.plural and self._lowered[end] in ("and", ","):
            second, last = self._name(end + 1, expected=True)
            return [first, replace(first, name=second, start=end + 1, end=last)][: 1 + bool(second)]
        return [first]

    def _noun(self, at: int) -> tuple[str, int]:
        """Return the listed noun that starts here, and its length in words."""
        one, two = (word.removesuffix("'s") for word in self._lowered[at : at + 2])
        if (pair := singular(f"{one} {two}")) in KNOWN:
            return pair, 2
        return (singular(one), 1) if singular(one) in KNOWN else ("", 0)

    def _phrase(self, start: int) -> Mention | None:
        words = self._lowered
        determiner = words[start] if words[start] in _DETERMINERS else ""
        at = first = start + bool(determiner)
        noun, head = "", at
        while at < min(first + 5, len(self._tokens)):
            word, (listed, length) = words[at], self._noun(at)
            described = at > first and words[at - 1] in ADJECTIVES
            if word in ("and", ",") and described and not noun and words[at + 1] in ADJECTIVES:
                at += 1
                continue
            if word in FUNCTION or not word[0].isalnum() or word in english.AUXILIARIES:
                break
            opens = (at == first and bool(determiner)) or (described and not noun)
            acts = word in english.VERBS and (noun or not listed or words[at - 1] == "to")
            described_so = opens and (determiner or not (self._capitals_tell or word in IS_FEMALE))
            named = self._is_name(at) and not described_so
            if (acts and not opens) or named:
                break
            if noun and not listed and noun not in ADJECTIVES:
                break
            noun, head, at = listed, at, at + (length or 1)
            if words[at - 1].endswith("'s"):
                break
        if at == first or (not noun and words[head] in ADJECTIVES and self._is_name(at)):
            return None
        typed = " ".join(words[head:at]).removesuffix("'s")
        plural = determiner in _NUMBERS or (noun or typed) != typed
        found = Mention(start, at, "", noun or typed, tuple(words[first:head]), determiner, plural)
        return replace(found, typed=" ".join(self._tokens[first:at]))
