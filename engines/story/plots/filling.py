"""Puts a cast in the place of the stand-ins that scenes are written with.

It is done in one pass, so a user's own words are never taken for stand-ins.
"""

import re
from collections import Counter

from engines.story.plots.casting import Cast
from engines.story.plots.english import ADJECTIVES, KIN, NOUNS, capitalised, indefinite, title_case
from engines.story.plots.library import STAND_INS

REMINDER = 4  # every so many times, a creature is "the dragon" and not its name
_STAND_IN = re.compile(
    r"\b(?:(?P<friend>a dormouse(?: [a-z]+){1,4} Pip)|(?P<article>[Aa] )?(?P<noun>lad|dormouse|"
    r"[Kk]eepsake|[Tt]roll)|(?P<place>[Ii]n Greenwood)|Hans|Pip|Gretel|dawdled|"
    r"[Jj]uggle|gallivant|drudge|whatnot|bugbear|[Hh](?:e|is|im|imself))\b"
)
_ROLES = {word: role for role, word in STAND_INS.items()}
_FEMININE = {"he": "she", "his": "her", "him": "her", "himself": "herself"}
_NO_NOUN = re.compile(r"[.,!?;]| (and|to|for|again|at|was|is|alone|too|now|in|as|all)\b")
_OTHER_SHE = re.compile(r"\b(she|her)\b", re.I)
_PERSONS = re.compile(r"\b(Hans|he|she|her|mother)\b", re.I)
_BY_HERO = re.compile(r'[^"]*" (he \w+|\w+ Hans)\b')
_NARRATED = re.compile(r"(^|[.!?,] |\b(and|but|so|for|then|said|asked|cried|to|with) )$", re.I)


class Filler:
    """Fills the scenes of one message, in order."""

    def __init__(self, cast: Cast, introduced: bool) -> None:
        self._cast = cast
        self._seen: Counter[str] = Counter(place=int(introduced))
        self._linking = False

    def fill(self, text: str, linking: bool = False) -> str:
        self._linking = linking
        if self._cast.kind.rpartition(" ")[2] in NOUNS["adult"]:  # a king is not tucked in by one
            text = re.sub(r"\b([Hh]is|Hans's) mother\b", r"\1 old friend", text)
        return _STAND_IN.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        cast, word, before = self._cast, found[0], found.string[: found.start()]
        if found["friend"]:
            kind = self._own(cast.friend_kind)
            if not kind or cast.friend_kind.startswith("his "):
                return f"{kind} {cast.friend}".strip()
            return f"{kind}{word.removeprefix('a dormouse').removesuffix('Pip')}{cast.friend}"
        if word in ("Hans", "Pip"):
            return self._name(word, before, found.string[found.end() :])
        if word == "Gretel" and self._linking:
            return cast.others if before else capitalised(cast.others)
        if found["noun"]:
            return self._noun(found, before)
        if found["place"]:
            self._seen["place"] += 1
            new = cast.place if self._seen["place"] == 1 else _familiar(cast.place)
        elif word.lower() in _ROLES:
            new = self._own(getattr(cast, _ROLES[word.lower()]))
            if before.count('"') % 2:
                new = re.sub(
                    r"\b(his|her)\b",
                    "my" if _BY_HERO.match(found.string, found.end()) else "your",
                    new,
                )
        elif word.lower() in _FEMININE and cast.female:
            new = self._feminine(word.lower(), before, found.string[found.end() :])
        else:
            new = word
        return capitalised(new) if word[0].isupper() else new

    def _feminine(self, word: str, before: str, after: str) -> str:
        """Where a scene has another she, "she taught her" would be unclear, so the name is used."""
        clause = re.split(r"[,.!?]", before)[-1]
        latest = _PERSONS.findall(before)[-1:]
        rival = bool(latest) and latest[0].lower() not in ("hans", "he", "him")
        if word == "him" and (rival or _OTHER_SHE.search(before)) and "Hans" not in clause:
            return self._cast.hero
        if word == "he" and rival and not re.search(r"(^|[.!?] )Hans[^.!?]*$", before):
            return self._cast.hero
        return "hers" if word == "his" and _NO_NOUN.match(after) else _FEMININE[word]

    def _own(self, words: str) -> str:
        """Make the possessives in a phrase of the request the hero's."""
        own = "her" if self._cast.female else "his"
        plural = self._cast.quirk_of == "both" and words == self._cast.quirk
        words = re.sub(r"\bs?he\b", "she" if self._cast.female else "he", words)
        return words if plural else re.sub(r"\b(his|its|their|your|my|her(?= \w))\b", own, words)

    def _noun(self, found: re.Match[str], before: str) -> str:
        cast, noun = self._cast, found["noun"].lower()
        if noun in ("lad", "dormouse") and not self._linking:
            return found[0]
        friend = cast.friend_kind.partition(" ")[2] or "friend"
        phrase = {"lad": cast.kind, "dormouse": friend, "keepsake": cast.thing, "troll": cast.foe}[
            noun
        ]
        if found["article"]:
            return found["article"][0] + indefinite(phrase)[1:]
        if found["noun"].istitle():
            return title_case(phrase if before.endswith("the ") else _head(phrase))
        self._seen[noun] += 1
        plain = re.search(r"\b(the|his|my|your|our)\s$", before, re.I)
        return phrase if plain and self._seen[noun] % REMINDER == 1 else _head(phrase)

    def _name(self, word: str, before: str, after: str) -> str:
        cast = self._cast
        kinds = {"Hans": _head(cast.kind), "Pip": _head(cast.friend_kind.partition(" ")[2])}
        name, kind = cast.hero if word == "Hans" else cast.friend, kinds[word]
        noun = kind.rpartition(" ")[2]
        ordinary = noun in ("", "girl", "boy", "man", "woman", *KIN, *NOUNS["person"])
        ordinary |= kinds["Hans"] == kinds["Pip"] or cast.by_name
        spoken = before.count('"') % 2 == 1
        paired = after.startswith(" and Pip") or before.endswith("Hans and ")
        if self._linking or ordinary or spoken or paired or not _NARRATED.search(before):
            return name
        self._seen[word] += 1
        if self._seen[word] % REMINDER != 2 or kind in name.lower():
            return name
        return f"{'The' if re.search(r'(^|[.!?] )$', before) else 'the'} {kind}"


def _head(phrase: str) -> str:
    """Drop the adjectives of "big bad wolf", but keep "teddy bear" whole."""
    words = phrase.split()
    while len(words) > 1 and (words[0] in ADJECTIVES or words[0] in ("and", ",")):
        words.pop(0)
    return " ".join(words)


def _familiar(place: str) -> str:
    """Turn "in a green valley" into "in the valley", once it has been named."""
    return re.sub(r" an? (?:(?!.* (?:of|in|on|under) ).* )?", " the ", place, count=1)
