"""Plotted tales: `/story` and `/adventure`, and `/more` and `/end` after them."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from engines.protocol import LazyText, Reply, Request, UserError
from engines.runtime.batching import Decoding
from engines.story.plots.casting import Cast
from engines.story.plots.library import SceneLibrary
from engines.story.plots.planner import Plan, Planner
from engines.story.plots.request import TaleRequest, read
from engines.story.plots.telling import FORK, Telling
from engines.story.plots.wording import SceneDecoder

REMEMBERED = 20  # tales, whose plots a user is not told again


class Teller:
    def __init__(
        self,
        library: SceneLibrary,
        decoder: Callable[[int, str], SceneDecoder],
        is_word: Callable[[str], bool],
    ) -> None:
        self._library, self._decoder, self._is_word = library, decoder, is_word
        self._planner = Planner(library)

    def begin(
        self, request: Request, wanted: TaleRequest, notes: tuple[LazyText, ...]
    ) -> Decoding[Reply]:
        asked = f"/{request.command} {request.text}".strip()
        return self._start(request, wanted, asked, None, notes)

    def go_on(self, request: Request) -> Decoding[Reply]:
        tale, choice = Telling.of(request.state["tale"]), request.text.strip().lower()
        if request.command == "more" and choice in ("he", "she"):
            pronouns = {**request.state["pronouns"], tale.cast.hero: choice == "she"}
            state = {**request.state, "pronouns": dict([*pronouns.items()][-REMEMBERED:])}
            return replace(tale, cast=tale.cast.with_pronoun(choice == "she")).reply(
                self._library, state
            )
        # A night's training may have taken an operator's scenes out of the library.
        needed = [*(s for s in tale.ahead if "/" in s), *(f"{e}/meet" for e in tale.episodes)]
        if tale.ended or not all(scene in self._library for scene in needed):
            raise UserError("There is no tale to go on with. Start one with /story.")
        closing = request.command == "end"
        if not tale.ahead and not closing:
            wanted = read(request.text, self._is_word, asking=True)
            return (yield from self._start(request, wanted, tale.asked, tale.cast, ()))
        if tale.at_fork and not closing:
            tale = self._chosen(tale, choice or Random(request.seed).choice("12"))
        tale = replace(tale, title="", opening="", ended=closing)
        if closing:
            rest = [scene for scene in tale.ahead if "/" in scene and scene != FORK]
            tale = replace(tale, ahead=rest or ["links/goodnight"])
        tale = yield from self._told(tale, request)
        return tale.reply(self._library, request.state)

    def _start(
        self,
        request: Request,
        wanted: TaleRequest,
        asked: str,
        cast: Cast | None,
        notes: tuple[LazyText, ...],
    ) -> Decoding[Reply]:
        random, in_parts = Random(request.seed), asked.startswith("/adventure")
        heard, pronouns = request.state.get("recent", []), request.state.get("pronouns", {})
        recent = [plot for plots in heard for plot in plots]
        plan = self._planner.plan(wanted, random, recent, pronouns, in_parts, cast)
        offered = [episode.name for episode in plan.episodes[:4]] if in_parts else []
        if in_parts:
            scenes = _with_forks(plan, len(offered) // 2)
        else:
            scenes = self._planner.fitted(plan, request.settings.get("length", "medium"))
        title, ahead = random.choice(plan.frame.titles), [*plan.before, *scenes, *plan.after]
        tale = Telling(asked, plan.cast, title, wanted.opening, [], ahead, offered)
        plots = [*dict.fromkeys(s.partition("/")[0] for s in scenes if "/" in s), *offered]
        plots = [plot for plot in plots if plot not in ("links", "openings")]
        state = {"recent": [*heard, plots][-REMEMBERED:], "pronouns": pronouns}
        if plan.misses:
            notes += (LazyText("I have no plot about that, so this is the nearest that I know."),)
        tale = yield from self._told(tale, request)
        return tale.reply(self._library, state, notes)

    def _chosen(self, tale: Telling, choice: str) -> Telling:
        """Put the chosen meeting next, and its reward where the frame has a place for it."""
        if choice not in ("1", "2"):
            raise UserError("Choose a way with /more 1 or /more 2.")
        episode, at = tale.episodes[int(choice) - 1], tale.ahead.index("@help")
        ahead = [
            *(f"{episode}/{scene}" for scene in ("meet", "kindness")),
            *tale.ahead[:at],
            *(f"{episode}/{scene}" for scene in ("trouble", "reward")),
            *tale.ahead[at:],
        ]
        return replace(tale, ahead=ahead, episodes=tale.episodes[2:])

    def _told(self, tale: Telling, request: Request) -> Decoding[Telling]:
        """Word the scenes up to the next fork or pause."""
        stop = next((n + 1 for n, s in enumerate(tale.ahead) if s in (FORK, "@pause")), None)
        scenes = [scene for scene in tale.ahead[:stop] if "/" in scene]
        decoder = self._decoder(request.seed, request.settings.get("creativity", "medium"))
        texts = yield from decoder.write(self._library, scenes)
        told = [list(pair) for pair in zip(scenes, texts, strict=True)]
        return replace(tale, told=told, ahead=tale.ahead[stop:] if stop else [])


def _with_forks(plan: Plan, forks: int) -> list[str]:
    """Lay out an adventure: its forks, then a pause before the last stretch."""
    scenes = []
    for step in plan.frame.plan:
        own = [f"{plan.frame.name}/{step.removesuffix('?')}"]
        scenes += {"@meet": [FORK] * forks, "@help": ["@pause", "@help"]}.get(step, own)
    return scenes
