"""Every engine that the bot has. No other code names them."""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engines.protocol import Note, Refusal

if TYPE_CHECKING:
    from checkpoints.format import Checkpoint
    from engines.engine import Engine


@dataclass(frozen=True)
class Setting:
    label: Note
    default: str
    choices: dict[str, Note]


@dataclass(frozen=True)
class Spec:
    """An engine's classes are named, not imported, so that only those in use are loaded."""

    engine: str
    recipe: str
    commands: dict[str, Note]  # and what each does; the first is the engine's main one
    primed: bool = False  # it takes a stored opening
    inline: bool = False  # it is offered in inline mode
    listens: bool = False  # it answers text that is no command
    daily: bool = False  # it writes for /daily

    @property
    def command(self) -> str:
        return next(iter(self.commands))

    def load(self, checkpoint: "Checkpoint") -> "Engine":
        engine: Engine = pkgutil.resolve_name(self.engine)(checkpoint)
        return engine


SETTINGS = {
    "length": Setting(
        Note("Length of a tale"),
        "medium",
        {"short": Note("short"), "medium": Note("medium"), "long": Note("long")},
    ),
    "creativity": Setting(
        Note("Creativity"),
        "medium",
        {
            "none": Note("none"),
            "low": Note("low"),
            "medium": Note("medium"),
            "high": Note("high"),
            "wild": Note("wild"),
        },
    ),
    "script": Setting(
        Note("Chinese script"),
        "auto",
        {"auto": Note("as I type"), "simplified": Note("简体"), "traditional": Note("繁體")},
    ),
}

ENGINES = {
    "story": Spec(
        "engines.story.engine:StoryEngine",
        "trainers.story.recipe:StoryRecipe",
        {
            "story": Note("a fairy tale, from your opening or subject"),
            "more": Note("go on with the tale"),
            "end": Note("bring the tale to an end"),
        },
        primed=True,
        inline=True,
    ),
    "poem": Spec(
        "engines.poem.engine:PoemEngine",
        "trainers.poem.recipe:PoemRecipe",
        {
            "poem": Note("a Tang poem: /poem 七绝 秋, /poem moon, /poem 藏头 春夏秋冬"),
            "card": Note("the last poem as a picture"),
            "check": Note("mark the tones and rhymes of your own poem"),
        },
        primed=True,
        inline=True,
        daily=True,
    ),
    "chat": Spec(
        "engines.chat.engine:ChatEngine",
        "trainers.chat.recipe:ChatRecipe",
        {"chat": Note("talk with me, in Chinese or English")},
        listens=True,
    ),
}


def spec(name: str) -> Spec:
    if name not in ENGINES:
        raise Refusal("Name one of these: {engines}.", engines=", ".join(ENGINES))
    return ENGINES[name]


def setting(name: str, value: str) -> tuple[str, str]:
    if name not in SETTINGS or value not in SETTINGS[name].choices:
        forms = (f"{name} {'|'.join(found.choices)}" for name, found in SETTINGS.items())
        raise Refusal("The settings are: {forms}.", forms="; ".join(forms))
    return name, value


def owner(command: str) -> str | None:
    """Return the name of the engine that has a command."""
    return next((name for name, found in ENGINES.items() if command in found.commands), None)


def listener() -> str:
    return next(name for name, found in ENGINES.items() if found.listens)
