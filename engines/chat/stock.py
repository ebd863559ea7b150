"""What chat says when it has nothing better."""

from collections.abc import Sequence
from random import Random

ASKING_BACK = {
    "zh": (
        "这个我没太听懂，能换个说法吗？",
        "我只是个小机器人，这句没明白。再多说一点好吗？",
        "这把我难住了。跟我聊聊你今天过得怎么样吧？",
    ),
    "en": (
        "I didn't quite follow that. Could you put it another way?",
        "I'm only a small bot, and that one is beyond me. Can you tell me a bit more?",
        "You've stumped me there. How has your day been?",
    ),
}
WORDLESS = {
    "zh": ("收到！想聊点什么吗？", "我只看得懂文字，跟我说说吧？", "我在呢，说句话吧。"),
    "en": (
        "Got it! What's on your mind?",
        "I can only read words. Care to send me a few?",
        "I'm here. Say something!",
    ),
}
LANGUAGES = (
    "I only know Chinese and English. 我只会中文和英文。Я знаю только китайский и английский."
)
HELP = {"zh": "发送 /help 就能看到我会做什么。", "en": "Send /help to see what I can do."}
AGAIN = {"zh": "还是那句话：", "en": "As I said: "}
LISTENING = {
    "zh": ("听到这些我很难过。愿意多说一点吗？", "我在听，你慢慢说。"),
    "en": (
        "I'm sorry to hear that. Would you like to tell me more?",
        "I'm listening. Take your time.",
    ),
}
DID_YOU_MEAN = {"zh": "你想问的是这个吗：{question}", "en": "Did you mean this: {question}"}


def fresh(options: Sequence[str], recent: list[str], seed: int) -> str:
    unsaid = [option for option in options if option not in recent]
    return (
        Random(seed).choice(unsaid)
        if unsaid
        else min(options, key=lambda o: -recent[::-1].index(o))
    )
