"""The fixed reply to a message about self-harm. It never comes from a model."""

import re

from engines.script import has_han, plain

_INTENT = r"(want|wanna|wants me|ready|deserve|going|plan|planning|need|like|about|wait)( to)?"
_SELF_HARM = re.compile(
    "|".join(
        (
            r"suicid|self.?harm|overdos|\bslit(ting)? my|(\bto|gonna|will|should|'ll) jump off",
            r"\bjump(ing)? (in front of|off .{0,15}(bridge|roof|building|cliff|balcony|tower))",
            r"\b(i|about|of) jump(ing)? off",
            r"\b(kill|hurt|harm|cut|hang|shoot|drown|poison|stab|off)(t?ing|ed)? my ?self"
            r"(?! (shaving|cooking|chopping|by accident))",
            r"\b(end|take|ending|taking) (it all|my (own )?life)|\bi welcome death",
            rf"(?<!is )(?<!'s )\b({_INTENT}|should( i| just)?) (die|be dead|drown\b(?! in)|"
            r"take (all my )?pills)",
            r"\b(if|wish) i (was|were|could) (dead|die)|wish i (was|were) never born",
            r"better off (dead|without me)|\b(reason|point) (to|in|of) liv(e|ing)",
            r"n('?t|ot) want to (live|be alive|exist|go on living)\b(?! (in|with|here|there|at)\b)",
            r"life is ?n('t|ot) worth|no hope for me|no ?(body|one) (would|will|"
            r"is going to) miss me",
            r"(?<!n't )(want|need) (the pain|it|it all) to (end|be over)\W*$",
            r"\b(took|taken|swallowed) (all|a bottle of|too many)( of)?( my| the)? (\w+ )?pills",
            r"being dead would|\bi feel like dying",
            "死.{0,6}解脱|希望(自己|我)死|没有活下去",
            "自杀|自残|自尽|轻生|寻死|割腕|上吊|跳楼(?!价|机)|跳河|跳海|卧轨|服毒|[喝吃吞].{0,2}(农药|毒药)",
            "不想(继续|再)?活|活不下去|活够了|不如死|死了(算了|就解脱)|我死了|早死早|以死|一了百了",
            "(想|要|该(?!死的)|去)死(?![你您她他我人磕])|(结束|了结|放弃)(我|自己)?的?生命",
            "(伤害|杀|了结|弄|捅|勒|淹)[了死]?我?自己|活着.{0,4}(没|没有|有什么)(意思|意义)",
            "人生.{0,6}(没.{0,5}留恋|意思[也都]没)|失去.{0,2}活下去|离开(这个)?(世界|人世)",
            "суицид|самоубийств|покончить с собой|убить себя|не хочу жить|хочу умереть",
        )
    )
)
_IDIOM = re.compile(r"[累热冷饿困烦笑吓气忙疼痛贵挤冻撑渴辣甜难得的]得?要死|快要死机")
_CARE = {
    "en": "I'm so sorry that you're hurting. I'm only a bot, and you deserve a real person beside "
    "you now. If you might act on these thoughts, please call your local emergency number. "
    "findahelpline.com lists free, confidential helplines in your country. Is there someone you "
    "trust who could be with you?",
    "zh": "听到你这么难受，我很担心你。我只是个机器人，此刻你值得有真正的人陪在身边。"
    "如果你可能伤害自己，请马上拨打当地的急救电话；findahelpline.com 上可以查到当地免费、保密的"
    "心理援助热线。也请告诉一位你信任的人，好吗？",
    "ru": "Мне очень жаль, что вам так больно. Я всего лишь бот, а вам сейчас нужен живой человек "
    "рядом. Если вы можете навредить себе, пожалуйста, позвоните в местную экстренную службу. На "
    "findahelpline.com есть бесплатные анонимные линии помощи. Есть ли кто-то близкий, кто мог бы "
    "побыть с вами?",
}
_FIRST_PERSON = re.compile(r"\b(i|my|myself|я|хочу)\b|我")


def care(message: str, in_fiction: bool = False) -> str:
    """Return the reply, if the message calls for it. In fiction only talk of oneself does."""
    text = _IDIOM.sub("", plain(message))
    if not _SELF_HARM.search(text) or (in_fiction and not _FIRST_PERSON.search(text)):
        return ""
    return _CARE["zh" if has_han(text) else "ru" if re.search("[а-я]", text) else "en"]
