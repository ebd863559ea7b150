"""Telegram as the dispatcher sees it: it completes a message, and delivers an answer in parts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import telegram
from telegram.error import BadRequest, ChatMigrated, Forbidden, InvalidToken

from bot import commands
from bot.commands.context import Context
from bot.messages import Answer, Message
from bot.ops import logs
from bot.platforms.telegram import buttons, documents, inline, layout
from bot.platforms.telegram.sender import Sender
from bot.queue.inbox import Inbox
from bot.queue.platform import Rejected, Unauthorised
from bot.queue.scheduler import DAILY_TASK, WATCHERS
from bot.queue.tasks import Claim, Kind, Task
from bot.state.fencing import LeaseLost

# The server may hold a send for minutes, and hanging up does not cancel it, so a second try
# would be a second message. Only after this many seconds is the connection taken for dead.
HELD = 600
_GONE = re.compile("thread not found|topic_deleted|topic_id_invalid|chat not found", re.I)
_NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)


@contextmanager
def _platform_errors() -> Iterator[None]:
    try:
        yield
    except (BadRequest, Forbidden, ChatMigrated) as error:
        raise Rejected(logs.cause(error)) from error
    except InvalidToken as error:
        raise Unauthorised from error


class Telegram:
    def __init__(self, context: Context, bot: telegram.Bot, inbox: Inbox, sender: Sender) -> None:
        self._context, self._bot, self._inbox, self._sender = context, bot, inbox, sender

    async def complete(self, task: Task) -> Message | None:
        message, command = task.message, commands.table().get(task.message.command)
        restricted = command and command.audience in ("owner", "admin")
        with _platform_errors():
            if task.document:
                return await documents.fetch(self._context.redis, self._bot, self._sender, task)
            if message.group and message.user > 0 and restricted and not message.operator:
                # Unlike getChatMember, this works even if the bot is no admin itself.
                listing = partial(self._bot.get_chat_administrators, message.chat)
                with suppress(BadRequest):
                    admins = {member.user.id for member in await self._sender.ask(listing)}
                    return replace(message, admin=message.user in admins)
        return message

    async def send(self, claim: Claim, answers: list[Answer]) -> None:
        task, bot, ask = claim.task, self._bot, self._sender.ask
        with _platform_errors():
            if task.kind == Kind.CALLBACK_ANSWER:
                await ask(partial(bot.answer_callback_query, task.query, task.message.text or None))
            elif task.kind == Kind.GUEST and answers:
                result = inline.result(answers[0], task.message.language)
                await ask(partial(bot.answer_guest_query, task.query, result, read_timeout=HELD))
            elif task.kind == Kind.INLINE and not claim.behind:
                found = inline.results(answers, task.message.language)
                await ask(
                    partial(
                        bot.answer_inline_query, task.query, found, cache_time=0, is_personal=True
                    )
                )
            elif answers and not task.query:
                delivery = Delivery(self._context, bot, self._inbox, self._sender, claim)
                return await delivery.deliver(*answers)
        await self._inbox.finish(claim)


class Delivery:
    """Sends one answer's parts in order, and stores the new state along with the last."""

    def __init__(
        self, context: Context, bot: telegram.Bot, inbox: Inbox, sender: Sender, claim: Claim
    ) -> None:
        self._context, self._bot, self._inbox, self._sender = context, bot, inbox, sender
        self._claim, self._task, self._message = claim, claim.task, claim.task.message

    async def deliver(self, answer: Answer) -> None:
        parts = layout.parts(answer, self._message.language)
        sent = min(self._claim.sent, len(parts) - 1)
        while sent < len(parts):
            last = sent == len(parts) - 1
            markup = (
                await buttons.keyboard(self._context.redis, self._task, answer) if last else None
            )
            call = partial(self._post, parts[sent], answer.picture if not sent else None, markup)
            then = partial(self._finish, answer) if last else partial(self._mark, sent + 1)
            try:
                await self._sender.send(self._message.chat, call, then)
                sent += 1
            except ChatMigrated as moved:
                await self._context.conversations.move(self._message.chat, moved.new_chat_id)
                self._message = replace(self._message, chat=moved.new_chat_id)
                self._task = replace(self._task, message=self._message, reply_to=None, edit=None)
            except BadRequest as error:
                if self._task.id.startswith(DAILY_TASK) and _GONE.search(error.message):
                    await self._context.conversations.set_daily(self._message.chat, None)
                if "not modified" not in error.message:
                    raise
                return await self._inbox.finish(self._claim)
            except Forbidden:
                await self._context.conversations.set_daily(self._message.chat, None)
                raise

    async def _post(
        self, part: layout.Part, picture: bytes | None, markup: telegram.InlineKeyboardMarkup | None
    ) -> Any:
        if not await self._inbox.renew([self._claim]):
            raise LeaseLost
        task, bot, chat = self._task, self._bot, self._message.chat
        text: dict[str, Any] = {
            "entities": part.entities,
            "link_preview_options": _NO_PREVIEW,
            "reply_markup": markup,
            "read_timeout": HELD,
        }
        if task.edit:
            return await bot.edit_message_text(part.text, chat, task.edit, **text)
        place: dict[str, Any] = {
            "message_thread_id": self._message.thread,
            "direct_messages_topic_id": self._message.direct_topic,
        }
        if task.reply_to:
            place["reply_parameters"] = telegram.ReplyParameters(
                task.reply_to, allow_sending_without_reply=True
            )
        if picture:
            return await bot.send_photo(
                chat,
                picture,
                part.text or None,
                caption_entities=part.entities,
                reply_markup=markup,
                read_timeout=HELD,
                **place,
            )
        return await bot.send_message(chat, part.text, **text, **place)

    async def _mark(self, parts: int, _: object) -> None:
        await self._inbox.record(self._claim, sent=parts)

    async def _finish(self, answer: Answer, posted: telegram.Message) -> None:
        writes, message = self._context.redis.pipeline(), self._message
        if answer.state is not None and message.user:
            self._context.conversations.remember(
                writes, message.chat, message.user, answer.engine, answer.state, message.topic
            )
        if answer.watching and not self._task.edit:
            writes.hset(
                WATCHERS,
                str(message.chat),
                f"{posted.message_id} {message.user} {message.language}",
            )
        await self._inbox.finish(self._claim, writes)
