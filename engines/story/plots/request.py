"""Reads what was typed after `/story`: an opening to go on from, or a subject."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from engines.script import has_han
from engines.story.lexicon import SLURS
from engines.story.plots import chinese, english
from engines.story.plots.english import AUXILIARIES, BEINGS, KIN, NOUNS, PLACES, VERBS
from engines.story.plots.mentions import TOKEN, Mention, MentionFinder
from engines.story.plots.predicate import Predicate, predicate_after, skill_in
from engines.story.text import WORD, readable

READ = 400  # characters of a long opening in which its cast is looked for
_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten)(?: and a half)?"
_YEARS = rf"{_NUMBER}[- ]?(?:(?:years?|yrs?|months?)[- ]olds?|y/?o)\b"
_AGE = re.compile(
    rf",? ?\b(?:(?:who is|who's|aged?|s?he is|s?he's) (?:{_YEARS}|{_NUMBER}(?=[,.)]| and|$))|{_YEARS})"
    rf"|\(\d+\)|, \d+(?=,|$)",
    re.I,
)
_AGE_AS_NOUN = re.compile(rf"(?<=\b[Mm]y ){_YEARS}(?=$|[,.]| (?:about|who|is|and|that|\w+s)\b)")
_TALE = re.compile(
    r"\b(?:(?:an?|another|some|one more|the) )?"
    r"(?P<kind>(?:(?!(?:me|us|an?|my|tell|write|about|with|and|the|[A-Z]\w+)\b)[\w-]+,? ){0,3}?)"
    r"(?:[Ff]airy[- ]?)?(?:[Ss]tory|[Tt]ales?|[Ss]tories)\b"
    r"(?: (?:all about|about|of|on|where|in which|featuring|starring|involving|with|that teaches)\b)?"
)
_ASKING = re.compile(
    r"^(?:(?:hi|hey|ok|okay|now|so|please|pls|(?:can|could|will|would) (?:you|i|we)|"
    r"(?:i|we)(?: want| need|'d like| would like|'d love)|how about|let's|to|hear|have|get|tell|"
    r"write|give|make up|make|read|share|me|us|something|anything|about|surprise)\b\W*)+",
    re.I,
)
_PLAIN = re.compile(r"\b(short|long|little|nice|good|new|quick|fairy|bedtime|cute|sweet|lovely)\b")
_ABOUT_A_CHILD = re.compile(r"\b(my|our) (\S+ ){0,3}(son|daughter|kids?|child|twins|toddler)\b", re.I)
_SHE, _HE = re.compile(r"\b(she|her|herself)\b", re.I), re.compile(r"\b(he|his|him|himself)\b", re.I)


@dataclass(frozen=True)
class TaleRequest:
    opening: str = ""  # the tale's first words, if the user gave them
    topic: str = ""  # what was typed, without the asking and the names
    beings: tuple[Mention, ...] = ()  # the hero first
    things: tuple[Mention, ...] = ()
    subjects: tuple[Mention, ...] = ()  # whatever else is named
    place: str = ""
    skill: str = ""
    predicate: Predicate | None = None  # what is said of the hero, or of the second being
    female: bool | None = None  # if a pronoun tells


def read(typed: str, is_word: Callable[[str], bool], asking: bool = False) -> TaleRequest:
    """`asking` marks a text that is known to ask for a tale, and so is no opening."""
    if has_han(typed) and len(WORD.findall(typed)) < 2:
        found = read(chinese.translated(typed), is_word, asking=True)
        return replace(found, topic=f"{found.topic} {typed}" if found.topic else "")
    text = SLURS.sub("", typed[:READ])
    subject = _without_asking(text)
    opens = not asking and _is_opening(text, subject, is_word)
    tokens = TOKEN.findall(text if opens else subject)
    mentions = MentionFinder(tokens, is_word).mentions()
    said = {m: predicate_after(tokens, m.end) for m in mentions}
    beings = [m for m in mentions if _is_being(m, said[m], m is mentions[0], is_word, opens)]
    # "For my son" says who is listening. He joins the tale if he is named, or is all it is about.
    listeners = [m for m in beings if m.before == "for" or (m.owned and m.noun in KIN)]
    if not opens and len(listeners) < len(beings):
        beings = [m for m in beings if m.name or said[m] or m.before != "for"]
        beings.sort(key=lambda m: not (said[m] and not m.owned) and not m.name)
    rest = [m for m in mentions if m not in beings and m not in listeners]
    places = [m for m in rest if m.noun in PLACES]
    names = {n for m in mentions if m.name for n in m.name.lower().split() if n != m.noun}
    topic = " ".join(t for t in tokens if t.lower().removesuffix("'s") not in names)
    she, he = _SHE.search(text), _HE.search(text)
    return TaleRequest(
        typed if opens else "",
        re.sub(r" (?=[.,;:!?])", "", topic).strip(" .,;:!?"),
        tuple(beings),
        tuple(m for m in rest if m.noun in NOUNS["thing"]),
        tuple(m for m in rest if m.noun not in NOUNS["thing"] and m not in places),
        PLACES[places[0].noun] if places else "",
        skill_in(tokens),
        None if opens else _predicate(tokens, beings, said),
        bool(she and (not he or she.start() < he.start())) if she or he else None,
    )


def _without_asking(text: str) -> str:
    text = _AGE.sub("", _AGE_AS_NOUN.sub("child", text)).replace("&", "and")
    text = re.sub(r"\b(who|she|he|that)'s\b", r"\1 is", text)
    kinds: list[str] = []

    def cut(found: re.Match[str]) -> str:
        kinds.append(_PLAIN.sub("", found["kind"]))
        return ", "

    text = _TALE.sub(cut, text, count=1)
    text = re.sub(r"\W*\b(please|pls|thanks|thank you|for (me|us|bedtime))\b", "", text, flags=re.I)
    return f"{_ASKING.sub('', text.strip(' ,'))}. {''.join(kinds)}".strip(" ,.")


def _is_opening(text: str, subject: str, is_word: Callable[[str], bool]) -> bool:
    """An opening tells of the past, while a subject is a phrase, or is in the present tense."""
    if re.match(r'\W*((once|long ago|there (was|were|once|lived)|in the days)\b|")', text, re.I):
        return True
    told = re.match(r"(?i)(this is|here is) the|about (noon|midnight|dawn|that time|\w+ \w+ ago)", text)
    asked = _ASKING.match(text) or _ABOUT_A_CHILD.search(text)
    if not told and (asked or re.search(r"(?i)\b(story|tale)( about| for| where| please|\W*$)", text)):
        return False
    words = TOKEN.findall(readable(subject).lower())
    for before, word in zip(["", *words], words, strict=False):
        if word in ("who", "that", "which", "whose", "how", "why", "where", "named", "called"):
            if word not in ("named", "called"):
                return len(words) > 3 and text[0].isupper() and words[0] in ("in", "at", "deep", "far")
            continue
        if before in ("", "a", "an", "the", "my", "his", "her", "to") or before in english.ADJECTIVES:
            continue
        if AUXILIARIES.get(word, word) != word and not word.endswith("dn't"):
            return False
        tense = VERBS.get(word, ("", ""))[1]
        if tense == "present" and word.endswith("s"):
            return False
        regular = word.endswith("ed") and is_word(word) and word not in english.ADJECTIVES
        if word in AUXILIARIES or tense == "past" or (regular and len(word) > 4):
            return True
    return bool(told) or (text[:1].isupper() and words[:1] in (["in"], ["on"], ["when"], ["one"]) and "," in text)


def _is_being(
    found: Mention, said: Predicate | None, first: bool, is_word: Callable[[str], bool], opens: bool
) -> bool:
    if found.name or found.noun in BEINGS or found.noun in NOUNS["vehicle"]:
        return True
    if opens:
        return bool(said and said.relative) or (first and bool(said) and found.noun not in PLACES)
    unheard_of = found.determiner in ("a", "an") and not is_word(found.noun) and found.noun not in english.KNOWN
    acts = bool(said and (said.relative or (first and found.determiner and said.finite)))
    return bool(found.determiner) and (acts or (first and (found.has_character or unheard_of)) and not re.fullmatch("day|night|time|adventure|one|ending|birthday|trip", found.noun))


def _predicate(
    tokens: list[str], beings: list[Mention], said: dict[Mention, Predicate | None]
) -> Predicate | None:
    for rank, being in enumerate(beings[:2]):
        if found := said[being]:
            pair = rank == 1 and being.before == "and" and found.plural
            return replace(found, of="both" if pair or being.plural else ("hero", "friend")[rank])
    # In "going to the dentist", or "for Ben. He loves trains", the hero is understood.
    starts = (n + 1 for n, t in enumerate(tokens) if t.lower() in ("he", "she", "about", ","))
    return next(filter(None, (predicate_after(tokens, at) for at in (0, *starts))), None)
