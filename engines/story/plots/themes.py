"""Finds the skill, wish, chore, passion or fear in a request, in words that a frame can take."""

import re
from collections.abc import Sequence
from itertools import takewhile

from engines.story.plots.english import FUNCTION, LISTS, UNWELCOME, VERBS, indefinite, listed
from engines.story.plots.mentions import Mention
from engines.story.plots.predicate import Predicate

WAY_HOME = "find his way home"
_SKILLS = frozenset(listed("skills", "verbs"))
_TRYING = frozenset("learn want try practice practise teach wish dream struggle".split())
_UNABLE = frozenset("can't cannot couldn't cant not".split())
_AFTER_SKILL = frozenset(", . ! ? and but with for at in like without".split())
_FOND = ("love", "adore", "like", "enjoy", "collect", "obsessed with")
_ABSTRACT = re.compile(
    r"\w+(ness|ity|ship|ence|ance|tude|tion|esty|ery)|(some|any)\w+|adventures?|family|group|pair|herd"
)


def themes_of(tokens: list[str], said: Predicate | None) -> dict[str, str]:
    """Return at most one theme, by the role that it would fill."""
    words = [token.lower() for token in tokens]
    dreaded = (fear for word, fear in LISTS["fears"].items() if word in words)
    fond = said and said.after("love", "like", "want to be")
    fear = (said.feared if said else "") or ("" if fond else next(dreaded, ""))
    found = {"fear": fear, "chore": _chore(words, said)}
    found["skill"] = "" if said and said.after("love", "like") else _skill(words)
    if said:
        found |= {"wish": _wish(said), "passion": "" if said.denied else _passion(said)}
        odd = said.is_state and said.of == "hero" and said.verb not in ("live", "feel", "need")
        odd = odd and said.words[-1] not in listed("words", "moods")
        found["quirk"] = said.past if odd else ""
    return dict([(role, phrase) for role, phrase in found.items() if phrase][:1])


def subject_theme(subjects: Sequence[Mention], places: Sequence[Mention]) -> dict[str, str]:
    """Make a theme of something that is only named: "volcanoes", "a picnic", "the zoo"."""
    for subject in subjects:
        if subject.noun in LISTS["outings"]:
            where = places[0].phrase if places else ""
            return {"wish": LISTS["outings"][subject.noun].format(place=where or "big city")}
    for place in places:
        if place.noun in listed("places", "visited") and place.before not in ("in", "of"):
            return {"wish": f"visit the {place.phrase}"}
    named = [m for m in (*subjects, *places) if not _ABSTRACT.fullmatch(m.noun)]
    for subject in named[:1]:
        if subject.before in ("", ",", ".", "about", "and") and not subject.owned:
            plain = subject.determiner in ("a", "an") and indefinite(subject.typed)
            return {"passion": plain or f"{subject.determiner} {subject.typed}".strip()}
    return {}


def _skill(words: list[str]) -> str:
    plain = [VERBS.get(word, (word,))[0] for word in words]
    for n, word in enumerate(words[1:], 1):
        before = plain[max(0, n - 3) : n]
        learned = before[-1] == "to" and "learn" in before
        tried = (before[-1] == "to" and _TRYING.intersection(before)) or before[-1] in _UNABLE
        travels = word == "fly" and words[n + 1 : n + 2] == ["to"]
        if travels or word in FUNCTION or word in listed("skills", "lessons"):
            continue
        if learned or (tried and word in _SKILLS):
            return " ".join([*takewhile(lambda w: w not in _AFTER_SKILL, words[n:])][:4])
    for word, verb in zip(words, plain, strict=True):
        if word in LISTS["skills"]["nouns"] and not {"lose", "find"}.intersection(plain):
            return str(LISTS["skills"]["nouns"][word])
        if word.endswith("ing") and verb in listed("skills", "hobbies"):
            return verb
    return ""


def _chore(words: list[str], said: Predicate | None) -> str:
    if said:
        unwilling = said.after("want to", "like to", "like") if said.denied else ""
        refused = unwilling or said.after("refuse to", "hate to", "won't", "will not", "hate")
        if refused.startswith("be "):
            return ""
        if refused.partition(" ")[0] in VERBS or said.after("refuse to", "won't"):
            return _plain(refused)
    habits = (chore for word, chore in LISTS["chores"].items() if word in words)
    return "" if said and said.after("love") else str(next(habits, ""))


def _wish(said: Predicate) -> str:
    if sought := said.after("look for", "search for"):
        return f"find {sought}"
    if re.match(r"(his|her|its) way\b", said.after("lose")) or said.words[1:2] == ("lost",):
        return WAY_HOME
    if said.denied:
        return ""
    wish = said.after(
        "want to", "wish to", "hope to", "long to", "try to", "need to", "has to", "dream of"
    )
    if wish:
        return (
            _plain(wish) if wish.partition(" ")[0] in VERBS or said.after("to") else f"see {wish}"
        )
    if could := said.after("could") if said.verb == "wish" else "":
        return could
    if wanted := said.after("want", "wish for"):
        return f"have {wanted}"
    lesson = said.verb in ("learn", "teach", "discover") and said.words[1:2] != ("a",)
    lesson |= "friends" in said.words
    unwelcome = said.verb in UNWELCOME and said.words[1:2] not in (("into",), ("a",))
    return "" if said.is_state or lesson or unwelcome or said.verb == "lose" else said.plain


def _passion(said: Predicate) -> str:
    loved = said.after(*_FOND) if said.verb in (*_FOND, "be", "") else ""
    if not loved.startswith("to "):
        return loved
    verb, _, rest = loved.removeprefix("to ").partition(" ")
    gerunds = (form for form, found in VERBS.items() if found == (verb, "ing"))
    return f"{next(gerunds, verb + 'ing')} {rest}".strip()


def _plain(phrase: str) -> str:
    verb, _, rest = phrase.partition(" ")
    return f"{VERBS.get(verb, (verb,))[0]} {rest}".strip()
