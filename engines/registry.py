"""Every engine that the bot has. No other code names them."""

import pkgutil
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engines.protocol import Engine, Intent, LazyText, UserError

if TYPE_CHECKING:
    from checkpoints.format import Checkpoint


@dataclass(frozen=True)
class Setting:
    label: LazyText
    default: str
    choices: dict[str, LazyText]


@dataclass(frozen=True)
class Spec:
    """An engine's classes are named, not imported, so that only those in use are loaded."""

    engine: str
    recipe: str
    commands: dict[str, LazyText]  # and what each does; the first is the engine's main one
    intents: dict[Intent, str] = field(default_factory=dict)  # and the command that meets each
    primed: bool = False  # it takes a stored opening
    inline: bool = False  # it is offered in inline mode
    listens: bool = False  # it answers text that is no command
    daily: bool = False  # it writes for /daily

    @property
    def command(self) -> str:
        return next(iter(self.commands))

    def load(self, checkpoint: "Checkpoint") -> Engine:
        engine: Engine = pkgutil.resolve_name(self.engine)(checkpoint)
        return engine


SETTINGS = {
    "length": Setting(
        LazyText("Length of a tale"),
        "medium",
        {"short": LazyText("short"), "medium": LazyText("medium"), "long": LazyText("long")},
    ),
    "creativity": Setting(
        LazyText("Creativity"),
        "medium",
        {
            "none": LazyText("none"),
            "low": LazyText("low"),
            "medium": LazyText("medium"),
            "high": LazyText("high"),
            "wild": LazyText("wild"),
        },
    ),
    "script": Setting(
        LazyText("Chinese script"),
        "auto",
        {
            "auto": LazyText("as I type"),
            "simplified": LazyText("简体"),
            "traditional": LazyText("繁體"),
        },
    ),
}

ENGINES = {
    "story": Spec(
        "engines.story.engine:StoryEngine",
        "trainers.story.recipe:StoryRecipe",
        {
            "story": LazyText("a fairy tale, from your opening or subject"),
            "adventure": LazyText("a tale in parts, in which you choose the way"),
            "dream": LazyText("free writing from your opening, with no plot"),
            "more": LazyText("go on with the tale"),
            "end": LazyText("bring the tale to an end"),
        },
        {"tale": "story", "sequel": "more"},
        primed=True,
        inline=True,
    ),
    "poem": Spec(
        "engines.poem.engine:PoemEngine",
        "trainers.poem.recipe:PoemRecipe",
        {
            "poem": LazyText("a Tang poem: /poem 七绝 秋, /poem moon, /poem 藏头 春夏秋冬"),
            "card": LazyText("the last poem as a picture"),
            "check": LazyText("mark the tones and rhymes of your own poem"),
        },
        {"verse": "poem"},
        primed=True,
        inline=True,
        daily=True,
    ),
    "chat": Spec(
        "engines.chat.engine:ChatEngine",
        "trainers.chat.recipe:ChatRecipe",
        {"chat": LazyText("talk with me, in Chinese or English")},
        listens=True,
    ),
}


def spec(name: str) -> Spec:
    if name not in ENGINES:
        raise UserError("Name one of these: {engines}.", engines=", ".join(ENGINES))
    return ENGINES[name]


def setting(name: str, value: str) -> tuple[str, str]:
    if name not in SETTINGS or value not in SETTINGS[name].choices:
        forms = (f"{name} {'|'.join(found.choices)}" for name, found in SETTINGS.items())
        raise UserError("The settings are: {forms}.", forms="; ".join(forms))
    return name, value


def owner(command: str) -> str | None:
    """Return the name of the engine that has a command."""
    return next((name for name, found in ENGINES.items() if command in found.commands), None)


def route(intent: Intent) -> str:
    """Return the command that meets an intent."""
    return next(found.intents[intent] for found in ENGINES.values() if intent in found.intents)


def listener() -> str:
    return next(name for name, found in ENGINES.items() if found.listens)
