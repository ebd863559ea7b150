"""Answers one parcel: runs its command, sends the parts in order, and stores the new state."""

import base64
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import telegram
from telegram.error import ChatMigrated, Forbidden

from bot import commands, keys
from bot.commands.context import Context
from bot.messages import Answer, Message
from bot.telegram import buttons, inline, layout
from bot.telegram.inbox import Claim, Inbox
from bot.telegram.sender import Sender
from engines.protocol import Note

WATCHERS = keys.key("watchers")  # for each chat, the message that shows how training goes
LARGEST_FILE = 20 * 2**20  # Telegram gives bots no more
_NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)


class Displaced(Exception):
    """The lease ran out, and the parcel is now another replica's."""


class Delivery:
    def __init__(
        self, context: Context, bot: telegram.Bot, inbox: Inbox, sender: Sender, claim: Claim
    ) -> None:
        self._context, self._bot, self._inbox, self._sender = context, bot, inbox, sender
        self._claim, self._parcel, self._message = claim, claim.parcel, claim.parcel.message
        self.engine = ""

    async def prepare(self) -> Callable[[], Awaitable[None]]:
        """Do the thinking, and return what is left to do: the sending."""
        parcel, message, bot = self._parcel, self._message, self._bot
        if parcel.kind == "toast":
            return partial(
                self._answer_query,
                partial(bot.answer_callback_query, parcel.query, message.text or None),
            )
        if parcel.kind == "notice":
            return partial(
                self._deliver,
                Answer(message.text, picture=base64.b64decode(parcel.picture) or None),
            )
        if parcel.kind == "inline" and not self._claim.behind:  # otherwise the user has typed on
            found = await inline.results(self._context, message)
            call = partial(
                bot.answer_inline_query, parcel.query, found, cache_time=0, is_personal=True
            )
            return partial(self._answer_query, call)
        if parcel.kind == "inline" or await self._is_muted():
            return partial(self._inbox.finish, self._claim)
        if parcel.document and parcel.document[2] > LARGEST_FILE:
            return partial(
                self._deliver,
                Answer(
                    Note(
                        "Telegram gives bots files of up to 20 MB. Put this one in the data folder."
                    )
                ),
            )
        answer = await commands.respond(self._context, await self._completed(message))
        self.engine = answer.engine
        return partial(self._deliver, answer)

    async def _is_muted(self) -> bool:
        message = self._message
        if not message.group or commands.passes_mute(message):
            return False
        return bool((await self._context.memory.options(message.chat)).get("muted"))

    async def _completed(self, message: Message) -> Message:
        """Ask Telegram for what the command needs besides the update."""
        command = commands.table().get(message.command)
        if (
            message.group
            and message.user > 0
            and command
            and command.audience in ("owner", "admin")
        ):
            member = await self._sender.ask(
                partial(self._bot.get_chat_member, message.chat, message.user)
            )
            message = replace(message, admin=member.status in (member.OWNER, member.ADMINISTRATOR))
        if self._parcel.document:
            file_id, name, _ = self._parcel.document
            file = await self._sender.ask(partial(self._bot.get_file, file_id))
            message = replace(
                message, file=(name, bytes(await self._sender.ask(file.download_as_bytearray)))
            )
        return message

    async def _answer_query(self, call: Callable[[], Awaitable[bool]]) -> None:
        await self._sender.ask(call)
        await self._inbox.finish(self._claim)

    async def _deliver(self, answer: Answer) -> None:
        parts = layout.parts(answer, self._message.language)
        sent = min(self._claim.sent, len(parts) - 1)
        while sent < len(parts):
            last = sent == len(parts) - 1
            markup = (
                await buttons.keyboard(self._context.redis, self._parcel, answer) if last else None
            )
            call = partial(self._post, parts[sent], answer.picture if not sent else None, markup)
            then = partial(self._finish, answer) if last else partial(self._mark, sent + 1)
            try:
                await self._sender.send(self._message.chat, call, then)
                sent += 1
            except ChatMigrated as moved:
                await self._context.memory.move(self._message.chat, moved.new_chat_id)
                self._message = replace(self._message, chat=moved.new_chat_id)
                self._parcel = replace(
                    self._parcel, message=self._message, reply_to=None, edit=None
                )
            except Forbidden:
                await self._context.memory.set_daily(self._message.chat, None)
                raise

    async def _post(
        self, part: layout.Part, picture: bytes | None, markup: telegram.InlineKeyboardMarkup | None
    ) -> Any:
        if not await self._inbox.renew([self._claim]):
            raise Displaced
        parcel, bot, chat = self._parcel, self._bot, self._message.chat
        text: dict[str, Any] = {
            "entities": part.entities,
            "link_preview_options": _NO_PREVIEW,
            "reply_markup": markup,
        }
        if parcel.edit:
            return await bot.edit_message_text(part.text, chat, parcel.edit, **text)
        place: dict[str, Any] = {"message_thread_id": self._message.thread}
        if parcel.reply_to:
            place["reply_parameters"] = telegram.ReplyParameters(
                parcel.reply_to, allow_sending_without_reply=True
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
            self._context.memory.remember(
                writes, message.chat, message.user, answer.engine, answer.state
            )
        if answer.watching and not self._parcel.edit:
            writes.hset(
                WATCHERS,
                str(message.chat),
                f"{posted.message_id} {message.user} {message.language}",
            )
        await self._inbox.finish(self._claim, writes)
