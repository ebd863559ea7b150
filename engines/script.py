"""Simplified and traditional Chinese script."""

import re
from functools import cache

from opencc import OpenCC

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_HAN = re.compile(f"[{HAN}]")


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
