"""Telegram as the dispatcher sees it: it completes a message, and delivers an answer in parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import telegram
from telegram.error import BadRequest, ChatMigrated, Forbidden, InvalidToken

from bot import commands
from bot.commands.context import Context
from bot.messages import Answer, Message
from bot.platforms.telegram import buttons, inline, layout
from bot.platforms.telegram.sender import Sender
from bot.queue.inbox import Claim, Inbox, Kind, Task
from bot.queue.platform import LeaseLost, Rejected, Unauthorised
from bot.queue.scheduler import WATCHERS
from engines.protocol import UserError

LARGEST_FILE = 20 * 2**20  # Telegram gives bots no more
_NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)


@contextmanager
def _platform_errors() -> Iterator[None]:
    try:
        yield
    except (BadRequest, Forbidden, ChatMigrated) as error:
        raise Rejected(type(error).__name__) from error
    except InvalidToken as error:
        raise Unauthorised from error


class Telegram:
    def __init__(self, context: Context, bot: telegram.Bot, inbox: Inbox, sender: Sender) -> None:
        self._context, self._bot, self._inbox, self._sender = context, bot, inbox, sender

    async def complete(self, task: Task) -> Message:
        message, ask = task.message, self._sender.ask
        command = commands.table().get(message.command)
        restricted = command and command.audience in ("owner", "admin")
        with _platform_errors():
            if message.group and message.user > 0 and restricted:
                member = await ask(partial(self._bot.get_chat_member, message.chat, message.user))
                admin = member.status in (member.OWNER, member.ADMINISTRATOR)
                message = replace(message, admin=admin)
            if task.document:
                file_id, name, size = task.document
                if size > LARGEST_FILE:
                    raise UserError(
                        "Telegram gives bots files of up to 20 MB. Put this one in the data folder."
                    )
                file = await ask(partial(self._bot.get_file, file_id))
                content = bytes(await ask(file.download_as_bytearray))
                message = replace(message, file=(name, content))
        return message

    async def send(self, claim: Claim, answers: list[Answer]) -> None:
        task, bot, ask = claim.task, self._bot, self._sender.ask
        with _platform_errors():
            if task.kind == Kind.CALLBACK_ANSWER:
                await ask(partial(bot.answer_callback_query, task.query, task.message.text or None))
            elif task.kind == Kind.INLINE and not claim.behind:
                found = inline.results(answers, task.message.language)
                await ask(
                    partial(
                        bot.answer_inline_query, task.query, found, cache_time=0, is_personal=True
                    )
                )
            elif answers:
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
        }
        if task.edit:
            return await bot.edit_message_text(part.text, chat, task.edit, **text)
        place: dict[str, Any] = {"message_thread_id": self._message.thread}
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
                **place,
            )
        return await bot.send_message(chat, part.text, **text, **place)

    async def _mark(self, parts: int, _: object) -> None:
        await self._inbox.mark_sent(self._claim, parts)

    async def _finish(self, answer: Answer, posted: telegram.Message) -> None:
        writes, message = self._context.redis.pipeline(), self._message
        if answer.state is not None and message.user:
            self._context.conversations.remember(
                writes, message.chat, message.user, answer.engine, answer.state
            )
        if answer.watching and not self._task.edit:
            writes.hset(
                WATCHERS,
                str(message.chat),
                f"{posted.message_id} {message.user} {message.language}",
            )
        await self._inbox.finish(self._claim, writes)
