"""Every command, who may use it, and the one way in: `respond`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from bot.commands import chats, creative, operating, personal, teaching
from bot.commands.context import Context
from bot.messages import Answer, Message
from bot.translations import render
from checkpoints.format import Damaged
from engines import registry
from engines.care import care
from engines.protocol import Note, Refusal

Audience = Literal["everyone", "owner", "admin", "operator"]


@dataclass(frozen=True)
class Command:
    """An `owner` is the user of a private chat, or an admin of a group."""

    handler: Callable[[Context, Message], Awaitable[Answer]]
    summary: Note
    audience: Audience = "everyone"


def table() -> dict[str, Command]:
    engines = {
        name: Command(creative.create, summary)
        for spec in registry.ENGINES.values()
        for name, summary in spec.commands.items()
    }
    return engines | _OWN


def passes_mute(message: Message) -> bool:
    """Tell whether a muted group still gets an answer. A progress message is kept up to date."""
    return message.command in ("unmute", "forget") or (
        message.operator and message.command == "retrain"
    )


def menu(group: bool, admin: bool, operator: bool) -> dict[str, Note]:
    """Return the commands that someone can use, with what each does."""
    may = {"everyone": True, "owner": admin or not group, "admin": admin, "operator": operator}
    return {
        name: command.summary
        for name, command in table().items()
        if name != "start"
        and (may[command.audience] or (operator and command.handler in _TEACHING))
    }


async def _start(context: Context, message: Message) -> Answer:
    return Answer(
        Note(
            "Hello! I am Nightquill, a bot that tells fairy tales, writes Tang poems, and chats in "
            "Chinese and English. Try a button, say something, or see /help."
        ),
        buttons=[
            [
                (f"/{spec.command}", f"/{spec.command}")
                for spec in registry.ENGINES.values()
                if not spec.listens
            ]
        ],
    )


async def _help(context: Context, message: Message) -> Answer:
    offered = menu(message.group, message.group, message.operator)
    lines = (f"/{name} – {render(summary, message.language)}" for name, summary in offered.items())
    return Answer("\n".join(lines))


_TEACHING = (teaching.teach, teaching.unteach)
_OWN = {
    "prime": Command(personal.prime, Note("store the opening that a bare command uses")),
    "settings": Command(personal.settings, Note("length, creativity and script")),
    "daily": Command(chats.daily, Note("a poem a day: /daily 08:00 Asia/Shanghai"), "owner"),
    "reset": Command(personal.reset, Note("clear our conversation")),
    "forget": Command(personal.forget, Note("erase everything that I hold on you")),
    "help": Command(_help, Note("what I can do")),
    "start": Command(_start, Note("what I can do")),
    "mute": Command(chats.mute, Note("keep me quiet in this group"), "admin"),
    "unmute": Command(chats.mute, Note("let me speak again"), "admin"),
    "chance": Command(chats.chance, Note("how often I join in unasked, in percent"), "admin"),
    "teach": Command(teaching.teach, Note("teach me: /teach question | answer"), "admin"),
    "unteach": Command(teaching.unteach, Note("remove a taught pair"), "admin"),
    "status": Command(operating.status, Note("live models, votes and workers"), "operator"),
    "retrain": Command(operating.retrain, Note("train now, or cancel"), "operator"),
    "rollback": Command(operating.rollback, Note("go back to the model before"), "operator"),
    "corpora": Command(operating.corpora, Note("list, add and remove training text"), "operator"),
}


async def respond(context: Context, message: Message) -> Answer:
    """Answer a message. A refusal is an answer too."""
    command = table().get(message.command or registry.ENGINES[registry.listener()].command)
    try:
        if command is None:
            raise Refusal("I do not know that command. See /help.")
        if command.audience == "operator" and not message.operator:
            raise Refusal("Only the bot's operators can do that.")
        if (
            command.audience != "everyone"
            and message.group
            and not (message.admin or message.operator)
        ):
            raise Refusal("Only this group's admins can do that.")
        if not message.operator and creative.is_blocked(context, message.text):
            return Answer(care(message.text) or Note("That holds a word that is blocked here."))
        return await command.handler(context, message)
    except Refusal as refusal:
        return Answer(refusal)
    except Damaged as error:
        return Answer(str(error))
