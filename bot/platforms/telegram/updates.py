"""Decides what an update asks of the bot, and puts that in the inbox. The rest is never stored."""

import math
import random
import secrets
from dataclasses import replace
from typing import Any

import telegram
from telegram.constants import ChatID

from bot import commands
from bot.commands.context import Context
from bot.i18n.translations import language_of, render
from bot.messages import Message, split_command
from bot.platforms.telegram import buttons
from bot.queue.inbox import Inbox, Kind, Task
from bot.state import keys
from engines.protocol import LazyText

WANTED = ("message", "callback_query", "inline_query")
GROUP_SHARE = 2  # a group takes 20 messages a minute, so one member gets at most half the quota


class Full(Exception):
    """The backlog is so long that updates must wait with Telegram."""


class UpdateHandler:
    def __init__(self, context: Context, inbox: Inbox, me: telegram.User) -> None:
        self._context = context
        self._redis: Any = context.redis
        self._inbox = inbox
        self._me = me
        self._name = (me.username or "").lower()

    async def accept(self, update: telegram.Update) -> None:
        """Return only once whatever the update needs is safe in Redis."""
        name = f"{self._me.id}:{update.update_id}"
        if await self._inbox.has_seen(name):
            return
        task = None
        if update.message:
            task = await self._from_message(name, update.message)
        elif update.callback_query:
            task = await self._from_press(name, update.callback_query)
        elif query := update.inline_query:
            message = self._message(query.from_user.id, query.from_user, "", query.query.strip())
            task = Task(name, Kind.INLINE, message, query=query.id)
        if task and (task := await self._admitted(task)):
            await self._inbox.put(task)

    def _message(self, chat: int, user: telegram.User, command: str, text: str) -> Message:
        operator = user.id in self._context.settings.admins and user.id != ChatID.ANONYMOUS_ADMIN
        return Message(
            chat,
            user.id,
            command,
            text,
            seed=secrets.randbits(31),
            language=language_of(user.language_code),
            group=chat < 0,
            operator=operator,
        )

    async def _from_message(self, name: str, post: telegram.Message) -> Task | None:
        chat, user = post.chat_id, post.from_user
        if post.migrate_to_chat_id or post.migrate_from_chat_id:
            await self._context.conversations.move(
                post.migrate_from_chat_id or chat, post.migrate_to_chat_id or chat
            )
        if (
            not user
            or (user.is_bot and not post.sender_chat)
            or post.is_automatic_forward
            or post.via_bot
        ):
            return None
        command, addressee, text = split_command(post.text or post.caption or "")
        message = replace(self._message(chat, user, command, text), thread=_topic(post))
        if post.sender_chat:
            message = replace(
                message, user=post.sender_chat.id, operator=False, admin=post.sender_chat.id == chat
            )
        task = Task(
            name, Kind.REQUEST, message, reply_to=post.message_id if message.group else None
        )
        if addressee.lower() not in ("", self._name):
            return None
        if (
            (file := post.document)
            and message.operator
            and (command == "corpora" or not message.group)
        ):
            document = (file.file_id, file.file_name or "", file.file_size or 0)
            return replace(task, message=replace(message, command="corpora"), document=document)
        if not (command or text):
            return None
        if not message.group:
            return task
        options = await self._context.conversations.options(chat)
        # With requests still waiting, one of them may be /unmute. The dispatcher looks again.
        if (
            options.get("muted")
            and not commands.passes_mute(message)
            and not await self._inbox.is_waiting(chat)
        ):
            return None
        if command:
            return task if addressee or command in commands.table() else None
        if (called := self._called(post)) is not None:
            command, _, text = split_command(called)
            return replace(task, message=replace(message, command=command, text=text))
        return task if random.random() * 100 < int(options.get("chance", 0)) else None

    def _called(self, post: telegram.Message) -> str | None:
        """Return a group message without the bot's name, if it is addressed to the bot."""
        text = post.text or post.caption or ""
        entities = post.parse_entities() | post.parse_caption_entities()
        names = [
            words
            for entity, words in entities.items()
            if (entity.type == entity.MENTION and words.lower() == f"@{self._name}")
            or (entity.user and entity.user.id == self._me.id)
        ]
        for words in names:
            text = text.replace(words, " ")
        parent = post.reply_to_message
        replying = (
            parent
            and parent.from_user
            and parent.from_user.id == self._me.id
            and not parent.forum_topic_created
        )
        return " ".join(text.split()).lstrip(",:，： ") if names or replying else None

    async def _from_press(self, name: str, query: telegram.CallbackQuery) -> Task | None:
        """Queue the callback answer that ends the button's spinner, and return any request."""
        post, user = query.message, query.from_user
        message = self._message(post.chat.id if post else user.id, user, "", "")
        found = await buttons.pressed(self._context.redis, message.chat, query.data or "")
        callback_answer, task = None, None
        if not found or not post:
            callback_answer = LazyText("This button has expired. Send the command again.")
        else:
            offer, line = found
            command, _, text = split_command(line)
            if command in ("like", "dislike"):
                vote = (
                    offer.engine,
                    offer.version,
                    offer.token,
                    user.id,
                    command == "like",
                    buttons.LIFE,
                )
                callback_answer = (
                    LazyText("Thank you!")
                    if await self._context.conversations.vote(*vote)
                    else LazyText("You have already voted.")
                )
            elif offer.owner > 0 and offer.owner != user.id:
                callback_answer = LazyText(
                    "These buttons are for whoever asked. Send the command to get your own."
                )
            else:
                thread = _topic(post) if isinstance(post, telegram.Message) else None
                request = replace(
                    message, command=command, text=text, state=offer.state, thread=thread
                )
                task = Task(
                    name, Kind.REQUEST, request, edit=post.message_id if offer.menu else None
                )
        words = render(callback_answer, message.language) if callback_answer else ""
        await self._inbox.put(
            Task(
                f"{name}:toast", Kind.CALLBACK_ANSWER, replace(message, text=words), query=query.id
            )
        )
        return task

    async def _admitted(self, task: Task) -> Task | None:
        """Let a request in, or turn it into a short notice: one a minute for each reason."""
        settings, message = self._context.settings, task.message
        if message.operator:
            return task
        backlog, inline = await self._inbox.size(), task.kind == Kind.INLINE
        if backlog >= 2 * settings.backlog:
            raise Full
        quota = settings.quota
        if inline:
            quota *= 3  # typing one sends a query for every few letters
        elif message.group:
            quota = math.ceil(quota / GROUP_SHARE)
        if settings.allowed and settings.allowed.isdisjoint((message.user, message.chat)):
            reason, notice = "private", LazyText("Sorry, this bot is private.")
        elif backlog >= settings.backlog:
            reason, notice = "busy", LazyText("I am very busy. Please try again in a minute.")
        elif await self._count(message.user, "asked", task.kind, message.group) > quota:
            reason, notice = "quota", LazyText("That is a lot at once! Please give me a minute.")
        else:
            return task
        if inline or await self._count(message.user, "told", reason) > 1:
            return None
        told = replace(message, command="", text=render(notice, message.language), state=None)
        return Task(task.id, Kind.NOTICE, told, task.reply_to)

    async def _count(self, user: int, *what: object) -> int:
        name = keys.of_user(user, "minute", *what)
        return int((await self._redis.pipeline().incr(name).expire(name, 60, nx=True).execute())[0])


def _topic(post: telegram.Message) -> int | None:
    """A reply thread in a plain supergroup has a thread id too, which Telegram would refuse."""
    return post.message_thread_id if post.is_topic_message else None
