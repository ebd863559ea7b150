"""Every command, and who may use it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from redis import RedisError

from bot.commands import chats, creative, operating, personal, teaching
from bot.commands.context import Context, EngineContext
from bot.i18n.translations import render
from bot.messages import Answer, Message
from bot.ops import logs
from engines import registry
from engines.protocol import LazyText, UserError

Audience = Literal["everyone", "owner", "admin", "operator"]
ON_REPLIED_TEXT = ("check",)  # sent bare as a reply, these take the text that they reply to


@dataclass(frozen=True)
class Command:
    """An `owner` is the user of a private chat, or an admin of a group."""

    handler: Callable[[Context, Message], Awaitable[Answer]]
    summary: LazyText
    audience: Audience = "everyone"
    once: bool = False  # it must never run again after an interruption


def table() -> dict[str, Command]:
    engines = {
        name: Command(creative.create, summary)
        for spec in registry.ENGINES.values()
        for name, summary in spec.commands.items()
    }
    return engines | _OWN


def runs_once(message: Message) -> bool:
    return message.command in _OWN and _OWN[message.command].once


def is_leaving(message: Message) -> bool:
    """Tell whether a message asks to be forgotten or left alone, which is never refused."""
    return message.command == "forget" or (message.command, message.text.lower()) == (
        "daily",
        "off",
    )


def passes_mute(message: Message) -> bool:
    """Tell whether a muted group still gets an answer. A progress message is kept up to date."""
    watching = message.operator and message.command == "retrain"
    return watching or message.command == "unmute" or is_leaving(message)


def menu(group: bool, admin: bool, operator: bool) -> dict[str, LazyText]:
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
        LazyText(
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
    "prime": Command(personal.prime, LazyText("store the opening that a bare command uses")),
    "settings": Command(personal.settings, LazyText("length, creativity and script")),
    "daily": Command(chats.daily, LazyText("a poem a day: /daily 08:00 Asia/Shanghai"), "owner"),
    "reset": Command(personal.reset, LazyText("clear our conversation")),
    "forget": Command(personal.forget, LazyText("erase everything that I hold on you")),
    "help": Command(_help, LazyText("what I can do")),
    "start": Command(_start, LazyText("what I can do")),
    "mute": Command(chats.mute, LazyText("keep me quiet in this group"), "admin"),
    "unmute": Command(chats.mute, LazyText("let me speak again"), "admin"),
    "chance": Command(chats.chance, LazyText("how often I join in unasked, in percent"), "admin"),
    "teach": Command(
        teaching.teach, LazyText("teach me: /teach question | answer"), "admin", once=True
    ),
    "unteach": Command(teaching.unteach, LazyText("remove a taught pair"), "admin", once=True),
    "status": Command(operating.status, LazyText("live models, votes and workers"), "operator"),
    "retrain": Command(operating.retrain, LazyText("train now, or cancel"), "operator", once=True),
    "rollback": Command(
        operating.rollback, LazyText("go back to the model before"), "operator", once=True
    ),
    "corpora": Command(
        operating.corpora, LazyText("list, add and remove training text"), "operator", once=True
    ),
}


async def run(context: EngineContext, message: Message) -> Answer:
    """Run a message's command, if its sender may."""
    if not message.command or registry.owner(message.command):
        return await creative.create(context, message)
    command = _OWN.get(message.command)
    if command is None or not isinstance(context, Context):
        raise UserError("I do not know that command. See /help.")
    if command.audience == "operator" and not message.operator:
        raise UserError("Only the bot's operators can do that.")
    if command.audience != "everyone" and message.group and not (message.admin or message.operator):
        raise UserError("Only this group's admins can do that.")
    try:
        return await command.handler(context, message)
    except (OSError, RedisError) as error:
        if not message.operator:
            raise
        raise UserError("That failed: {cause}", cause=logs.cause(error)) from error
