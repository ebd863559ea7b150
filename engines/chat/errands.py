"""Recognises plain requests for a tale or a poem."""

import re

from engines.script import is_traditional, plain, traditional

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
# Tales are in English, so a Chinese subject has to be put into it.
_SUBJECTS = dict(
    pair.split(":")
    for pair in (
        "狐狸:fox 公主:princess 王子:prince 国王:king 王后:queen 女巫:witch 巨人:giant "
        "龙:dragon 狼:wolf 熊:bear 猫:cat 狗:dog 兔:hare 鸟:bird 鱼:fish 青蛙:frog 老鼠:mouse "
        "狮:lion 虎:tiger 马:horse 仙女:fairy 渔夫:fisherman 士兵:soldier 裁缝:tailor "
        "女孩:girl 男孩:boy"
    ).split()
)


def errand(message: str) -> tuple[str, str] | None:
    """Return the command and text that a message amounts to, if it is such a request."""
    if len(message) > 200:
        return None
    if _ONWARD.fullmatch(plain(message)):
        return "more", ""
    found = _english(message.replace("’", "'")) or _chinese(plain(message))
    if found and found[0] == "poem" and is_traditional(message):
        return "poem", traditional(f"繁体 {found[1]}")
    return found


def _english(message: str) -> tuple[str, str] | None:
    found = _ENGLISH.fullmatch(message)
    if not found or not _ASKED.search(message):
        return None
    subject, kind_of = found["subject"] or "", _PLAIN_ADJECTIVES.sub("", found["kind_of"])
    if found["kind"].lower() in ("poem", "verse", "poetry"):
        return "poem", " ".join(f"{kind_of} {subject}".split())
    if not subject and kind_of.strip() in _SUBJECTS.values():
        subject = f"a {kind_of.strip()}"
    return "story", f"about {subject}" if subject else ""


def _chinese(message: str) -> tuple[str, str] | None:
    found = _CHINESE.search(
        _BARE.sub(lambda m: "来首诗" if m[0] == "再来一首" else f"{m[1]}来个", message)
    )
    if not found or _NOT_ASKING.search(message[: found.start() + 2]):
        return None
    about, kind = re.search(r"以(.{1,8}?)为", message), found["kind"]
    parts = (about[1] if about else "", found["before"], found["after"])
    words = [word for part in parts for word in re.findall(r"\w+", _FRAME.sub(" ", part))]
    if kind in ("故事", "童话"):
        known = [english for chinese, english in _SUBJECTS.items() if chinese in "".join(words)]
        return "story", " and ".join(f"a {noun}" for noun in known[:2])
    if kind == "藏头诗":
        given = re.sub(r"^\W*(?:关于|主题|题目)?|\W", "", found["after"])
        return "poem", "藏头 " + (given if len(given) > 1 else "".join(words))
    # A topic of five or seven characters would be taken for the first line.
    topics = ["关于", *words] if {len(word) for word in words} in ({5}, {7}) else words
    return "poem", " ".join(topics if kind == "诗" else [kind, *topics])
