"""The interface in the user's language, from a folder of gettext catalogues for each."""

from functools import cache
from pathlib import Path

import polib

from bot.messages import Text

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
    files = sorted(Path(__file__).with_name(language).glob("*.po"))
    entries = (entry for file in files for entry in polib.pofile(file).translated_entries())
    return {entry.msgid: entry.msgstr for entry in entries}


def render(words: Text, language: str) -> str:
    if isinstance(words, str):
        return words
    return words.render(lambda template: catalogue(language).get(template, template))
