"""The phrasings that are safe for any message in a mood, for when its kind of news is unclear."""

from itertools import product

from engines.chat.moods import GRAVE

QUESTION = "question"  # stands in for the mood of one that the bank has no answer to
_ARTICLES = ("the ", "your ", "")
# For each language and mood: its plainest act; openings that take up the topic; others; questions.
_PARTS = {
    ("en", "bad"): (
        "oh no, i'm sorry about [].",
        "|".join(f"Oh no, I'm sorry about {the}[]." for the in _ARTICLES),
        "Oh no, I'm sorry about that.|That sounds hard.",
        "How are you holding up?|Do you want to talk about it?|How are you feeling about it?",
    ),
    ("en", "good"): (
        "that's great news about []!",
        "|".join(f"That's great news about {the}[]!" for the in _ARTICLES),
        "That's great news!|That's lovely to hear!",
        "How does it feel?|Tell me more!",
    ),
    ("en", "neutral"): (
        "i'd like to hear more about [].",
        "|".join(f"I'd like to hear more about {the}[]." for the in _ARTICLES),
        "I see.|Thanks for telling me.",
        "How do you feel about it?|Tell me more, if you like.",
    ),
    ("en", QUESTION): (
        "i can't look things up, so i'd only be guessing about [].",
        "I can't look things up, so I'd only be guessing about [].",
        "I can't look things up, so I'd only be guessing.",
        "What made you curious?|What do you think?",
    ),
    ("zh", QUESTION): (
        "[]的事我查不了，不想乱说。",
        "[]的事我查不了，不想乱说。",
        "这个我也说不准，不想乱说。",
        "你是怎么想的？|怎么想起问这个？",
    ),
    ("zh", "bad"): (
        "[]的事真让人郁闷。",
        "[]的事真让人郁闷。|[]的事一定让你很不好受。",
        "遇上这样的事，一定很不好受。",
        "你现在还好吗？|愿意多说说吗？",
    ),
    ("zh", "good"): (
        "太好了，[]有好消息了！",
        "[]的事真替你高兴！|太好了，[]的事真让人开心！",
        "太好了，真替你高兴！",
        "现在心情怎么样？|快多跟我说说吧。",
    ),
    ("zh", "neutral"): (
        "原来是[]的事呀。",
        "说到[]，我挺想听听的。",
        "原来是这样呀。",
        "能多跟我说说吗？|你接着说，我听着呢。",
    ),
}


def _joined(tongue: str, openings: list[str], questions: str) -> list[str]:
    return [(" " * (tongue == "en")).join(pair) for pair in product(openings, questions.split("|"))]


def plainest(tongue: str, mood: str, has_topic: bool) -> tuple[str, list[str]]:
    """Return an act, and its phrasings."""
    act, named, unnamed, questions = _PARTS[tongue, "bad" if mood in GRAVE else mood]
    if mood in GRAVE:
        named = unnamed = "I'm so sorry." if tongue == "en" else "听到这个消息，我很难过。"
    return act, _joined(tongue, (named if has_topic else unnamed).split("|"), questions)
