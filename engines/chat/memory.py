"""Who has been named in a conversation: the user, and their people and pets."""

import re
from collections.abc import Mapping

from engines.script import HAN, has_han, simplified

USER = "self"
Names = Mapping[str, str]  # by whose they are, such as "dog" or "女儿"
MOST = 20
_KIN = (
    r"best friend|(?:girl|boy)?friend|partner|wife|husband|daughter|son|baby|sister|brother|m[ou]m|"
    r"mother|dad|father|grand[a-z]+|aunt|uncle|cousin|niece|nephew|boss|teacher|neighbou?r|"
    r"colleague|coworker|(?:room|flat)mate|dog|puppy|cat|kitten|rabbit|hamster|parrot|budgie|horse|"
    r"(?:gold)?fish|tortoise|guinea pig"
)
_CHINESE_KIN = (
    "[男女]?朋友|老公|老婆|老伴|女儿|儿子|宝宝|孩子|姐姐?|妹妹?|哥哥?|弟弟?|妈妈?|爸爸?|奶奶|爷爷|"
    "外[婆公孙]|孙[子女]|同事|同学|同桌|室友|闺蜜|老板|老师|邻居|狗|猫|兔子?|仓鼠|鹦鹉|乌龟"
)
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡杜叶苏魏吕丁沈"
)
_NAME = r"((?-i:[A-Z][a-z]+))\b(?!')"
_WORD = (
    r"(?!(?:not|an?|the|later|when|back|me|us|to|in|after|and|today|yesterday|last|this|if)\b)"
    r"([a-z]+)"
)
_CHINESE_NAME = rf"(?![我你他她什啥了个])([{HAN}]{{1,4}}?|[a-z]+)(?:就[好行].?|[啊呀哦吧])?(?:\W|$)"
_CALLED = rf"(?:的?名字?[是叫]|叫)做?{_CHINESE_NAME}"
_TOLD = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"\b()(?:(?:my|^the) name(?:'?s| is)|call me|i'm called) {_WORD}",
        rf"(?:^|[,.!] |\b(?:hi|hello|hey) )()(?:i'?m|i am) {_NAME}(?:\W*$|[,.!]| and| by| btw)",
        rf"\b({_KIN})(?:'?s name is|,? (?:is |who's )?(?:called|named)) {_WORD}",
        rf"\b(?:my|our) (?:\w+ )?({_KIN}),? {_NAME}",
        rf"\b({_KIN})\b.*\b(?:(?:his|her|its) name(?:'s| is)|(?:s?he|it)'s called) {_WORD}",
        rf"(?:^|\W|你好)我(){_CALLED}",
        rf"(?:^|\W)我是()([老小阿][{_SURNAMES}]|[{_SURNAMES}][{HAN}]{{1,2}})(?<![生师人员工长的])(?:\W|$)",
        rf"(?:^|\W|可以|请|就|都)叫我(){_CHINESE_NAME}",
        rf"({_CHINESE_KIN})[咪狗]?[，,]?[他她它]?{_CALLED}",
    )
]
_ASKED = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"\b(?:what'?s?|remember|know|recall)\b.*\bmy (?:({_KIN})(?:'?s)? )?"
        r"(?:name|(?:is |was )?called)\b(?! is \w)",
        rf"\bname of my ({_KIN})",
        r"\b()(?:who am i|what am i called|what i'm called|remember who i am)\W*$",
        rf"我(?:[们家的那只个条小]*({_CHINESE_KIN})[咪狗]?)?(?:叫(?:什么|啥)|的?名字(?:是什么|是啥|[吗不?？])|是谁)",
    )
]


def _whose(word: str | None) -> str:
    word = (word or USER).lower()
    word = {"puppy": "dog", "kitten": "cat", "mom": "mum"}.get(word, word)
    return word[0] * 2 if word[0] in "姐妹哥弟妈爸" else word


def _folded(message: str) -> str:
    return simplified(message[:400]).replace("’", "'")


def told(message: str) -> dict[str, str]:
    """Return the names that a message gives."""
    text = _folded(message)
    return {_whose(m[1]): m[2].capitalize() for p in _TOLD for m in p.finditer(text)}


def answer(message: str, names: Names) -> str:
    """Answer a question about a name, or return nothing if the message is not one."""
    text, chinese = _folded(message), has_han(message)
    for whose, name in names.items():
        asked = rf"\bwho(?:'s| is) {name}\b|who {name} is|{name}是谁|谁是{name}"
        if whose != USER and re.search(asked, text, re.I):
            return f"{name}是你的{whose}呀。" if chinese else f"{name} is your {whose}."
    if not (found := next(filter(None, (pattern.search(text) for pattern in _ASKED)), None)):
        return ""
    whose = _whose(found[1])
    known = names.get(whose)
    if chinese:
        subject = "你" if whose == USER else f"你的{whose}"
        return (
            f"{subject}叫{known}，我记着呢。"
            if known
            else f"我还不知道{subject}叫什么，告诉我好吗？"
        )
    subject = "your name" if whose == USER else f"your {whose}'s name"
    return f"{subject.capitalize()} is {known}." if known else f"I don't know {subject} yet."


def greeting(names: Names, chinese: bool) -> str:
    """Return the reply to a message that does no more than give these names."""
    whose, name = next(iter(names.items()))
    if whose == USER and chinese:
        return f"你好，{name}！很高兴认识你。今天过得怎么样？"
    if whose == USER:
        return f"Nice to meet you, {name}! How is your day going?"
    if chinese:
        return f"{name}，好名字，我记住了。多跟我说说{name}吧？"
    return f"{name} is a lovely name, and I'll remember it. Tell me more about {name}!"
