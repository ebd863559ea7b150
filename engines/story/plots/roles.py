"""Gives a frame's roles to those whom a request names."""

from dataclasses import dataclass

from engines.story.plots.english import KIN, NOUNS, PEOPLE, TRAITS
from engines.story.plots.library import Plot, content
from engines.story.plots.mentions import Mention
from engines.story.plots.request import TaleRequest


@dataclass(frozen=True)
class Roles:
    """Who plays what in one frame. A role that is None is left to the frame's defaults."""

    hero: Mention | None = None
    friend: Mention | None = None
    foe: Mention | None = None
    thing: Mention | None = None
    others: tuple[Mention, ...] = ()
    supplied: tuple[Mention, ...] = ()  # those whom the frame has characters of its own for

    @property
    def clashing(self) -> list[str]:
        """The nouns that must not come up as a plot's own characters."""
        nouns = [m.noun for m in (self.hero, self.friend, self.foe, *self.others) if m and m.noun]
        twins = {"Mom": "mother", "Mum": "mother", "Grandma": "granny", "Dad": "father"}
        return [twins.get(KIN.get(noun, ""), noun) for noun in nouns]


def assign(request: TaleRequest, frame: Plot) -> Roles:
    supplied = tuple(being for being in request.beings if _is_supplied(being, request, frame))
    beings = [being for being in request.beings if being not in supplied]
    bare = bool(beings) and not (request.predicate or request.opening or beings[0].has_character)
    foes = [m for m in beings[not bare :] if m.noun in NOUNS["foe"] and not (m.name or m.owned)]
    foe = foes[0] if foes and "foe" in frame.cast else None
    beings = [being for being in beings if being is not foe]
    # A bare "fire truck" makes a better companion than a hero, who has feet and a bed.
    cast: list[Mention | None] = [None] * (
        bare and bool(beings) and beings[0].noun in NOUNS["vehicle"]
    )
    for being in beings:
        cast += [being] * (2 if being.plural and not cast else 1)
    hero, friend = [*cast, None, None][:2]
    things = [m for m in request.things if "thing" in frame.cast or not frame.features(m.noun)]
    others = tuple(filter(None, cast[2:5]))
    return Roles(hero, friend, foe, things[0] if things else None, others, supplied)


def _is_supplied(being: Mention, request: TaleRequest, frame: Plot) -> bool:
    """Tell whether a frame's own character is the one that was asked for.

    "A dragon" is the dragon of a frame that has one, but "a shy dragon" needs a tale of its own.
    """
    if "baby" in being.phrase.split() and being.noun in PEOPLE:
        return "newborn" in frame.topics
    pet = being.owned and being.noun not in PEOPLE
    if being.name or pet or being.noun in NOUNS["person"]:
        return False
    if being is request.beings[0]:
        said = request.predicate.words if request.predicate else ()
        described = content(" ".join((*being.modifiers, *said)))
        strange = sum(word not in frame.topics for word in described) > len(described) / 2
        if request.opening or strange or TRAITS.intersection(being.modifiers) - {"friendly"}:
            return False
    present = frame.features(being.noun) or being.noun in NOUNS["vehicle"]
    return present and all(frame.topics.get(word) == 1 for word in content(being.noun))
