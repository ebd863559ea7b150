"""Buttons. What each stands for is kept in Redis, since Telegram carries only 64 bytes."""

import json
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from typing import Any

import telegram
from redis.asyncio import Redis
from telegram import InlineKeyboardButton, InlineKeyboardMarkup

from bot.commands.context import Context
from bot.i18n.translations import render
from bot.messages import Answer, Message, split_command
from bot.platforms.telegram import reading
from bot.queue.tasks import Kind, Task
from bot.state import keys
from bot.state.fencing import commit
from engines.protocol import LazyText

LIFE = 2 * 86400


@dataclass(frozen=True)
class Offer:
    token: str
    owner: int  # 0 if it is anyone's, as under a daily poem
    lines: list[str]
    engine: str
    version: str
    state: dict[str, Any] | None
    menu: bool


async def keyboard(redis: Redis, task: Task, answer: Answer) -> InlineKeyboardMarkup | None:
    if not answer.buttons:
        return None
    message, lines = task.message, [line for row in answer.buttons for _, line in row]
    token = blake2b(task.id.encode(), digest_size=8).hexdigest()
    state = None if answer.state is None else dict(answer.state)
    offer = Offer(token, message.user, lines, answer.engine, answer.version, state, answer.menu)
    name = keys.of_member(message.chat, message.user, "offer", token)
    await commit(redis.pipeline().set(name, json.dumps(asdict(offer), ensure_ascii=False), ex=LIFE))
    return InlineKeyboardMarkup(
        [
            [
                InlineKeyboardButton(
                    render(label, message.language),
                    callback_data=f"{message.user}:{token}:{lines.index(line)}",
                )
                for label, line in row
            ]
            for row in answer.buttons
        ]
    )


async def _offered(redis: Redis, chat: int, data: str) -> tuple[Offer, str] | None:
    """Return the offer that a button belongs to, and its command line, unless it has expired."""
    try:
        owner, token, number = data.split(":")
        offer = Offer(
            **json.loads(await redis.get(keys.of_member(chat, int(owner), "offer", token)) or "")
        )
        return offer, offer.lines[int(number)]
    except (ValueError, IndexError):
        return None


async def press(
    context: Context, name: str, message: Message, query: telegram.CallbackQuery
) -> Task | LazyText:
    """Return the request that a pressed button stands for, or else what to tell the user."""
    found, post = await _offered(context.redis, message.chat, query.data or ""), query.message
    if not found or not post:
        return LazyText("This button has expired. Send the command again.")
    offer, line = found
    command, _, text = split_command(line)
    if command in ("like", "dislike"):
        counted = await context.conversations.vote(
            offer.engine, offer.version, offer.token, message.user, command == "like", LIFE
        )
        return LazyText("Thank you!") if counted else LazyText("You have already voted.")
    if offer.owner > 0 and offer.owner != message.user:
        return LazyText("These buttons are for whoever asked. Send the command to get your own.")
    if isinstance(post, telegram.Message):
        message = reading.placed(message, post)
    request = replace(message, command=command, text=text, state=offer.state)
    return Task(name, Kind.REQUEST, request, edit=post.message_id if offer.menu else None)
