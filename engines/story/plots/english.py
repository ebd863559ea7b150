"""The little English grammar that reading a request and casting a tale need."""

import re
import tomllib
from pathlib import Path

LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


def listed(section: str, name: str) -> list[str]:
    return [word.replace("_", " ") for word in LISTS[section][name].split()]


NOUNS = {name: frozenset(listed("nouns", name)) for name in LISTS["nouns"]}
PEOPLE = NOUNS["female"] | NOUNS["male"] | NOUNS["person"]
BEINGS = PEOPLE | NOUNS["creature"] | NOUNS["foe"]
SWIMMERS = NOUNS["sea"] & NOUNS["creature"] - {"seagull"} | {"mermaid", "merman"}
PLACES = {phrase.split()[-1].lower(): phrase for phrase in listed("places", "phrases")}
KIN = {word: called for called in LISTS["kin"] for word in listed("kin", called)}
KNOWN = BEINGS | NOUNS["vehicle"] | NOUNS["thing"] | set(PLACES)
FUNCTION, TRAITS = frozenset(listed("words", "function")), frozenset(listed("words", "traits"))
ADJECTIVES = TRAITS | frozenset(listed("words", "adjectives"))
IS_FEMALE = {
    name.lower(): sex == "female" for sex in ("female", "male") for name in listed("names", sex)
}
STATIVE, UNWELCOME = (frozenset(listed("verbs", kind)) for kind in ("stative", "unwelcome"))

_PLURALS = {"mice": "mouse", "geese": "goose", "children": "child", "teeth": "tooth"}
_VOWEL = re.compile(r"[aeio8]|u(?!ni|s[eu]|fo|ku)|hour|hon[eo]", re.I)
# Each form of a helping verb, and its past.
AUXILIARIES = dict(
    pair.replace("_", " ").split(":")
    for pair in (
        "is:was are:were am:was has:had have:had does:did do:did can:could will:would "
        "cannot:could_not can't:could_not cant:could_not won't:would_not wont:would_not "
        "doesn't:did_not doesnt:did_not don't:did_not isn't:was_not aren't:were_not "
        "hasn't:had_not must:had_to was:was were:were had:had did:did could:could would:would "
        "couldn't:could_not wouldn't:would_not didn't:did_not wasn't:was_not"
    ).split()
)


def _stem(verb: str) -> str:
    """Return what -ed and -ing are added to."""
    doubles = re.fullmatch(r"[^aeiou]*[aeiou][bdgmnpt]|forget|begin", verb)
    return verb + verb[-1] if doubles else re.sub(r"(?<=[^e])e$", "", verb)


def _third_person(verb: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|sh|ch|x|o)$", r"\1e", verb)) + "s"


PAST = {
    verb: re.sub(r"(?<=[^aeiou])y$", "i", _stem(verb)) + "ed" for verb in listed("verbs", "regular")
}
PAST |= dict(pair.split(":") for pair in listed("verbs", "irregular"))
# Each form of a verb: its plain form, and whether it is "present", "past" or "ing".
VERBS = (
    {verb: (verb, "present") for verb in PAST}
    | {_third_person(verb): (verb, "present") for verb in PAST}
    | {past: (verb, "past") for verb, past in PAST.items() if verb != "read"}
    | {f"{_stem(verb)}ing": (verb, "ing") for verb in PAST}
    | {"being": ("be", "ing"), "tying": ("tie", "ing"), "lying": ("lie", "ing")}
)


def is_verb(word: str) -> bool:
    return word in VERBS or word in AUXILIARIES


def singular(word: str) -> str:
    """Return the listed noun that a word is the plural of, or else the word."""
    endings: tuple[tuple[str, str], ...] = (
        ("s", ""),
        ("xes", "x"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("ses", "s"),
        ("oes", "o"),
    )
    endings += (("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"))
    guesses = (word.removesuffix(end) + put for end, put in endings if word.endswith(end))
    if word in KNOWN:
        return word
    return _PLURALS.get(word) or next((guess for guess in guesses if guess in KNOWN), word)


def indefinite(phrase: str) -> str:
    return f"{'an' if _VOWEL.match(phrase) else 'a'} {phrase}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def title_case(phrase: str) -> str:
    return " ".join(w if w in ("a", "of", "the") else capitalised(w) for w in phrase.split())


def in_the_past(words: list[str]) -> list[str]:
    """Put a predicate, such as "is shy and loves mud", into the past tense."""
    told: list[str] = []
    due = True  # a finite verb may come here
    for word in words:
        lowered = word.lower()
        if lowered in AUXILIARIES and told[-1:] != ["to"] and (due or lowered not in PAST):
            word, due = AUXILIARIES[lowered], False
        elif due and VERBS.get(lowered, ("", ""))[1] == "present":
            # After "to run and", "jump" is no finite verb.
            word = word if "to" in told and lowered in PAST else PAST[VERBS[lowered][0]]
            due = False
        elif due and not told and re.fullmatch(r"[a-z]{3,}[^s]s", lowered):
            word, due = re.sub(r"e?s$", "ed", lowered), False
        else:
            joins = lowered in "and but who that which he she it they everyone nobody".split()
            due = joins or (due and lowered in "always never really just only still also".split())
        told.append(word)
    return told
