"""Turns "write me a poem about the moon" into what would follow `/poem`."""

import re

from engines.script import has_han, is_traditional, traditional
from engines.understanding import intents


def arguments(message: str) -> str:
    wish = intents.parse(message)
    if not wish:
        return ""
    if not has_han(wish.kind):
        return f"{wish.before} {wish.after}".strip()
    words = intents.content_words(f"{wish.before} {wish.after}")
    if wish.kind == "藏头诗":
        given = re.sub(r"^\W*(?:关于|主题|题目)?|\W", "", wish.after)
        words = ["藏头", given if len(given) > 1 else "".join(words)]
    else:
        # A topic of five or seven characters would be taken for the first line.
        words = ["关于", *words] if {len(word) for word in words} in ({5}, {7}) else words
        words = words if wish.kind == "诗" else [wish.kind, *words]
    return traditional(" ".join(["繁体", *words])) if is_traditional(message) else " ".join(words)
