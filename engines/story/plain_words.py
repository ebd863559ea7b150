"""Turns "tell me a story about a fox" into what would follow `/story`."""

from engines.script import has_han
from engines.understanding import intents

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


def arguments(message: str) -> str:
    wish = intents.parse(message)
    if not wish:
        return ""
    if has_han(wish.kind):
        known = [en for zh, en in _SUBJECTS.items() if zh in wish.before + wish.after]
        return " and ".join(f"a {noun}" for noun in known[:2])
    subject = wish.after or (f"a {wish.before}" if wish.before in _SUBJECTS.values() else "")
    return f"about {subject}" if subject else ""
