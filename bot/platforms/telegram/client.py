"""The connection to the Bot API, and what is set up there at each start."""

import logging
import os
from functools import partial

import httpx
import telegram
from telegram.error import BadRequest, Forbidden, InvalidToken, TelegramError
from telegram.request import HTTPXRequest

from bot import commands
from bot.i18n.translations import LANGUAGES, render
from bot.ops import logs
from bot.platforms.telegram.sender import IN_FLIGHT, Sender
from bot.queue.platform import GivenUp
from bot.settings import Settings
from engines.protocol import UserError

log = logging.getLogger(__name__)
os.environ.setdefault("PTB_TIMEDELTA", "1")  # durations as timedelta, the library's coming default

READ_TIMEOUT = 15  # seconds, for calls that do no harm if they are repeated
BAD_TOKEN = "Telegram refuses NIGHTQUILL_TOKEN. Copy the current token from @BotFather."


def make(settings: Settings) -> telegram.Bot:
    assert settings.token
    url = settings.api_url.rstrip("/")
    try:
        return telegram.Bot(
            settings.token.get_secret_value(),
            f"{url}/bot",
            f"{url}/file/bot",
            request=HTTPXRequest(IN_FLIGHT + 4, read_timeout=READ_TIMEOUT, pool_timeout=None),
        )
    except (ValueError, httpx.InvalidURL):  # its message may hold the proxy's password
        raise UserError(
            "The proxy in all_proxy, https_proxy or http_proxy is wrong. Set it to a URL such as "
            "socks5://127.0.0.1:1080 or http://127.0.0.1:8080."
        ) from None


async def identity(settings: Settings) -> telegram.User:
    """Ask Telegram once who the bot is."""
    try:
        async with make(settings) as bot:
            return bot.bot
    except InvalidToken:
        raise UserError(BAD_TOKEN) from None
    except TelegramError as error:
        raise UserError(
            f"The Bot API does not answer ({logs.cause(error)}). Check the network, "
            "any proxy and NIGHTQUILL_API_URL."
        ) from None


async def register_menus(bot: telegram.Bot, sender: Sender, operators: frozenset[int]) -> None:
    menus = [
        (
            telegram.BotCommandScopeAllPrivateChats(),
            commands.menu(group=False, admin=False, operator=False),
        ),
        (
            telegram.BotCommandScopeAllGroupChats(),
            commands.menu(group=True, admin=False, operator=False),
        ),
        (
            telegram.BotCommandScopeAllChatAdministrators(),
            commands.menu(group=True, admin=True, operator=False),
        ),
        *(
            (
                telegram.BotCommandScopeChat(user),
                commands.menu(group=False, admin=False, operator=True),
            )
            for user in operators
        ),
    ]
    for scope, menu in menus:
        for language in LANGUAGES:
            listed = [(name, render(summary, language)) for name, summary in menu.items()]
            try:
                await sender.ask(
                    partial(
                        bot.set_my_commands, listed, scope, None if language == "en" else language
                    )
                )
            except (BadRequest, Forbidden, GivenUp):
                log.info(
                    "A command menu was not set. An operator must message the bot to get theirs."
                )
                break
