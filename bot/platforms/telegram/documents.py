"""The files that operators send as corpora."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any

import telegram
from telegram.error import BadRequest, Forbidden, InvalidToken

from bot.messages import Message
from bot.platforms.telegram.sender import Sender
from bot.queue.inbox import SEEN
from bot.queue.tasks import Task
from bot.state import keys
from engines.protocol import UserError

LARGEST = 20 * 2**20  # Telegram gives bots no more
ALBUM = 3  # seconds after an album's latest file in which another may come


def _album(task: Task, part: str) -> str:
    return keys.of_member(task.message.chat, task.message.user, "album", task.album, part)


async def offered(redis: Any, task: Task, post: telegram.Message) -> Task | None:
    """Return the task that adds a post's file, if that may be meant as a corpus."""
    file, message = post.document, task.message
    # A GIF counts as a document too.
    if not (file and message.operator) or post.animation or post.forward_origin:
        return None
    if message.group and message.command != "corpora" and (post.caption or not post.media_group_id):
        return None
    task = replace(
        task,
        message=replace(message, command="corpora"),
        document=(file.file_id, file.file_name or "", file.file_size or 0),
        album=post.media_group_id or "",
    )
    if task.album and post.caption:
        await redis.set(_album(task, "caption"), message.text, ex=SEEN)
    elif task.album:
        await redis.set(_album(task, "arriving"), 1, ex=ALBUM)
    return task


async def _caption(redis: Any, task: Task) -> str | None:
    """An album comes a file at a time, and any one of them may carry its caption."""
    while True:
        caption, arriving = await redis.mget(_album(task, "caption"), _album(task, "arriving"))
        if caption is not None or not arriving:
            return None if caption is None else str(caption)
        await asyncio.sleep(0.1)


async def fetch(redis: Any, bot: telegram.Bot, sender: Sender, task: Task) -> Message | None:
    """Return a task's message with its file, unless the file proves not to be for the bot."""
    assert task.document
    message, (file_id, name, size) = task.message, task.document
    if task.album and not message.text:
        if (caption := await _caption(redis, task)) is None and message.group:
            return None
        message = replace(message, text=caption or "")
    if size > LARGEST:
        raise UserError(
            "Telegram gives bots files of up to 20 MB. Put this one in the data folder."
        )
    try:
        file = await sender.ask(partial(bot.get_file, file_id))
        content = bytes(await sender.ask(file.download_as_bytearray))
    except (BadRequest, Forbidden, InvalidToken) as error:  # the library calls any 404 a bad token
        raise UserError(
            "The Bot API server did not hand over that file ({cause}). A self-hosted one does "
            "not serve files. Put it in the data folder.",
            cause=error.message.partition(". ")[0],
        ) from None
    return replace(message, file=(name, content))
