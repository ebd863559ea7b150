"""Scores how well each plot answers a request."""

from collections import defaultdict
from collections.abc import Sequence

from engines.story.plots.casting import Roles
from engines.story.plots.english import KIN, NOUNS, PEOPLE
from engines.story.plots.library import Plot, SceneLibrary, content
from engines.story.plots.request import TaleRequest

FITS = 0.55  # a frame with less relevance than this is not about the request
THEME, SUBJECT = 1.3, 0.7  # the relevance of a frame that takes any theme, or any bare subject
CLASH = 2.0  # the cost of a plot whose own characters could be mistaken for the cast
_WORLDS = ("sea", "snow", "space", "night", "dinosaurs")
_FILLERS = frozenset(
    content("little small young old big want love like get go make learn day time adventure fun")
)


def covers(frame: Plot, role: str, phrase: str) -> bool:
    """Tell whether a frame is written about the very theme, such as a fear of the dark."""
    # A frame about the sea answers a wish to see it, but not a fear of it.
    fitting = role not in ("fear", "chore") or frame.shape in ("growing up", "bedtime")
    words = content(phrase)
    return fitting and any(frame.topics.get(w) == 1 for w in words[role == "wish" :] or words)


def clashes(plot: Plot, nouns: Sequence[str]) -> bool:
    welcome = {*NOUNS["person"], *(hero.rpartition(" ")[2] for hero in plot.cast.get("hero", ()))}
    return any(plot.features(noun) for noun in nouns if noun not in welcome and noun != "troll")


class Matcher:
    def __init__(self, library: SceneLibrary) -> None:
        self._spread: defaultdict[str, float] = defaultdict(float)
        for frame in library.frames:
            for word, weight in frame.topics.items():
                self._spread[word] += weight**2

    def nearness(self, request: TaleRequest) -> dict[str, float]:
        return {}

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
            f"{m.noun} baby" if m.noun not in PEOPLE else m.noun * (m.noun in KIN) for m in cast
        )
        return set(content(request.topic)) - set(content(" ".join(spent))) - _FILLERS

    def suitability(self, request: TaleRequest, frame: Plot, roles: Roles) -> float:
        """Score what a frame can do for the cast, whatever it is about."""
        nouns = [m.noun for m in (roles.hero, roles.friend) if m]
        score = 0.5 * bool(roles.foe) + 0.6 * bool(roles.thing and "thing" in frame.cast)
        homes = [world for world in _WORLDS if NOUNS[world].intersection(nouns)]
        score += 0.6 * (frame.world in homes and frame.is_journey)
        if homes or request.place or request.opening:
            score -= 0.25 * (frame.world not in (*homes, "country"))
        if roles.hero and roles.hero.noun in NOUNS["adult"]:
            score -= 0.4 * (frame.shape == "growing up" or frame.features("mother"))
        return score - CLASH * clashes(frame, roles.clashing)
