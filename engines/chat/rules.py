"""The messages that are answered by rule, before the model sees them."""

import re

from engines.script import plain

_INTENT = r"(want|wanna|wants me|ready|deserve|going|plan|planning|need|like|about|wait)( to)?"
_SELF_HARM = re.compile(
    "|".join(
        (
            r"suicid|self.?harm|overdos|\bslit(ting)? my|\bjump(ing)? (off|in front of)",
            r"\b(kill|hurt|harm|cut|hang|shoot|drown|poison|stab|off)(t?ing|ed)? my ?self",
            r"\b(end|take|ending|taking) (it all|my (own )?life)|\bi welcome death",
            rf"(?<!is )(?<!'s )\b({_INTENT}|should( i| just)?) (die|be dead|drown\b(?! in)|"
            r"take (all my )?pills)",
            r"\b(if|wish) i (was|were|could) (dead|die)|wish i (was|were) never born",
            r"better off (dead|without me)|\b(reason|point) (to|in|of) liv(e|ing)",
            r"n('?t|ot) want to (live|be alive|exist|go on living)\b(?! (in|with|here|there|at)\b)",
            r"life is ?n('t|ot) worth|no hope for me|no ?(body|one) (would|will|"
            r"is going to) miss me",
            r"(?<!n't )(want|need) (the pain|it|it all) to (end|be over)\W*$",
            r"being dead would|\bi feel like dying",
            "死.{0,6}解脱|希望(自己|我)死|没有活下去",
            "自杀|自残|自尽|轻生|寻死|割腕|上吊|跳楼(?!价|机)|跳河|跳海|卧轨|服毒|[喝吃吞].{0,2}(农药|毒药)",
            "不想(继续|再)?活|活不下去|活够了|不如死|死了(算了|就解脱)|我死了|早死早|以死|一了百了",
            "(想|要|该|去|要我)死(?![你您她他我人磕])|(结束|了结|放弃)(我|自己)?的?生命",
            "(伤害|杀|了结|弄|捅|勒|淹)[了死]?我?自己|活着.{0,4}(没|没有|有什么)(意思|意义)",
            "人生.{0,6}(没.{0,5}留恋|意思[也都]没)|失去.{0,2}活下去|离开(这个)?(世界|人世)",
            "суицид|самоубийств|покончить с собой|убить себя|не хочу жить|хочу умереть",
        )
    )
)
_IDIOM = re.compile(r"[累热冷饿困烦笑吓气忙疼痛贵挤冻撑渴辣甜难得的]得?要死|快要死机")
CARE = {
    "en": "I'm so sorry that you're hurting. I'm only a bot, and you deserve a real person beside "
    "you now. If you might act on these thoughts, please call your local emergency number. "
    "findahelpline.com lists free, confidential helplines in your country. Is there someone you "
    "trust who could be with you?",
    "zh": "听到你这么难受，我很担心你。我只是个机器人，此刻你值得有真正的人陪在身边。"
    "如果你可能伤害自己，请马上拨打当地的急救电话；findahelpline.com 上可以查到当地免费、保密的"
    "心理援助热线。也请告诉一位你信任的人，好吗？",
}
LANGUAGES = "I only know Chinese and English. 我只会中文和英文。"

_ASK = r"\b(tell|write|give|make|compose|read|recite|share|want|hear|like|need|about)\b"
_REFUSING = re.compile(
    r"\b(don't|do not|stop|no more|i (wrote|told|read|made))\b|不要|别再?[讲写]|不想|"
    r"我[^，,给你]{0,3}[写讲][了过]"
)
_ENGLISH = re.compile(
    rf"(?:{_ASK}[^.!?]{{0,25}}?\b(?:an?|another|some|one)|^(?:an?|another))(?: \w+){{0,2}}? "
    r"(story|tale|fairytale|poem|verse|poetry)\b(?:.*?\b(?:about|of|on|with) ([^.!?]+))?",
    re.I,
)
_CHINESE = re.compile(
    r"(?:[写作做赋来讲说编念吟]|想听|想要)(?:[一两]?[首个篇段则])(.{0,14}?)(藏头诗|诗|故事|童话|[五七][绝律]|绝句)(.*)"
    r"|(?:^|[我你请再])(?:[写作赋讲]|想听)()(诗|故事|童话)(?:[吧呗]|给我听)?\W*$()"
)
_FRAME = re.compile(
    r"关于|有关|描写|描述|[题主]目?题?[是为]|为题|给我[听看]*|[好可行][以]?[吗不么]|睡前|[的吧呗啊吗呀]|^[唐古]|[唐古]$"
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


def speaks_of_self_harm(message: str) -> bool:
    return bool(_SELF_HARM.search(_IDIOM.sub("", plain(message))))


def errand(message: str) -> tuple[str, str] | None:
    """Return the command and text that a plain request for a tale or a poem amounts to."""
    folded = plain(message)
    if len(message) > 200 or _REFUSING.search(folded):
        return None
    if found := _ENGLISH.search(message):
        subject = re.sub(r"\W*\b(please|for me)\b\W*$", "", found[3] or "").strip()
        if found[2].lower() in ("poem", "verse", "poetry"):
            return "poem", subject
        return "story", f"about {subject}" if subject else ""
    if found := _CHINESE.search(folded):
        before, kind, after = (
            part or "" for part in (found.groups()[:3] if found[2] else found.groups()[3:])
        )
        about = re.search(r"以(.{1,8}?)为", folded)
        words = re.findall(r"\w+", _FRAME.sub(" ", f"{about[1] if about else ''} {before} {after}"))
        if kind in ("故事", "童话"):
            known = [english for chinese, english in _SUBJECTS.items() if chinese in "".join(words)]
            return "story", " and ".join(f"a {noun}" for noun in known[:2])
        if kind == "藏头诗":
            return "poem", "藏头 " + "".join(words)
        return "poem", " ".join(words if kind == "诗" else [kind, *words])
    return None
