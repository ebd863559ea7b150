"""Reads what was typed after `/story`: who is in the tale, and what it is to be about."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from engines.script import has_han
from engines.story.lexicon import SLURS
from engines.story.plots import chinese
from engines.story.plots.asking import is_opening, subject_of
from engines.story.plots.english import BEINGS, FUNCTION, KNOWN, LISTS, NOUNS, PLACES, VERBS
from engines.story.plots.mentions import TOKEN, Mention, MentionFinder
from engines.story.plots.predicate import Predicate, predicate_after
from engines.story.plots.themes import WAY_HOME, subject_theme, themes_of
from engines.story.text import WORD, readable

READ = 400  # characters of a long opening in which its cast is looked for
_PRONOUN = re.compile(r"\b(?:(?P<she>she|her|herself)|he|his|him|himself)\b", re.I)
Said = Mapping[Mention, Predicate | None]  # what follows each mention
_AWAY = re.compile("find|meet|visit|see|be|have|get|go|turn")
_HOME = re.compile(r"(in|on|at|under|by|near|inside|behind)( [\w'-]+){1,5}")
_SETTING = re.compile(
    r"(?:(?:set )?(in|on|at|under) )?((?:an?|the) (?:\w+ )?(\w+)"
    r"( (?:in|on|under|made) [\w ]{3,25})?)(?: at night)?",
    re.I,
)
_FIXTURES = "door tree portal land world school house power powers".split()
_OCCASIONS = {
    *"day night time adventure one ending birthday way tooth temper".split(),
    *LISTS["outings"],
}


@dataclass(frozen=True)
class TaleRequest:
    opening: str = ""  # the tale's first words, if the user gave them
    topic: str = ""  # what was typed, without the asking and the names
    beings: tuple[Mention, ...] = ()  # the hero first
    things: tuple[Mention, ...] = ()
    place: str = ""
    predicate: Predicate | None = None  # what is said of the hero, or of the second being
    themes: Mapping[str, str] = field(default_factory=dict)  # by role
    only_named: bool = False  # the theme is a bare subject, so any frame about it will do
    female: bool | None = None  # if a pronoun tells


def read(typed: str, is_word: Callable[[str], bool], asking: bool = False) -> TaleRequest:
    """`asking` marks a text that is known to ask for a tale, and so is no opening."""
    text, english = SLURS.sub("", typed[:READ]), WORD.findall(readable(typed[:READ]))
    if has_han(text) and len(english) < 2:
        return _read(chinese.translated(text), is_word, opens=False)
    if not english and len(text.split()) > 1:
        return TaleRequest()  # in a script that is not read here, only a lone name is of use
    if asking or not is_opening(text, is_word):
        return _read(subject_of(text), is_word, opens=False)
    return replace(_read(text, is_word, opens=True), opening=typed)


def _read(text: str, is_word: Callable[[str], bool], opens: bool) -> TaleRequest:
    tokens = TOKEN.findall(text)
    mentions = MentionFinder(tokens, is_word).mentions()
    said = {m: predicate_after(tokens, m.end) for m in mentions}
    leading = [m for m in mentions if m.determiner or m.name or m.noun in KNOWN][:1]
    beings = [m for m in mentions if _is_being(m, said[m], m in leading, is_word)]
    if len(beings) == 1:  # in "a frog and a quoll", the quoll is a companion
        partners = (m for m in mentions if m.before == "and" and m.start == beings[0].end + 1)
        beings += [
            m for m in partners if m.determiner and not is_word(m.noun) and m.noun not in KNOWN
        ]
    rest = [m for m in mentions if m not in beings]
    beings = _in_the_tale(beings, said, opens)
    predicate = _predicate(tokens, beings, said)
    if predicate and beings and not opens and tokens[0].lower() == predicate.words[0]:
        beings.insert(0, Mention(0, 0, noun="child"))  # who is "getting a puppy"
    home = _setting(text) if not (opens or beings or predicate) else ""
    if predicate and predicate.verb == "live" and _HOME.fullmatch(predicate.after("live")):
        home, predicate = predicate.after("live"), None
    lost = predicate.lost if predicate else ""
    things = [m for m in rest if _is_thing(m, lost)]
    themes = _themes(tokens, predicate, [*beings[1:], *things], opens)
    # Whoever is feared or looked for does not come along.
    away = themes.get("fear") or (themes["wish"] if _AWAY.match(themes.get("wish", "")) else "")
    beings[1:] = [m for m in beings[1:] if not (m.noun and m.noun in away) and m.before != "be"]
    if beings and "lost" in beings[0].modifiers and not themes:
        found = tuple(word for word in beings[0].modifiers if word != "lost")
        themes, beings[0] = {"wish": WAY_HOME}, replace(beings[0], modifiers=found)
    places = [m for m in rest if m.noun in PLACES]
    subjects = [m for m in rest if m not in things and m not in places]
    named = (
        {} if themes or opens or predicate or things or home else subject_theme(subjects, places)
    )
    names = {word for m in mentions for word in m.name.lower().split() if word != m.noun}
    topic = " ".join(t for t in tokens if t.lower().removesuffix("'s") not in names)
    topic = re.sub(r" (?=[.,;:!?])", "", topic).strip(" .,;:!?")
    pronoun = _PRONOUN.search(text)
    return TaleRequest(
        topic=topic.replace(" find ", " lost ") if lost else topic,
        beings=tuple(beings),
        things=tuple(things),
        place=home or (PLACES[places[0].noun] if places else ""),
        predicate=predicate,
        themes=themes or named,
        only_named=bool(named),
        female=bool(pronoun["she"]) if pronoun else None,
    )


def _setting(text: str) -> str:
    """Return the place that a request such as "a village in the clouds" consists of."""
    found = _SETTING.fullmatch(text)
    if not found or not (found[1] or (found[4] and found[3].lower() in PLACES)):
        return ""
    return f"{found[1] or 'in'} {found[2]}".lower()


def _in_the_tale(beings: list[Mention], said: Said, opens: bool) -> list[Mention]:
    """Leave out those who are only mentioned, and put the hero first."""
    # In "the miller's son" the miller is not there, and "two friends" are those who follow.
    owners = [m for m, then in pairwise(beings) if then.before.endswith("'s") and not m.name]
    kept = [m for m in beings if m not in owners and not (m.plural and "friend" in m.noun)]
    kept = [replace(m, noun="puppy") if m.noun == "pet" and not said[m] else m for m in kept]
    if opens or len(kept) < 2:
        return kept or beings
    # "For my son" says who is listening. He joins the tale only if more is said of him.
    kept = [m for m in kept if m.name or said.get(m) or m.before != "for"]
    return sorted(
        kept, key=lambda m: not (m.name or (said.get(m) and not m.owned and m.before != "and"))
    )


def _themes(
    tokens: list[str], said: Predicate | None, props: list[Mention], opens: bool
) -> dict[str, str]:
    themes = themes_of(tokens, said if said and said.of != "friend" else None)
    if not said:
        return themes
    if opens and not said.is_state and themes.get("wish") != WAY_HOME:
        themes.pop("wish", None)  # it has happened already
    if opens and not (said.denied or said.verb == "have"):
        themes.pop("quirk", None)  # "was bored" is only how things stood
    if len(themes.get("quirk", "").split()) > 8:
        del themes["quirk"]  # a frame says it six times
    if any(m.typed and m.typed in " ".join(said.words) for m in props):
        themes.pop("quirk", None)  # having a puppy is nothing odd
    missing = [m for m in props if m.noun in BEINGS and m.typed and m.typed in said.lost]
    return {"wish": f"find his {missing[0].phrase}"} if missing else themes


def _is_being(
    found: Mention, said: Predicate | None, first: bool, is_word: Callable[[str], bool]
) -> bool:
    if found.name:
        return True
    if found.noun in BEINGS or found.noun in NOUNS["vehicle"]:
        # In "going to the dentist", the dentist is a place to go.
        ridden = found.noun in NOUNS["vehicle"] and found.before in ("on", "in", "by")
        return not (ridden or (found.noun in NOUNS["person"] and found.before in ("to", "at")))
    placed = found.before in FUNCTION and found.before not in ("was", "about", "and", "is")
    if not found.determiner or placed or found.noun in _OCCASIONS:
        return False
    # Anything else is someone if it acts or has a character, as may a word that no tale has had.
    unheard_of = found.determiner in ("a", "an") and not (
        is_word(found.noun) or found.noun in KNOWN
    )
    acts = bool(said and (said.relative or (first and said.finite)))
    return acts or (first and (found.has_character or unheard_of))


def _is_thing(found: Mention, lost: str) -> bool:
    if found.owned and found.typed in lost and found.noun not in _OCCASIONS:
        return True
    if found.noun in VERBS and not found.determiner:
        return False  # "brush"
    magic = bool({"magic", "magical", "enchanted"}.intersection(found.modifiers))
    return found.noun in NOUNS["thing"] or (
        magic and found.noun not in (*PLACES, *_FIXTURES, *_OCCASIONS)
    )


def _predicate(tokens: list[str], beings: list[Mention], said: Said) -> Predicate | None:
    for rank, being in enumerate(beings[:2]):
        if found := said.get(being):
            pair = rank == 1 and being.before == "and" and found.plural
            return replace(found, of="both" if pair or being.plural else ("hero", "friend")[rank])
    # In "going to the dentist", or "for Ben. He loves trains", the hero is understood.
    starts = (n + 1 for n, t in enumerate(tokens) if t.lower() in ("he", "she", "about", ",", "."))
    return next(filter(None, (predicate_after(tokens, at) for at in (0, *starts))), None)
