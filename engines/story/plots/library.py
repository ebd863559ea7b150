"""The scene library, as a checkpoint holds it: frames, episodes, and the sentences between them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engines.script import stem
from engines.story.plots.english import FUNCTION
from engines.story.text import WORD

REGULAR = 12  # a word that a plot's tellings have this often is part of the plot
UNDERWATER = "underwater"  # the world of frames that are only for a hero who lives there
# The roles that only some frames have, and the word that stands in for each.
STAND_INS = {
    "thing": "keepsake",
    "foe": "troll",
    "skill": "juggle",
    "wish": "gallivant",
    "chore": "drudge",
    "passion": "whatnot",
    "fear": "bugbear",
    "quirk": "dawdled",
}
_DEFAULTS = {"hero": ["boy", "girl"], "friend": ["puppy"], "place": ["in a little village"]}


def content(text: str) -> list[str]:
    """Return the stems of the words that carry a text's meaning."""
    words = (word for word in WORD.findall(text.lower()) if word not in FUNCTION)
    return [stem(word) for word in words if len(word) > 1 and not word.endswith("n't")]


@dataclass(frozen=True)
class Plot:
    """A frame, which has a plan; an episode, which has a choice; or a set of linking sentences."""

    name: str
    scenes: Mapping[str, Sequence[Sequence[str]]]  # the tellings of each, cut into parts
    shape: str = ""
    world: str = "country"
    titles: Sequence[str] = ()
    about: Sequence[str] = ()
    keywords: str = ""
    plan: Sequence[str] = ()
    choice: str = ""
    cast: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def is_journey(self) -> bool:
        return "@meet" in self.plan

    def defaults(self, role: str) -> Sequence[str]:
        return self.cast.get(role) or _DEFAULTS.get(role, [""])

    @cached_property
    def topics(self) -> dict[str, float]:
        """Weigh the stems that ask for this plot. A keyword is a surer sign than a description."""
        described = dict.fromkeys(content(" ".join(self.about)), 0.5)
        return described | dict.fromkeys(content(self.keywords), 1.0)

    @cached_property
    def counts(self) -> Counter[str]:
        parts = (part for rows in self.scenes.values() for row in rows for part in row)
        return Counter(re.findall("[a-z]+", " ".join(parts).lower()))

    def features(self, noun: str) -> bool:
        """Tell whether the plot has a character, or a thing, of this kind."""
        word = noun.rpartition(" ")[2]
        return self.counts[word] + self.counts[f"{word}s"] >= REGULAR


class SceneLibrary:
    def __init__(self, table: Mapping[str, Any]) -> None:
        self.plots = {name: Plot(**plot) for name, plot in table.items()}
        self.frames = [plot for plot in self.plots.values() if plot.plan]
        self.episodes = [plot for plot in self.plots.values() if plot.choice and not plot.plan]

    def __contains__(self, scene: str) -> bool:
        plot, _, name = scene.partition("/")
        return plot in self.plots and name in self.plots[plot].scenes

    def tellings(self, scene: str) -> Sequence[Sequence[str]]:
        plot, _, name = scene.partition("/")
        return self.plots[plot].scenes[name]

    def length(self, scenes: Sequence[str]) -> float:
        """Estimate the characters that some scenes take."""
        samples = [self.tellings(scene)[:8] for scene in scenes]
        return sum(sum(len(" ".join(row)) + 1 for row in rows) / len(rows) for rows in samples)

    @cached_property
    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for plot in self.plots.values():
            counts.update(plot.counts)
        return counts
