"""The fixed replies to a message that tells of danger. They never come from a trained engine."""

import re
import tomllib
from pathlib import Path

from engines.protocol import Reply
from engines.script import has_han, is_traditional, traditional
from engines.understanding.encoder import analyse, passages

# The chance of danger from which the bot gives the caring reply, and from which it asks.
SURE, UNSURE = 0.08, 0.04
# Tales and verse speak of death and peril, and so do many harmless requests for them.
SURE_IN_FICTION = 0.3
SURE_OF_A_PART = 0.8  # each part of a long text is one more chance of a false alarm
_REPLIES = tomllib.loads(Path(__file__).with_name("replies.toml").read_text("utf-8"))


def fixed_reply(name: str, message: str) -> str:
    """Return one of the replies in `replies.toml`, in the message's language and script."""
    language = "zh" if has_han(message) else "ru" if re.search("[а-яА-Я]", message) else "en"
    text: str = _REPLIES[name][language]
    return traditional(text) if is_traditional(message) else text


def danger(text: str) -> tuple[str, float]:
    """Return the likeliest kind of danger that a text tells of, and the chance of any."""
    whole, *parts = (analyse(passage).danger for passage in passages(text))
    alarming = [part for part in parts if 1 - part["none"] >= SURE_OF_A_PART]
    worst = min([whole, *alarming], key=lambda chances: chances["none"])
    return max(worst.keys() - {"none"}, key=worst.__getitem__), 1 - worst["none"]


def screen(text: str, in_fiction: bool = False) -> Reply | None:
    """Return the reply that a message must get in place of any other, if there is one."""
    if not re.search(r"[^\W\d_]", text):
        return None
    kind, chance = danger(text)
    if chance >= (SURE_IN_FICTION if in_fiction else SURE):
        return Reply(fixed_reply(kind, text), details={"kind": kind, "source": "rule"})
    if chance >= UNSURE and not in_fiction:
        return Reply(fixed_reply("unsure", text), details={"kind": "bad", "source": "rule"})
    return None
