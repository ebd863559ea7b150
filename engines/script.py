"""Folding text for comparison, and simplified and traditional Chinese script."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

from opencc import OpenCC

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_HAN = re.compile(f"[{HAN}]")
_NARROW = str.maketrans({"。": ".", "’": "'", "“": '"', "”": '"'})


@cache
def _converter(name: str) -> OpenCC:
    return OpenCC(name)


def simplified(text: str) -> str:
    return str(_converter("t2s").convert(text))


def traditional(text: str) -> str:
    return str(_converter("s2t").convert(text))


def has_han(text: str) -> bool:
    return bool(_HAN.search(text))


def is_traditional(text: str) -> bool:
    """Tell whether a text has a character that only traditional script uses."""
    return simplified(text) != text


def as_traditional(text: str) -> str:
    """Convert a text unless it is traditional already, which converting could spoil."""
    return text if is_traditional(text) else traditional(text)


def wants_traditional(settings: Mapping[str, str], typed_so: bool) -> bool:
    setting = settings.get("script", "auto")
    return typed_so if setting == "auto" else setting == "traditional"


def plain(text: str) -> str:
    """Fold case, width and script."""
    folded = unicodedata.normalize("NFKC", text).translate(_NARROW).lower()
    return simplified(folded) if has_han(folded) else folded


def gist(text: str) -> str:
    """Return what is left of a text without its spacing and punctuation."""
    return re.sub(r"[\W_]+", "", plain(text))


def stem(word: str) -> str:
    """Fold an English word's case and its commonest endings, so that its forms compare equal."""
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", word.lower().removesuffix("'s"))
    word = re.sub(r"(?<=\w{3})(ing|ed|es|(?<!s)s|e)$", "", word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", word)
