"""Turns a request into a plan: a frame, its cast, episodes, and the sentences that tie them in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from engines.story.plots.casting import Cast, cast_for, recast
from engines.story.plots.library import Plot, SceneLibrary, content
from engines.story.plots.matching import FITS, Matcher, covers
from engines.story.plots.request import TaleRequest
from engines.story.plots.roles import Roles, assign

LONGEST = {"short": 0, "medium": 2090, "long": 3600}  # characters, where the plan leaves a choice
RECENT = 0.8  # what a plot loses for having been told lately, and up to half as much again
NEARLY = 0.4  # how much worse than the best a frame may fit, and still be told
CHANCE = 0.2  # the most that a plot gains by luck
_CLOSINGS = {"wish": "links/granted", "passion": "links/dream", "fear": "links/braver"}


@dataclass(frozen=True)
class Plan:
    frame: Plot
    cast: Cast
    before: list[str]  # the linking scenes that open the tale
    after: list[str]  # and those that close it
    episodes: list[Plot]  # those that could go into it, the best first
    misses: bool = False  # no frame is about what was asked for

    def scenes(self, episodes: Sequence[Plot], optional: int = 99) -> list[str]:
        """Return the frame's scenes, with some episodes and up to so many optional scenes."""
        slots = {"@meet": ("meet", "kindness"), "@help": ("trouble", "reward")}
        skipped = [step for step in self.frame.plan if step.endswith("?")][optional:]
        scenes = []
        for step in self.frame.plan:
            if step in slots:
                scenes += [f"{e.name}/{scene}" for e in episodes for scene in slots[step]]
            elif step not in skipped:
                scenes.append(f"{self.frame.name}/{step.removesuffix('?')}")
        if "links/kept" in self.after:
            scenes.insert(len(scenes) - 2, "links/carried")
        return scenes


class Planner:
    def __init__(self, library: SceneLibrary) -> None:
        self._library, self._matcher = library, Matcher(library)

    def plan(
        self,
        request: TaleRequest,
        random: Random,
        recent: Sequence[str],
        pronouns: Mapping[str, bool],
        journey: bool = False,
        sequel_to: Cast | None = None,
    ) -> Plan:
        """`recent` names the plots that this user has heard, the latest last."""

        def luck(plot: Plot) -> float:
            age = 1 - recent[::-1].index(plot.name) / len(recent) if plot.name in recent else -2
            return random.uniform(0, CHANCE) - RECENT * (1 + age / 2)

        frames = [f for f in self._library.frames if not journey or len(self._episodes(f)) > 1]
        frame, roles, misses = self._choose(request, frames, sequel_to, luck)
        if sequel_to:
            cast = recast(sequel_to, request, frame, random)
        else:
            cast = cast_for(request, frame, roles, pronouns, random)
        kinds = [*roles.clashing, cast.kind, cast.friend_kind]
        episodes = [
            e for e in self._episodes(frame) if not any(map(e.features, filter(None, kinds)))
        ]
        episodes.sort(key=lambda e: -self._matcher.relevance(request, e, roles) - luck(e))
        plan = Plan(frame, cast, ["openings/again"], [], episodes, misses)
        return plan if sequel_to else _linked(plan, request, roles)

    def _choose(
        self,
        request: TaleRequest,
        frames: list[Plot],
        cast: Cast | None,
        luck: Callable[[Plot], float],
    ) -> tuple[Plot, Roles, bool]:
        """Return a frame, who plays what in it, and whether it misses what was asked for."""
        matcher, by_name = self._matcher, {frame.name: frame for frame in frames}
        roles = {f.name: cast.roles() if cast else assign(request, f) for f in frames}
        relevance = {f.name: matcher.relevance(request, f, roles[f.name]) for f in frames}
        fit = {
            f.name: relevance[f.name] + matcher.suitability(request, f, roles[f.name])
            for f in frames
        }
        best = max(fit, key=fit.__getitem__)
        described = " ".join(m.phrase for m in (*request.beings, *request.things))
        unmet = matcher.asked(request, roles[best]) - set(
            content(f"{described} {request.place} live family")
        )
        misses = bool(unmet) and relevance[best] < FITS and not (request.opening or request.things)
        if misses:
            fit = {f.name: fit[f.name] + matcher.nearness(request.topic, f) for f in frames}
        # A frame that is plainly what was asked for is told again rather than a wrong one.
        least = max(fit.values()) - (NEARLY if max(fit.values()) > FITS else 1)
        name = max((n for n in fit if fit[n] > least), key=lambda n: fit[n] + luck(by_name[n]))
        return by_name[name], roles[name], misses

    def _episodes(self, frame: Plot) -> list[Plot]:
        return [e for e in self._library.episodes if frame.is_journey and e.world == frame.world]

    def fitted(self, plan: Plan, length: str) -> list[str]:
        """Return the fullest version of a plan's scenes that keeps to a length."""
        room = LONGEST[length] - self._library.length([*plan.before, *plan.after])
        versions = [plan.scenes(plan.episodes[:n], n) for n in (3, 2, 1, 0)]
        return next((v for v in versions if self._library.length(v) <= room), versions[-1])


def _linked(plan: Plan, request: TaleRequest, roles: Roles) -> Plan:
    """Add the sentences that introduce the cast, and that bring in whatever the frame lacks."""
    frame, cast = plan.frame, plan.cast
    before, after = ["openings/hero", "openings/friend"], []
    if request.opening:
        if roles.hero:
            before[:1] = ["links/hero-name"] * (cast.hero not in request.opening)
        if roles.friend:
            before[-1:] = ["links/friend-name"] * (cast.friend not in request.opening)
    if cast.others:
        before.append("links/others")
        after.append("links/told")
    said = request.predicate
    if roles.thing and request.opening:
        before.append("links/treasured")
    elif roles.thing and said and said.verb in ("find", "discover"):
        before.append("links/found")
    elif cast.thing and not (roles.thing and roles.thing.owned and said):  # "lost her sparkle"
        before.append("links/treasure")
    starts_with_foe = "troll" in " ".join(frame.scenes[frame.plan[0]][0])
    if starts_with_foe and not (request.opening and roles.foe):
        before.append("links/foe")
    if roles.thing and "thing" not in frame.cast:
        after.append("links/kept")
    unsaid = not (request.opening or "quirk" in frame.cast or _is_shown(request, frame, roles))
    if said and said.is_state and unsaid:
        before.append("links/trait")
        cast = replace(cast, quirk=said.past, quirk_of=said.of)
    for role, phrase in request.themes.items():
        met = role in frame.cast or covers(frame, role, phrase) or request.only_named
        if role in _CLOSINGS and not met and roles.hero:
            cast = cast.given({role: phrase})
            after.append(_CLOSINGS[role])
    return replace(plan, cast=cast, before=before, after=after)


def _is_shown(request: TaleRequest, frame: Plot, roles: Roles) -> bool:
    """Tell whether the frame itself says what the request said of the hero."""
    if request.beings[:1] == roles.supplied[:1] != ():
        return True
    if request.predicate and set(request.themes) <= {"quirk"}:
        return all(word in frame.topics for word in content(" ".join(request.predicate.words)))
    return any(
        role in frame.cast or (role in ("fear", "chore") and covers(frame, role, phrase))
        for role, phrase in request.themes.items()
    )
