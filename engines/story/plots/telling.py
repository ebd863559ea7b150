"""A plotted tale between messages, and how its last message is shown."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from engines.protocol import LazyText, Reply
from engines.story.plots.casting import Cast
from engines.story.plots.filling import Filler
from engines.story.plots.library import SceneLibrary

FORK = "openings/fork"
_LINKS = ("links/", "openings/")
_RUN_ON = (FORK, "links/carried", "/kindness", "/reward")  # these start no paragraph
_SUBJECTS = {"hero": "Hans", "friend": "Pip", "both": "Hans and Pip"}
Button = tuple[LazyText | str, str]


@dataclass(frozen=True)
class Telling:
    """A plotted tale as far as it has been told. It is stored as JSON between messages."""

    asked: str  # the command line that began it
    cast: Cast
    title: str = ""  # of the last message, with stand-ins
    opening: str = ""  # the user's own words in that message
    told: list[list[str]] = field(default_factory=list)  # its scenes: each one's name and text
    ahead: list[str] = field(default_factory=list)  # the scenes to come, and an adventure's @ marks
    episodes: list[str] = field(default_factory=list)  # those on offer, two at each fork
    ended: bool = False

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "cast": Cast(**stored["cast"])})

    @property
    def at_fork(self) -> bool:
        return bool(self.ahead) and self.told[-1][0] == FORK

    def reply(
        self, library: SceneLibrary, state: Mapping[str, Any], notes: tuple[LazyText, ...] = ()
    ) -> Reply:
        ways = [library.plots[name].choice for name in self.episodes[: 2 * self.at_fork]]
        if ways:
            notes += (
                LazyText(
                    "Which way? {first}: /more 1. {second}: /more 2.", first=ways[0], second=ways[1]
                ),
            )
        elif not self.ahead:
            notes += (LazyText("The end."),)
        else:
            notes += (LazyText("Send /more to go on."),)
        title = Filler(self.cast, introduced=True).fill(self.title, linking=True)
        plot = [scene for scene, _ in self.told]
        details = {"title": title, "plot": plot, "cast": self.cast.by_role()}
        state = {**state, "tale": asdict(self)}
        return Reply(self._text(), title, notes, details, state, offers=self._buttons(ways))

    def _text(self) -> str:
        filler = Filler(self.cast, introduced=self.told[0][0] != "openings/hero")
        text, was_linking = self.opening, True
        for scene, written in self.told:
            if scene == "links/trait":
                written = written.replace("Hans", _SUBJECTS[self.cast.quirk_of])
            linking = scene.startswith(_LINKS)
            runs_on = (linking and was_linking) or scene.endswith(_RUN_ON)
            text += (" " if runs_on else "\n\n") + filler.fill(written, linking)
            was_linking = linking
        return text.strip()

    def _buttons(self, ways: list[str]) -> list[list[Button]]:
        rows: list[list[Button]] = [[(way, f"/more {n}")] for n, way in enumerate(ways, 1)]
        if not (ways or self.ended):
            rows.append(
                [(LazyText("Go on") if self.ahead else LazyText("Next adventure"), "/more")]
            )
        last: list[Button] = [(LazyText("End it"), "/end")] * bool(self.ahead)
        last.append((LazyText("Another"), self.asked))
        if self.title and self.cast.female:
            last.append((LazyText("{name} is a he", name=self.cast.hero), "/more he"))
        elif self.title:
            last.append((LazyText("{name} is a she", name=self.cast.hero), "/more she"))
        return [*rows, last]
