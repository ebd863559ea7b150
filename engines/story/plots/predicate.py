"""What a request says that someone is or does: "who can't sleep", "learning to swim"."""

from dataclasses import dataclass
from itertools import takewhile

from engines.story.plots.english import (
    AUXILIARIES,
    FUNCTION,
    STATIVE,
    VERBS,
    in_the_past,
    indefinite,
)

LONGEST = 16  # words
_ADVERBS = ("always", "never", "really", "just", "only", "still")
_AFRAID = ("afraid", "scared", "frightened", "nervous", "worried", "terrified", "anxious")
_CLAUSE_ENDS = (",", "but", "because", "who", "so", "very", "when", "until")


@dataclass(frozen=True)
class Predicate:
    words: tuple[str, ...]  # from the verb on
    verb: str  # in its plain form, or empty if it is not listed
    relative: bool = False  # it came after "who" or "that"
    finite: bool = True
    of: str = "hero"  # or "friend", or "both"

    @property
    def plural(self) -> bool:
        return self.words[0] in (self.verb, "are", "were", "don't") or not self.finite

    @property
    def denied(self) -> bool:
        return any(word.endswith(("n't", "not", "never")) for word in self.words[:3])

    @property
    def is_state(self) -> bool:
        """Tell whether it says what someone is like, and not what happens."""
        return self.verb in STATIVE or not self.verb or self.words[0] in (*AUXILIARIES, *_ADVERBS)

    @property
    def past(self) -> str:
        words = self.words if self.finite else (self.verb, *self.words[1:])
        return _joined(in_the_past(list(words)))

    @property
    def plain(self) -> str:
        """Return its first clause as it would follow "to"."""
        return _clause([self.verb, *self.words[1:]])

    @property
    def feared(self) -> str:
        leads = (f"{word} {link}" for word in _AFRAID for link in ("of", "about"))
        hated = self.after("hate") if {"loud", "noises", "noise"} & {*self.words} else ""
        feared = self.after(*leads, "fear of", "fear", "worry about")
        return "" if self.denied else (feared or hated).partition(" like ")[0]

    @property
    def lost(self) -> str:
        return self.after("find") if self.denied else self.after("lose", "misplace")

    def after(self, *leads: str) -> str:
        """Return the rest of the clause after the first of some phrases that it has."""
        plain = [VERBS.get(word, (word,))[0] for word in self.words]
        for lead in map(str.split, leads):
            wanted = [VERBS.get(word, (word,))[0] for word in lead]
            for n in range(len(plain)):
                if plain[n : n + len(lead)] == wanted:
                    return _clause(list(self.words[n + len(lead) :]))
        return ""


def _clause(words: list[str]) -> str:
    words = list(takewhile(lambda word: word not in _CLAUSE_ENDS, words))
    words = words[: words.index("than") - 1] if "than" in words[1:] else words
    for n, word in enumerate(words[:-1]):
        following = words[n + 1]
        finite = following in AUXILIARIES or VERBS.get(following, ("", "ing"))[1] != "ing"
        if word == "and" and (finite or following in ("he", "she", "they", *_ADVERBS)):
            return _joined(words[:n])
    return _joined(words)


def _joined(words: list[str]) -> str:
    return " ".join(words).replace(" ,", ",").strip(" ,")


def predicate_after(tokens: list[str], at: int) -> Predicate | None:
    rest = tokens[at:]
    rest = rest[rest[:1] == [","] :]
    if rest[:1] == ["whose"] and len(rest) > 2:  # "whose spells go wrong"
        rest = [
            "who",
            "has",
            *(rest[1] if rest[1].endswith("s") else indefinite(rest[1])).split(),
            "that",
            *rest[2:],
        ]
    relative = [token.lower() for token in rest[:1]] in (["who"], ["that"], ["which"])
    words = list(takewhile(lambda token: token not in '.;:!?"', rest[relative:]))
    for n in range(len(words) - 1):
        if words[n] == "for" and words[n + 1] in ("my", "our"):
            words = words[:n]
            break
    while words and words[-1].lower() in (",", "and", "to", "the", "a", "of", "for"):
        words.pop()
    if not words or len(words) > LONGEST:
        return None
    if words[0] in ("is", "are") and words[1:] and VERBS.get(words[1], ("", ""))[1] == "ing":
        words = words[1:]
    first = words[0].lower()
    if first in _AFRAID and words[1:2] in (["of"], ["about"]):
        return Predicate(("is", first, *words[1:]), "be", relative)
    if first == "with" and at and words[1:2] not in (["my"], ["his"], ["her"], ["their"]):
        named = any(word[0].isupper() for word in words)
        return None if named else Predicate(("with", *words[1:]), "have", finite=False)
    if first == "without" and at and words[1:]:
        lacked = words[1 + (words[1] in ("a", "an", "any")) :]
        return Predicate(("has", "no", *lacked), "have", relative)
    verb, tense = VERBS.get(words[first in _ADVERBS and len(words) > 1].lower(), ("", ""))
    if not at and tense != "ing":
        return None
    if verb or first in AUXILIARIES or (relative and first not in FUNCTION):
        return Predicate((first, *words[1:]), verb, relative, tense != "ing")
    return None
