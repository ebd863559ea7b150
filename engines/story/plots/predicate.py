"""What a request says that someone is or does: "who can't sleep", "learning to swim"."""

from dataclasses import dataclass
from itertools import takewhile

from engines.story.plots.english import (
    AUXILIARIES,
    FUNCTION,
    LISTS,
    STATIVE,
    VERBS,
    in_the_past,
    listed,
)

LONGEST = 16  # words
_ADVERBS = ("always", "never", "really", "just", "only", "still")
_AFRAID = ("afraid", "scared", "frightened", "nervous", "worried", "terrified", "anxious")
_SKILLS = frozenset(listed("skills", "verbs"))
_TRYING = frozenset("learn want try practice practise teach wish dream struggle".split())


@dataclass(frozen=True)
class Predicate:
    words: tuple[str, ...]  # from the verb on
    verb: str  # in its plain form, or empty if it is not listed
    relative: bool = False  # it came after "who" or "that"
    finite: bool = True
    of: str = "hero"  # or "friend", or "both"

    @property
    def plural(self) -> bool:
        return self.words[0].lower() in (self.verb, "are", "were", "don't") or not self.finite

    @property
    def is_state(self) -> bool:
        """Tell whether it says what someone is like, and not what happens."""
        first = self.words[0].lower()
        return self.verb in STATIVE or not self.verb or first in (*AUXILIARIES, *_ADVERBS)

    @property
    def past(self) -> str:
        words = self.words if self.finite else (self.verb, *self.words[1:])
        return _joined(in_the_past(list(words)))

    @property
    def plain(self) -> str:
        """Return it as it would follow "to"."""
        words = [self.verb]
        for before, word in zip(self.words, self.words[1:], strict=False):
            words.append(VERBS[word][0] if before == "and" and word in VERBS else word)
        return _joined(words)

    def after(self, *leads: str) -> str:
        """Return what follows one of some phrases, up to the end of that clause."""
        for n in range(len(self.words)):
            word = self.words[n].lower()
            for lead in map(str.split, leads):
                if VERBS.get(word, (word,))[0] == lead[0] and self.words[n + 1 :][: len(lead) - 1] == tuple(lead[1:]):
                    rest = self.words[n + len(lead) :]
                    ends = (",", "but", "because", "who", "more", "so", "very", "when")
                    words = list(takewhile(lambda word: word not in ends, rest))  # noqa: B023
                    cuts = (k for k, w in enumerate(words[:-1]) if w == "and" and _is_verb(words[k + 1]))
                    return _joined(words[: next(cuts, None)])
        return ""

    @property
    def feared(self) -> str:
        return self.after(*(f"{word} {link}" for word in _AFRAID for link in ("of", "about")), "fear")


def _is_verb(word: str) -> bool:
    return word in AUXILIARIES or (word in VERBS and VERBS[word][1] != "ing")


def _joined(words: list[str]) -> str:
    return " ".join(words).replace(" ,", ",").strip(" ,")


def predicate_after(tokens: list[str], at: int) -> Predicate | None:
    rest = tokens[at:]
    rest = rest[rest[:1] == [","] :]
    relative = [t.lower() for t in rest[:1]] in (["who"], ["that"], ["which"])
    words = list(takewhile(lambda token: token not in '.;:!?"', rest[relative:]))
    for n in range(len(words) - 1):
        if words[n] == "for" and words[n + 1] in ("my", "our"):
            words = words[:n]
            break
    while words and words[-1].lower() in (",", "and", "to", "the", "a", "of", "for"):
        words.pop()
    if not words or len(words) > LONGEST:
        return None
    first = words[0].lower()
    if first in _AFRAID and words[1:2] in (["of"], ["about"]):
        return Predicate(("is", first, *words[1:]), "be", relative)
    if first == "with" and words[1:2] not in (["my"], ["his"], ["her"], ["their"]) and at:
        named = any(word[0].isupper() for word in words)
        return None if named else Predicate(("with", *words[1:]), "have", finite=False)
    verb, tense = VERBS.get(words[first in _ADVERBS and len(words) > 1].lower(), ("", ""))
    if not at and tense != "ing":
        return None
    if verb or first in AUXILIARIES or (relative and first not in FUNCTION):
        return Predicate((first, *words[1:]), verb, relative, tense != "ing")
    return None


def skill_in(tokens: list[str]) -> str:
    """Find something to practice, as it would follow "to"."""
    words = [token.lower() for token in tokens]
    plain = [VERBS.get(word, (word,))[0] for word in words]
    for n, word in enumerate(words):
        before = plain[max(0, n - 3) : n]
        learned = before[-1:] == ["to"] and "learn" in before and word not in ("be", "make", "say")
        tried = (before[-1:] == ["to"] and _TRYING.intersection(before)) or (
            before[-1:] in (["can't"], ["cannot"], ["couldn't"], ["not"], ["cant"])
        )
        if (learned and word not in FUNCTION) or (tried and word in _SKILLS):
            ends = {",", ".", "!", "?", "and", "but", "with", "for", "at", "in", "like", "without"}
            return " ".join(list(takewhile(lambda w: w not in ends, words[n:]))[:4])  # noqa: B023
    for word, verb in zip(words, plain, strict=True):
        if word in LISTS["skills"]["nouns"]:
            return str(LISTS["skills"]["nouns"][word])
        if word.endswith("ing") and verb in _SKILLS and verb not in ("talk", "walk", "fly"):
            return verb
    return ""
