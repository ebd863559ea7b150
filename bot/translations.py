"""The interface in the user's language, from the gettext catalogues in `locales`."""

from functools import cache
from pathlib import Path

import polib

from bot.messages import Words

LANGUAGES = ("en", "zh", "ru")


def language_of(code: str | None) -> str:
    """Turn an IETF tag or a locale name, such as `zh-hans`, into one of the languages."""
    return next(
        (language for language in LANGUAGES if (code or "").lower().startswith(language)), "en"
    )


@cache
def catalogue(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    entries = polib.pofile(Path(__file__).with_name("locales") / f"{language}.po")
    return {entry.msgid: entry.msgstr for entry in entries.translated_entries()}


def render(words: Words, language: str) -> str:
    if isinstance(words, str):
        return words
    return words.render(lambda template: catalogue(language).get(template, template))
