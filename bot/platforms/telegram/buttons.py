"""Buttons. What each stands for is kept in Redis, since Telegram carries only 64 bytes."""

import json
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Any

from redis.asyncio import Redis
from telegram import InlineKeyboardButton, InlineKeyboardMarkup

from bot.i18n.translations import render
from bot.messages import Answer
from bot.queue.inbox import Task
from bot.state import keys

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
    await redis.set(name, json.dumps(asdict(offer), ensure_ascii=False), ex=LIFE)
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


async def pressed(redis: Redis, chat: int, data: str) -> tuple[Offer, str] | None:
    """Return the offer that a button belongs to, and its command line, unless it has expired."""
    try:
        owner, token, number = data.split(":")
        offer = Offer(
            **json.loads(await redis.get(keys.of_member(chat, int(owner), "offer", token)) or "")
        )
        return offer, offer.lines[int(number)]
    except (ValueError, IndexError):
        return None
