"""Decides what an update asks of the bot, and puts that in the inbox. The rest is never stored."""

import logging
import random
import time
from dataclasses import replace

import telegram
from redis import RedisError

from bot import commands
from bot.commands.context import Context
from bot.i18n.translations import render
from bot.messages import Message, split_command
from bot.ops import metrics
from bot.platforms.telegram import buttons, documents, reading
from bot.queue.admission import Admission, Full
from bot.queue.inbox import Inbox
from bot.queue.tasks import Kind, Task
from engines import registry
from engines.protocol import LazyText

log = logging.getLogger(__name__)
WANTED = ("message", "callback_query", "inline_query", "guest_message")


class UpdateHandler:
    def __init__(self, context: Context, inbox: Inbox, me: telegram.User) -> None:
        self._context, self._inbox, self._me = context, inbox, me
        self._admission = Admission(context, inbox)

    async def accept(self, update: telegram.Update) -> None:
        """Return only once whatever the update needs is safe in Redis."""
        name = f"{self._me.id}:{update.update_id}"
        try:
            if not await self._inbox.has_seen(name):
                await self._queue(name, update)
        except (Full, RedisError):
            raise
        except Exception:  # Telegram would offer it again and again, ahead of all the others
            metrics.ERRORS.labels("bug").inc()
            log.exception("Update %s cannot be read, and is skipped", name)

    async def _queue(self, name: str, update: telegram.Update) -> None:
        task, sent = None, time.time()
        if post := update.message:
            task, sent = await self._from_message(name, post), post.date.timestamp()
        elif post := update.guest_message:
            task, sent = self._from_guest(name, post), post.date.timestamp()
        elif update.callback_query:
            task = await self._from_press(name, update.callback_query)
        elif query := update.inline_query:
            message = self._message(query.from_user.id, query.from_user)
            task = Task(
                name, Kind.INLINE, replace(message, text=query.query.strip()), query=query.id
            )
        if task and (task := await self._admission.decide(task, sent)):
            await self._inbox.put(task)

    def _message(self, chat: int, user: telegram.User) -> Message:
        return reading.from_user(chat, user, self._context.settings.admins)

    async def _from_message(self, name: str, post: telegram.Message) -> Task | None:
        chat, line = post.chat_id, reading.words(post)
        if post.migrate_to_chat_id or post.migrate_from_chat_id:
            await self._context.conversations.move(
                post.migrate_from_chat_id or chat, post.migrate_to_chat_id or chat
            )
        if not (post.from_user and reading.is_from_a_person(post)):
            return None
        message = reading.placed(self._message(chat, post.from_user), post)
        message = reading.saying(message, line, post)
        if speaker := post.sender_chat:
            message = replace(message, user=speaker.id, operator=False, admin=speaker.id == chat)
        task = Task(name, Kind.REQUEST, message, post.message_id if message.group else None)
        addressee = split_command(line)[1].lower() if message.command else ""
        if addressee not in ("", (self._me.username or "").lower()):
            return None
        if corpus := await documents.offered(self._context.redis, task, post):
            return corpus
        if message.group:
            return await self._in_group(task, post, bool(addressee)) if line else None
        if not line and post.effective_attachment:
            only_text = LazyText("I can read only text. Write to me, or see /help.")
            return task.saying(render(only_text, message.language))
        return task if line else None

    async def _in_group(self, task: Task, post: telegram.Message, named: bool) -> Task | None:
        message, options = task.message, await self._context.conversations.options(post.chat_id)
        if message.command:
            wanted = named or message.command in commands.table()
        elif not post.forward_origin and (line := reading.called(post, self._me)) is not None:
            wanted, message = True, reading.saying(message, line, post)
        else:
            wanted = random.random() * 100 < int(options.get("chance", 0))
        if wanted and options.get("muted") and not commands.passes_mute(message):
            # With requests still waiting, one of them may be /unmute. The dispatcher looks again.
            wanted = await self._inbox.is_waiting(message.chat)
        return replace(task, message=message) if wanted else None

    def _from_guest(self, name: str, post: telegram.Message) -> Task | None:
        """A guest's chat may have the id of another chat of the bot's, so it goes by none."""
        if not (post.from_user and post.guest_query_id and reading.is_from_a_person(post)):
            return None
        line = reading.called(post, self._me)
        message = replace(self._message(0, post.from_user), group=True, operator=False)
        message = reading.saying(message, reading.words(post) if line is None else line, post)
        if post.sender_chat:
            message = replace(message, user=post.sender_chat.id)
        task = Task(name, Kind.GUEST, message, query=post.guest_query_id)
        if registry.owner(message.command) or (message.text and not message.command):
            return task
        hint = LazyText(
            "As a guest I can chat, tell a tale (/story) or write a poem (/poem). For the rest, "
            "write to me in private."
        )
        return task.saying(render(hint, message.language))

    async def _from_press(self, name: str, query: telegram.CallbackQuery) -> Task | None:
        """Queue the callback answer that ends the button's spinner, and return any request."""
        post = query.message
        message = self._message(post.chat.id if post else query.from_user.id, query.from_user)
        press = Task(f"{name}:toast", Kind.CALLBACK_ANSWER, message, query=query.id)
        if (admitted := await self._admission.decide(press, time.time())) is not press:
            if admitted:
                await self._inbox.put(admitted)
            return None
        outcome = await buttons.press(self._context, name, message, query)
        words = render(outcome, message.language) if isinstance(outcome, LazyText) else ""
        await self._inbox.put(press.saying(words))
        return outcome if isinstance(outcome, Task) else None
