"""Scores how well each plot answers a request."""

from collections import Counter
from collections.abc import Sequence

from engines.story.plots.casting import Roles
from engines.story.plots.english import KIN, NOUNS, PEOPLE
from engines.story.plots.library import Plot, SceneLibrary, content
from engines.story.plots.request import TaleRequest

FITS = 0.55  # a frame with less relevance than this is not about the request
CLASH = 2.0  # the cost of a plot whose own characters could be mistaken for the cast
_WORLDS = ("sea", "snow", "space", "night", "dinosaurs")
_FILLERS = frozenset(content("little small young old want love like get go make day time big"))


class Matcher:
    def __init__(self, library: SceneLibrary) -> None:
        self._spread: Counter[str] = Counter()
        for frame in library.frames:
            self._spread.update(frame.topics)  # type: ignore[arg-type]

    def relevance(self, request: TaleRequest, plot: Plot, roles: Roles) -> float:
        """Add up the request's words that the plot has, each by how few other frames have it."""
        # Whoever is cast is in the tale whatever its plot, but a trade suggests one.
        cast = [m for m in (roles.hero, roles.friend, *roles.others) if m]
        spent = " ".join(
            f"{m.noun} baby" if m.noun not in PEOPLE else m.noun * (m.noun in KIN) for m in cast
        )
        words = set(content(request.topic)) - set(content(spent)) - _FILLERS
        return sum(plot.topics.get(w, 0) / max(1, self._spread[w]) ** 0.5 for w in words)

    def suitability(self, request: TaleRequest, frame: Plot, roles: Roles) -> float:
        """Score what a frame can do for the cast, whatever it is about."""
        nouns = [m.noun for m in (roles.hero, roles.friend) if m]
        score = 0.5 * bool(roles.foe) + 0.9 * bool(request.skill and "skill" in frame.cast)
        score += 0.45 * bool(roles.thing and "thing" in frame.cast)
        homes = [world for world in _WORLDS if NOUNS[world].intersection(nouns)]
        score += 0.5 * (frame.world in homes)
        if (homes or request.place or request.opening) and frame.world not in (*homes, "country"):
            score -= 0.25
        if roles.hero and roles.hero.noun in NOUNS["adult"]:
            score -= 0.4 * (frame.shape == "growing up" or frame.features("mother"))
        return score - CLASH * clashes(frame, roles.clashing)


def clashes(plot: Plot, nouns: Sequence[str]) -> bool:
    welcome = {*NOUNS["person"], *(hero.rpartition(" ")[2] for hero in plot.cast.get("hero", ()))}
    if "foe" in plot.cast:
        welcome.add("troll")
    return any(plot.features(noun) for noun in nouns if noun not in welcome)
