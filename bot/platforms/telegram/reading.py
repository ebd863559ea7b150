"""Reads Telegram's messages: who sent one, where, and what it asks of the bot."""

import secrets
from dataclasses import replace

import telegram
from telegram.constants import ChatID

from bot import commands
from bot.i18n.translations import language_of
from bot.messages import Message, split_command


def from_user(chat: int, user: telegram.User, operators: frozenset[int]) -> Message:
    """Return a message that as yet says nothing."""
    return Message(
        chat,
        user.id,
        "",
        seed=secrets.randbits(31),
        language=language_of(user.language_code),
        group=chat < 0,
        operator=user.id in operators and user.id != ChatID.ANONYMOUS_ADMIN,
    )


def is_from_a_person(post: telegram.Message) -> bool:
    user = post.from_user
    by_bot = not user or (user.is_bot and not post.sender_chat)
    return not (by_bot or post.is_automatic_forward or post.via_bot)


def placed(message: Message, post: telegram.Message) -> Message:
    """Put a message in a post's topic."""
    if direct := post.direct_messages_topic:
        return replace(message, direct_topic=direct.topic_id)
    # A reply thread in a plain supergroup has a thread id too, which Telegram would refuse.
    return replace(message, thread=post.message_thread_id if post.is_topic_message else None)


def words(post: telegram.Message) -> str:
    return post.text or post.caption or ""


def saying(message: Message, line: str, post: telegram.Message) -> Message:
    """Give a message the command and text of a line from a post."""
    if post.forward_origin:  # someone else wrote it, so it cannot use the sender's rights
        return replace(message, command="", text=line.strip())
    command, _, text = split_command(line)
    if not text and command in commands.ON_REPLIED_TEXT and post.reply_to_message:
        text = post.quote.text if post.quote else words(post.reply_to_message)
    return replace(message, command=command, text=text)


def called(post: telegram.Message, me: telegram.User) -> str | None:
    """Return a message without the bot's name, if it is addressed to the bot."""
    text, entities = words(post), post.parse_entities() | post.parse_caption_entities()
    names = [
        name
        for entity, name in entities.items()
        if (entity.type == entity.MENTION and name.lower() == f"@{me.username}".lower())
        or (entity.user and entity.user.id == me.id)
    ]
    for name in names:
        text = text.replace(name, " ")
    parent = post.reply_to_message
    replying = (
        parent
        and parent.from_user
        and parent.from_user.id == me.id
        and not parent.forum_topic_created
    )
    return " ".join(text.split()).lstrip(",:，： ") if names or replying else None
