"""A chat's own options. In a group, only its admins reach these."""

import re
import time
from collections.abc import Mapping
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from bot.commands.context import Context
from bot.cron import Cron
from bot.messages import Answer, Message
from engines.protocol import LazyText, UserError


def _group_only(message: Message) -> None:
    if not message.group:
        raise UserError("That command is for groups.")


async def mute(context: Context, message: Message) -> Answer:
    _group_only(message)
    muted = message.command == "mute"
    await context.conversations.set_options(message.chat, muted="1" if muted else "")
    return Answer(
        LazyText("I will keep quiet here until /unmute.") if muted else LazyText("I am back.")
    )


async def chance(context: Context, message: Message) -> Answer:
    _group_only(message)
    found = re.fullmatch(r"(100|\d\d?) *%?", message.text)
    if not found:
        raise UserError("Give a percentage from 0 to 100, as in /chance 5.")
    await context.conversations.set_options(message.chat, chance=int(found[1]))
    return Answer(
        LazyText("I will join in on {percent}% of the messages that I see.", percent=int(found[1]))
    )


@cache
def _zone_names() -> dict[str, str]:
    names = sorted(available_timezones())
    spellings = {
        spelling.lower(): name for name in names for spelling in (name.rpartition("/")[2], name)
    }
    return (
        spellings
        | dict.fromkeys(("beijing", "北京", "上海"), "Asia/Shanghai")
        | {"москва": "Europe/Moscow"}
    )


def _zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?", name, re.I):
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(east if offset[1] == "+" else -east)
    if known := _zone_names().get(name.lower().replace(" ", "_")):
        return ZoneInfo(known)
    raise UserError("I do not know that time zone. Try one such as Asia/Shanghai or UTC+8.")


def next_daily(options: Mapping[str, str], after: float) -> float:
    hour, minute = options["daily"].split(":")
    return Cron(f"{int(minute)} {int(hour)} * * *", _zone(options["zone"])).after(after)


async def daily(context: Context, message: Message) -> Answer:
    conversations, chat = context.conversations, message.chat
    if message.text.lower() == "off":
        await conversations.set_daily(chat, None)
        return Answer(LazyText("No more daily poems here."))
    if not message.text and await conversations.daily(chat):
        return _promise(await conversations.options(chat))
    if message.group and not await context.serves(chat, chat):
        raise UserError("Daily poems go only to the groups that my operator has allowed.")
    found = re.fullmatch(r"([01]?\d|2[0-3])[:：.]([0-5]\d)(?:\s+(.+))?", message.text)
    if not found:
        raise UserError(
            "Give a time and your zone, as in /daily 08:00 Asia/Shanghai, or /daily off."
        )
    zone = (
        found[3] or (await conversations.options(chat)).get("zone") or context.settings.timezone.key
    )
    options = {"daily": f"{int(found[1]):02}:{found[2]}", "zone": zone}
    due = next_daily(options, time.time())
    await conversations.set_options(
        chat,
        **options,
        language=message.language,
        thread=message.thread or 0,
        direct_topic=message.direct_topic or 0,
    )
    await conversations.set_daily(chat, due)
    return _promise(options)


def _promise(options: Mapping[str, str]) -> Answer:
    return Answer(
        LazyText(
            "A poem will come every day at {time} ({zone}). Stop it with /daily off.",
            time=options["daily"],
            zone=options["zone"],
        )
    )
