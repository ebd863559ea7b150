"""What the bot never says, whatever it was trained on."""

import re

_KIN = (
    "wife|husband|kids?|children|sons?|daughters?|mom|mum|mother|dad|father|parents|"
    r"brothers?|sisters?|family|girlfriend|boyfriend|grand\w+"
)
_UNFIT = re.compile(
    "|".join(
        (
            r"\[[^\]]*\]|\{[^}]*\}|<[^>]*>|\bx{3,}\b|\buser [12]\b",  # placeholders
            r"(\d[ -]?){7}|www\.|https?:",  # phone numbers and links
            rf"\bmy ({_KIN}|job|boss|coworkers?|students|house|apartment)\b",
            rf"\bi (have|'ve got) (\w+ ){{1,2}}({_KIN})\b",
            r"\bi('m| am) (\d+|\w+ years old|married|single|divorced|retired|a human|a person)\b",
            r"\bi('m| am) an? (\w+ )?(\w+(er|or|ist|ian|ant|ent)|nurse|chef|mom|dad|man|woman)\b",
            r"\bi (work|teach) (as|at|in|for)\b|\bi (was born|grew up)\b",
            r"我的?(老公|老婆|丈夫|妻子|孩子|儿子|女儿|爸|妈|父|母|哥|姐|弟|妹|家人|男朋友|女朋友|老板|同事|工作是)",
            r"我有.{1,3}(孩子|儿子|女儿|兄弟|姐妹|哥哥|姐姐|弟弟|妹妹)|我(今年)?[\d一二三四五六七八九十]+岁",
            r"我(是|做|当)一?[个名位]?.{0,4}(师|员|医生|护士|学生|司机|经理|警察|作家|工人)|我在.{1,10}(工作|上班|上学)|我(已经)?结婚",
        )
    ),
    re.I,
)
_OWN_TRADE = re.compile(r"storyteller|listener|answerer|computer|陪你|机器人")


def is_unfit(reply: str) -> bool:
    """Tell whether a reply claims a human's life, or holds a placeholder, phone number or link."""
    return any(not _OWN_TRADE.search(found[0]) for found in _UNFIT.finditer(reply))
