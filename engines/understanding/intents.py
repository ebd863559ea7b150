"""Recognises a request made in plain words, and finds what it is about."""

import re
from dataclasses import dataclass
from typing import get_args

from engines.protocol import Intent
from engines.script import plain
from engines.understanding.encoder import analyse

LEAST, LEAST_WITH_PATTERN = 0.95, 0.02  # chances

_ENGLISH = re.compile(
    r"(?:(?:hi|hey|ok|okay|now|so|please|pls|(?:can|could|will|would) you)\W+)*"
    r"(?:(?:(?:tell|write|give|make|compose|read|recite|share)(?: me| us| up)*"
    r"|(?:i want|i'd like|i would like|i need|can i|how about)(?: to)?(?: hear| have| get)?) )?"
    r"(?:(?:an?|another|some|one more) )?"
    r"(?P<kind_of>(?:(?!(?:my|your|the|i|you|what|such|no|not|an?|another) )\w+ ){0,2}?)"
    r"(?P<kind>story|tale|fairytale|poem|verse|poetry)"
    r"(?: for me)?(?: (?:about|of|on|with|for|to) (?P<subject>[^.!?]+?))?(?:\W+(?:please|"
    r"pls|for me))?\W*",
    re.I,
)
_ASKED = re.compile(r"\b(an?|another|some|more|please|pls|tell|write)\b", re.I)
_PLAIN_ADJECTIVES = re.compile(
    r"\b(short|long|little|nice|good|new|quick|tang|chinese|fairy|bedtime)\b", re.I
)
_ONWARD = re.compile(r"(go on|continue|what happened next|继续讲|接着讲|后来呢)\W*")
_CHINESE = re.compile(
    r"(?:[写作做赋来讲说编念吟]|想听|想要)(?:[一两]?[首个篇段则])(?P<before>.{0,14}?)"
    r"(?P<kind>藏头诗|诗|故事|童话|(?:[五七]言?)?(?:绝句|律诗)|[五七][绝律])(?P<after>.*)"
)
_BARE = re.compile(
    r"(^|[我你请再])([写作赋讲]|想听)(?=(诗|故事|童话)([吧呗]|给我听)?\W*$)|再来一首(?=\W*$)"
)
_NOT_ASKING = re.compile(
    r"不要|别再?[讲写]|不[想会]|为什么|[让叫要]我|(?<![给帮为替])我们?[要得在能也]?[写讲]|[写讲][了过]"
)
_FRAME = re.compile(
    r"关于|有关|描写|描述|主题|题目|为题|给我(?!的)[听看]*|[好可行]以?[吗不么]|睡前|的|(?<![酒网])吧|[呗啊吗呀]|^[唐古]|[唐古]$"
)


@dataclass(frozen=True)
class Wish:
    """The parts of "write | a funny | poem | about the moon"."""

    intent: Intent
    kind: str = ""  # the noun that was asked for
    before: str = ""  # the words that describe it
    after: str = ""  # and those that follow it


def intent(message: str) -> Intent | None:
    """Return what a message asks for, in the encoder's view and that of the patterns together."""
    chances, wish = analyse(message).intent, parse(message)
    if wish and chances[wish.intent] > LEAST_WITH_PATTERN:
        return wish.intent
    return next((name for name in get_args(Intent) if chances[name] > LEAST), None)


def parse(message: str) -> Wish | None:
    if len(message) > 200:
        return None
    if _ONWARD.fullmatch(plain(message)):
        return Wish("sequel")
    return _english(message.replace("’", "'")) or _chinese(plain(message))


def _english(message: str) -> Wish | None:
    found = _ENGLISH.fullmatch(message)
    if not found or not _ASKED.search(message):
        return None
    kind, before = found["kind"].lower(), _PLAIN_ADJECTIVES.sub("", found["kind_of"]).strip()
    intent: Intent = "verse" if kind in ("poem", "verse", "poetry") else "tale"
    return Wish(intent, kind, before, found["subject"] or "")


def _chinese(message: str) -> Wish | None:
    found = _CHINESE.search(
        _BARE.sub(lambda m: "来首诗" if m[0] == "再来一首" else f"{m[1]}来个", message)
    )
    if not found or _NOT_ASKING.search(message[: found.start() + 2]):
        return None
    about, kind = re.search(r"以(.{1,8}?)为", message), found["kind"]
    before = f"{about[1] if about else ''} {found['before']}"
    return Wish("tale" if kind in ("故事", "童话") else "verse", kind, before, found["after"])


def content_words(text: str) -> list[str]:
    """Return the words of a Chinese request that are not there only to ask."""
    return re.findall(r"\w+", _FRAME.sub(" ", text))
