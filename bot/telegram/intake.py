"""Decides what an update asks of the bot, and puts that in the inbox. The rest is never stored."""

import math
import random
import secrets
from dataclasses import replace
from typing import Any

import telegram
from telegram.constants import ChatID

from bot import commands, keys
from bot.commands.context import Context
from bot.messages import Message, split_command
from bot.telegram import buttons
from bot.telegram.inbox import Inbox, Parcel
from bot.translations import language_of, render
from engines.protocol import Note

WANTED = ("message", "callback_query", "inline_query")
GROUP_SHARE = 2  # a group takes 20 messages a minute, so one member gets at most half the quota


class Full(Exception):
    """The backlog is so long that updates must wait with Telegram."""


class Intake:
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
        parcel = None
        if update.message:
            parcel = await self._from_message(name, update.message)
        elif update.callback_query:
            parcel = await self._from_press(name, update.callback_query)
        elif query := update.inline_query:
            message = self._message(query.from_user.id, query.from_user, "", query.query.strip())
            parcel = Parcel(name, "inline", message, query=query.id)
        if parcel and (parcel := await self._admitted(parcel)):
            await self._inbox.put(parcel)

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

    async def _from_message(self, name: str, post: telegram.Message) -> Parcel | None:
        chat, user = post.chat_id, post.from_user
        if post.migrate_to_chat_id or post.migrate_from_chat_id:
            await self._context.memory.move(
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
        parcel = Parcel(
            name, "request", message, reply_to=post.message_id if message.group else None
        )
        if addressee.lower() not in ("", self._name):
            return None
        if (
            (file := post.document)
            and message.operator
            and (command == "corpora" or not message.group)
        ):
            document = (file.file_id, file.file_name or "", file.file_size or 0)
            return replace(parcel, message=replace(message, command="corpora"), document=document)
        if not (command or text):
            return None
        if not message.group:
            return parcel
        options = await self._context.memory.options(chat)
        # With requests still waiting, one of them may be /unmute. The courier looks again.
        if (
            options.get("muted")
            and not commands.passes_mute(message)
            and not await self._inbox.is_waiting(chat)
        ):
            return None
        if command:
            return parcel if addressee or command in commands.table() else None
        if (called := self._called(post)) is not None:
            command, _, text = split_command(called)
            return replace(parcel, message=replace(message, command=command, text=text))
        return parcel if random.random() * 100 < int(options.get("chance", 0)) else None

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

    async def _from_press(self, name: str, query: telegram.CallbackQuery) -> Parcel | None:
        """Queue the toast that ends the button's spinner, and return the request, if any."""
        post, user = query.message, query.from_user
        message = self._message(post.chat.id if post else user.id, user, "", "")
        found = await buttons.pressed(self._context.redis, message.chat, query.data or "")
        toast, parcel = None, None
        if not found or not post:
            toast = Note("This button has expired. Send the command again.")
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
                toast = (
                    Note("Thank you!")
                    if await self._context.memory.vote(*vote)
                    else Note("You have already voted.")
                )
            elif offer.owner > 0 and offer.owner != user.id:
                toast = Note(
                    "These buttons are for whoever asked. Send the command to get your own."
                )
            else:
                thread = _topic(post) if isinstance(post, telegram.Message) else None
                request = replace(
                    message, command=command, text=text, state=offer.state, thread=thread
                )
                parcel = Parcel(
                    name, "request", request, edit=post.message_id if offer.menu else None
                )
        words = render(toast, message.language) if toast else ""
        await self._inbox.put(
            Parcel(f"{name}:toast", "toast", replace(message, text=words), query=query.id)
        )
        return parcel

    async def _admitted(self, parcel: Parcel) -> Parcel | None:
        """Let a request in, or turn it into a short notice: one a minute for each reason."""
        settings, message = self._context.settings, parcel.message
        if message.operator:
            return parcel
        backlog, inline = await self._inbox.size(), parcel.kind == "inline"
        if backlog >= 2 * settings.backlog:
            raise Full
        quota = settings.quota
        if inline:
            quota *= 3  # typing one sends a query for every few letters
        elif message.group:
            quota = math.ceil(quota / GROUP_SHARE)
        if settings.allowed and settings.allowed.isdisjoint((message.user, message.chat)):
            reason, notice = "private", Note("Sorry, this bot is private.")
        elif backlog >= settings.backlog:
            reason, notice = "busy", Note("I am very busy. Please try again in a minute.")
        elif await self._count(message.user, "asked", parcel.kind, message.group) > quota:
            reason, notice = "quota", Note("That is a lot at once! Please give me a minute.")
        else:
            return parcel
        if inline or await self._count(message.user, "told", reason) > 1:
            return None
        told = replace(message, command="", text=render(notice, message.language), state=None)
        return Parcel(parcel.id, "notice", told, parcel.reply_to)

    async def _count(self, user: int, *what: object) -> int:
        name = keys.of_user(user, "minute", *what)
        return int((await self._redis.pipeline().incr(name).expire(name, 60, nx=True).execute())[0])


def _topic(post: telegram.Message) -> int | None:
    """A reply thread in a plain supergroup has a thread id too, which Telegram would refuse."""
    return post.message_thread_id if post.is_topic_message else None
