"""Tells an opening from a subject, and strips a subject of the words that only ask for a tale."""

import re
from collections.abc import Callable

from engines.story.plots.english import ADJECTIVES, AUXILIARIES, VERBS
from engines.story.plots.mentions import TOKEN

_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten)(?: and a half)?"
_YEARS = rf"{_NUMBER}[- ]?(?:(?:years?|yrs?|months?)[- ]olds?|y/?o)\b"
_AGE = re.compile(
    rf",? ?\b(?:(?:who is|aged?|s?he is) (?:{_YEARS}|{_NUMBER}(?=[,.)]| and| who|$))|{_YEARS})"
    r"|\(\d+\)|, \d+(?=,|$)",
    re.I,
)
_AGE_AS_NOUN = re.compile(rf"(?<=\b[Mm]y ){_YEARS}(?=$|[,.]| (?:about|who|is|and|that|\w+s)\b)")
_TALE = re.compile(
    r"\b(?:(?:[Aa]n?|[Aa]nother|some|one more|[Tt]he) )?"
    r"(?P<kind>(?:(?!(?:me|us|an?|my|tell|write|about|with|and|the|[A-Z]\w+)\b)[\w-]+,? ){0,3}?)"
    r"(?:[Ff]airy[- ]?)?(?:[Ss]tory|[Tt]ales?|[Ss]tories)\b"
    r"(?: (?:all about|about|of|on|where|in which|featuring|starring|with|that teaches)\b)?"
)
_ASKING = re.compile(
    r"^(?:(?:hi|hey|ok|okay|please|pls|(?:can|could|will|would) (?:you|i|we)|"
    r"(?:i|we)(?: want| need|'d like| would like|'d love)(?: to)?|how about|let's|hear|have|tell|"
    r"write|give|make up|make it|read|me|us|something|anything|one about|about|surprise)\b\W*)+",
    re.I,
)
_PLAIN = re.compile(r"\b(short|long|little|nice|good|new|quick|fairy|bedtime|cute|sweet|lovely)\b")
_POLITE = re.compile(r"\W*\b(please|pls|thanks|thank you|for (me|us|bedtime|tonight))\b", re.I)
_OPENS = re.compile(
    r'\W*((once|long ago|there (was|were|once|lived)|in the days|(this|here) is the)\b|")'
    r"|about (noon|midnight|dawn|that time|\w+ \w+ ago)",
    re.I,
)
_REQUESTS = re.compile(
    r"\b(my|our) (\S+ ){0,3}(son|daughter|kids?|child|twins|toddler|grand(son|daughter)|old)\b"
    r"|\b(story|tale)( about| for| where| please|\W*$)",
    re.I,
)
_SETTING = re.compile(r"(In|On|At|When|One|Deep|Far|Under|High)\b.*(,| lived\b)")
_LEADS_A_NOUN = frozenset(("", "a", "an", "the", "my", "his", "her", "to", *ADJECTIVES))


def subject_of(text: str) -> str:
    text = re.sub(r"\b(who|she|he|that)'s\b", r"\1 is", text.replace("&", "and"), flags=re.I)
    text = re.sub(rf"\b(is )?turn(s|ing) {_NUMBER}\b", "has a birthday", text)
    text = re.sub(rf"\b(who|s?he) is (?:{_YEARS}|{_NUMBER}) and\b", r"\1", text, flags=re.I)
    text = re.sub(r"\b(who )?is (?=called|named)|(?<=[Mm]y name )is ", "", text)
    text = re.sub(
        rf"(?i)\bi(?: am|'m) {_NUMBER}\b|\b(for the first time|tomorrow|today)\b", "", text
    )
    text = re.sub(
        r"(?i)^\W*(?:i am|i'm|my name) (\w+)(.*?)\bi (?:want|would like)",
        r"a child named \1 and",
        text,
    )
    text = re.sub(
        r"\b(?:is )?(?:mad|crazy|wild) about\b|\b(?:is )?(?:really )?into(?= \w+s$)", "loves", text
    )
    text = _AGE.sub("", _AGE_AS_NOUN.sub("child", text))
    # In "a funny dragon story", the subject comes first.
    found = _TALE.search(text)
    kind = _PLAIN.sub("", found["kind"]) if found else ""
    text = " ".join(text.split())
    text = _POLITE.sub("", _TALE.sub(", ", text, count=1))
    return f"{_ASKING.sub('', text.strip(' ,'))}. {kind}".strip(" ,.")


def is_opening(text: str, is_word: Callable[[str], bool]) -> bool:
    """An opening tells of the past, while a subject is a phrase, or is in the present tense."""
    if _OPENS.match(text) or _SETTING.match(text):
        return True
    if _ASKING.match(text) or _REQUESTS.search(text):
        return False
    words = TOKEN.findall(text.lower())
    for before, word in zip(["", *words], words, strict=False):
        tense = VERBS.get(word, ("", ""))[1]
        if word in ("who", "that", "which", "whose", "how", "why", "where"):
            return text[0].isupper() and text.endswith(".") and bool({"had", "was"} & {*words})
        if before in _LEADS_A_NOUN or word in ("named", "called", "scared", "worried", "obsessed"):
            continue
        if word in AUXILIARIES:
            return bool(AUXILIARIES[word] == word or word.endswith(("dn't", "wasn't")))
        if tense == "present" and word.endswith("s"):
            return False
        if tense == "past" or (re.fullmatch(r"\w{3,}ed", word) and is_word(word)):
            return True
    return False
