"""Scores how well each plot answers a request."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

from engines.runtime.batching import Array
from engines.story.plots.english import KIN, NOUNS, PEOPLE, SWIMMERS
from engines.story.plots.library import UNDERWATER, Plot, SceneLibrary, content
from engines.story.plots.request import TaleRequest
from engines.story.plots.roles import Roles
from engines.understanding.encoder import embed

FITS = 0.55  # a frame with less relevance than this is not about the request
THEME, SUBJECT = 1.3, 0.7  # the relevance of a frame that takes any theme, or any bare subject
MEANING = 3.0  # the weight of the cosine between a topic and a frame's nearest description
CLASH = 2.0  # the cost of a plot whose own characters could be mistaken for the cast
_WORLDS = ("sea", "snow", "space", "night", "dinosaurs")
_FAMILY = {noun for noun in KIN if "friend" not in noun}
_INVENTED = {"chore", "fear", "quirk", "passion"}  # themes that would crowd out what was asked
_FILLERS = frozenset(
    content("little small young old big want love like get go make learn day time adventure fun")
)


def covers(frame: Plot, role: str, phrase: str) -> bool:
    """Tell whether a frame is written about the very theme, such as a fear of the dark."""
    words = content(phrase)
    if role in ("fear", "chore", "quirk") and frame.shape not in ("growing up", "bedtime"):
        # A frame about the sea answers a wish to see it, but not a fear of it.
        return role == "quirk" and bool(words) and all(word in frame.topics for word in words)
    if role == "skill" and frame.shape not in ("growing up", "contest"):
        return False
    if re.match("(be|become|turn into) ", phrase) and phrase.split()[-1] not in NOUNS["person"]:
        return False  # nor is a tale with a rainbow about becoming one
    return any(frame.topics.get(word) == 1 for word in words[role == "wish" :] or words)


def _clashes(plot: Plot, nouns: Sequence[str]) -> bool:
    welcome = {*NOUNS["person"], *(hero.rpartition(" ")[2] for hero in plot.cast.get("hero", ()))}
    return any(plot.features(noun) for noun in nouns if noun not in welcome and noun != "troll")


@lru_cache(1)
def _embedded(topic: str) -> Array:
    vector: Array = embed([topic])[0]
    return vector


class Matcher:
    def __init__(self, library: SceneLibrary) -> None:
        self._frames = library.frames
        self._spread: defaultdict[str, float] = defaultdict(float)
        for frame in library.frames:
            for word, weight in frame.topics.items():
                self._spread[word] += weight**2

    @cached_property
    def _descriptions(self) -> dict[str, Array]:
        return {frame.name: embed(frame.about) for frame in self._frames}

    def nearness(self, topic: str, frame: Plot) -> float:
        """Compare meanings, for a topic whose words no frame has."""
        return MEANING * float((self._descriptions[frame.name] @ _embedded(topic)).max())

    def relevance(self, request: TaleRequest, plot: Plot, roles: Roles) -> float:
        """Add up the request's words that the plot has, each by how few other frames have it."""
        words = self.asked(request, roles)
        score: float = sum(
            plot.topics.get(word, 0) / max(1, self._spread.get(word, 1)) ** 0.4 for word in words
        )
        for role, phrase in request.themes.items():
            if role in plot.cast:
                score += SUBJECT if request.only_named else THEME
            elif covers(plot, role, phrase):
                score += 0.3 if request.only_named else 1
        return score

    def asked(self, request: TaleRequest, roles: Roles) -> set[str]:
        """Return the stems that the plot is to be about."""
        # Whoever is cast is in the tale whatever its plot, but a trade suggests one.
        cast = [m for m in (roles.hero, roles.friend, *roles.others) if m]
        spent = (
            f"{m.noun} baby" if m.noun not in PEOPLE else m.noun * (m.noun in _FAMILY) for m in cast
        )
        return set(content(request.topic)) - set(content(" ".join(spent))) - _FILLERS

    def suitability(self, request: TaleRequest, frame: Plot, roles: Roles) -> float:
        """Score what a frame can do for the cast, whatever it is about."""
        nouns = [m.noun for m in (roles.hero, roles.friend) if m]
        score = 0.5 * bool(roles.foe) + 0.6 * bool(roles.thing and "thing" in frame.cast)
        homes = [world for world in _WORLDS if NOUNS[world].intersection(nouns)]
        score += 0.6 * (frame.world in homes and frame.is_journey)
        if request.place or request.opening or any(noun in NOUNS["creature"] for noun in nouns[:1]):
            score -= 0.25 * (frame.world not in (*homes, "country"))
        particular = request.opening or any(noun and noun not in KIN for noun in nouns)
        if particular and (_INVENTED & {*frame.cast}) - {*request.themes}:
            score -= 0.4
        score += 0.2 * bool(request.place and frame.is_journey)
        if frame.world == UNDERWATER and (request.topic or roles.hero):
            score += 1.1 if roles.hero and roles.hero.noun in SWIMMERS else -2 * CLASH
        if roles.hero and roles.hero.noun in NOUNS["adult"]:
            score -= 0.4 * (frame.shape == "growing up" or frame.features("mother"))
        return score - CLASH * _clashes(frame, roles.clashing)
