"""Finds the words for every role: names, pronouns, and the frame's defaults for what is missing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from engines.story.plots.english import (
    IS_FEMALE,
    KIN,
    LISTS,
    NOUNS,
    PEOPLE,
    SWIMMERS,
    indefinite,
    listed,
)
from engines.story.plots.library import STAND_INS, UNDERWATER, Plot
from engines.story.plots.mentions import Mention
from engines.story.plots.request import TaleRequest
from engines.story.plots.roles import Roles, assign

_KINDS = ("girl", "boy", "child")


@dataclass(frozen=True)
class Cast:
    """The words that take the place of the stand-ins."""

    hero: str
    kind: str  # "shy dragon"
    female: bool
    friend: str
    friend_kind: str  # "puppy", "his sister", or nothing for a child who is known only by name
    place: str
    thing: str = ""
    foe: str = ""
    skill: str = ""
    wish: str = ""
    chore: str = ""
    passion: str = ""
    fear: str = ""
    quirk: str = ""  # what was said of the hero, in the past tense
    others: str = ""
    quirk_of: str = "hero"  # or "friend", or "both"
    by_name: bool = False  # the plot has another of the hero's kind, so "the dinosaur" is unclear

    def by_role(self) -> dict[str, str]:
        roles = {
            "hero": self.hero,
            "hero_kind": self.kind,
            "pronoun": "she" if self.female else "he",
            "companion": self.friend,
            "companion_kind": self.friend_kind.removeprefix("his "),
            **{role: getattr(self, role) for role in ("place", *STAND_INS)},
        }
        return {role: words for role, words in roles.items() if words}

    def given(self, props: Mapping[str, Any]) -> "Cast":
        return replace(self, **props)

    def roles(self) -> Roles:
        hero, friend = (kind.rpartition(" ")[2] for kind in (self.kind, self.friend_kind))
        return Roles(Mention(0, 0, self.hero, hero), Mention(0, 0, self.friend, friend))

    def with_pronoun(self, female: bool) -> "Cast":
        pairs = (("boy", "girl"), ("prince", "princess"), ("king", "queen"), ("man", "woman"))
        swap = {pair[not female]: pair[female] for pair in pairs}
        kind = " ".join(swap.get(word, word) for word in self.kind.split())
        return replace(self, female=female, kind=kind)


def cast_for(
    request: TaleRequest, frame: Plot, roles: Roles, pronouns: Mapping[str, bool], random: Random
) -> Cast:
    """`pronouns` holds the user's corrections: whether each name is a she."""

    def default(role: str) -> str:
        taken = {*roles.clashing, *(m.noun for m in roles.supplied)}
        free = [c for c in frame.defaults(role) if c.rpartition(" ")[2] not in taken]
        return random.choice(free or frame.defaults(role))

    # A request that names nobody is most likely for a child to see themselves in.
    hero = roles.hero or Mention(0, 0, noun="" if request.topic else default("hero"))
    female = pronouns.get(hero.name, _is_female(hero, request.female, random))
    child = not hero.noun or KIN.get(hero.noun) in _KINDS
    kind = replace(hero, noun=_KINDS[not female] if child else hero.noun)
    human = kind.noun in PEOPLE
    taken = {m.name for m in request.beings}
    name = (
        hero.name
        or _called(hero)
        or _name(("boys", "girls")[female] if human else "creatures", taken, random)
    )
    swims = kind.noun in SWIMMERS
    playmates = [
        noun
        for noun in ("crab", "seahorse", "turtle")
        if not frame.features(noun) and noun != kind.noun
    ]
    friend = roles.friend or Mention(
        0, 0, noun=random.choice(playmates) if swims else default("friend")
    )
    pool = "friends"
    if friend.noun in PEOPLE:
        pool = ("boys", "girls")[_is_female(friend, None, random)]
    if _called(hero):  # or it would be "a grandad called Grandad"
        kind = replace(kind, noun=("man", "woman")[female], modifiers=("kind",))
    thing = roles.thing and roles.thing.phrase
    if roles.thing and roles.thing.noun in NOUNS["pair"] and roles.thing.plural:
        thing = f"pair of {thing}s"
    elif roles.thing and re.search("[^su]s$|glasses", roles.thing.noun):
        thing = (
            f"{'pair' if re.search('wings|glasses|horns', roles.thing.noun) else 'set'} of {thing}"
        )
    others = [m.name or _called(m) or f"the {m.phrase}" for m in roles.others]
    if hero.determiner in ("three", "3"):
        others.append(f"the third {kind.phrase}")
    homes = (home for world, home in LISTS["places"]["homes"].items() if kind.noun in NOUNS[world])
    props = {
        role: request.themes.get(role) or default(role) for role in STAND_INS if role in frame.cast
    }
    props |= {
        role: words
        for role, words in (("thing", thing), ("foe", roles.foe and roles.foe.phrase))
        if words
    }
    # Nobody who wishes to see the jungle lives in it.
    themed = " ".join(request.themes.get(role, "") for role in frame.cast).lower()
    place = request.place if request.place.rpartition(" ")[2].lower() not in themed else ""
    return Cast(
        name,
        kind.phrase,
        female,
        friend.name or _called(friend) or _name(pool, taken | {name}, random),
        _relation(friend, hero),
        place or (frame.world != UNDERWATER and next(homes, "")) or default("place"),
        others=" and ".join(others),
        by_name=frame.features(kind.noun) or frame.features(friend.noun),
    ).given(props)


def recast(earlier: Cast, request: TaleRequest, frame: Plot, random: Random) -> Cast:
    """Keep the hero, the companion and their home for a new frame."""
    fresh = cast_for(
        request, frame, replace(assign(request, frame), hero=earlier.roles().hero), {}, random
    )
    kept = Cast(
        earlier.hero,
        earlier.kind,
        earlier.female,
        earlier.friend,
        earlier.friend_kind,
        earlier.place,
    )
    return kept.given({role: getattr(fresh, role) for role in (*STAND_INS, "by_name")})


def _is_female(being: Mention, pronoun: bool | None, random: Random) -> bool:
    if being.noun in NOUNS["female"] | NOUNS["male"]:
        return being.noun in NOUNS["female"]
    if pronoun is not None or not being.name:
        return random.random() < 0.5 if pronoun is None else pronoun
    words = being.name.lower().split()
    known = next((IS_FEMALE[word] for word in words if word in IS_FEMALE), None)
    guess = re.search(
        r"^(mrs|ms|miss)\b|(a|ie|ine|elle|ette|lyn|[美丽花芳娜婷雪红莉])$", being.name.lower()
    )
    return bool(guess) if known is None else known


def _called(being: Mention) -> str:
    """Return "Grandma" for a grandmother, who needs no other name."""
    called = KIN.get(being.noun, "")
    if not called.istitle() or being.determiner in ("a", "an") or being.plural:
        return ""
    return being.noun.title() if "ther" not in being.noun else called


def _name(pool: str, taken: set[str], random: Random) -> str:
    return random.choice([name for name in listed("names", pool) if name not in taken])


def _relation(friend: Mention, hero: Mention) -> str:
    """Say what the companion is, with its article."""
    if not friend.noun or _called(friend) or friend.noun.endswith("friend"):
        return ""
    if friend.noun in ("sister", "brother", "twin", "cousin", "aunt", "uncle"):
        return f"his {friend.phrase}"
    if KIN.get(friend.noun) in _KINDS:
        return "" if friend.name else indefinite(KIN[friend.noun])
    return f"another {friend.phrase}" if friend.noun == hero.noun else indefinite(friend.phrase)
