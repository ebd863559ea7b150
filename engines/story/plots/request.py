"""Reads what was typed after `/story`: who is in the tale, and what it is to be about."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from engines.script import has_han
from engines.story.lexicon import SLURS
from engines.story.plots import chinese
from engines.story.plots.asking import is_opening, subject_of
from engines.story.plots.english import BEINGS, KNOWN, LISTS, NOUNS, PLACES, VERBS
from engines.story.plots.mentions import TOKEN, Mention, MentionFinder
from engines.story.plots.predicate import Predicate, predicate_after
from engines.story.plots.themes import subject_theme, themes_of
from engines.story.text import WORD, readable

READ = 400  # characters of a long opening in which its cast is looked for
_PRONOUN = re.compile(r"\b(?:(?P<she>she|her|herself)|he|his|him|himself)\b", re.I)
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
    # In "the miller's son", the miller is not in the tale.
    owners = [m for m, then in pairwise(mentions) if then.before.endswith("'s") and not m.name and then.noun in BEINGS]
    mentions = [m for m in mentions if m not in owners]
    beings = [m for m in mentions if _is_being(m, said[m], m is mentions[0], is_word)]
    rest = [m for m in mentions if m not in beings]
    if not opens and len(beings) > 1:
        # "For my son" says who is listening. He joins the tale only if more is said of him.
        beings = [m for m in beings if m.name or said[m] or m.before != "for"]
        beings.sort(key=lambda m: not (m.name or (said[m] and not m.owned)))
    predicate = _predicate(tokens, beings, said)
    themes = themes_of(tokens, predicate if predicate and predicate.of != "friend" else None)
    if opens and predicate and not predicate.is_state:
        themes.pop("wish", None)  # it has happened already
    lost = predicate.after("lose", "misplace") if predicate else ""
    if missing := [m for m in beings[1:] if m.noun and m.noun in lost]:
        themes = {"wish": f"find his {missing[0].phrase}"}
    # Whoever is feared or looked for does not come along.
    away = themes.get("fear") or re.sub(
        r"^(?!find|meet|visit|see|be|have|go).*", "", themes.get("wish", "")
    )
    beings[1:] = [m for m in beings[1:] if not (m.typed and m.typed in away)]
    things = [m for m in rest if _is_thing(m)]
    things += [m for m in rest if m.owned and m.typed in lost and m.noun not in _OCCASIONS]
    if predicate and any(m.typed in " ".join(predicate.words) for m in (*things, *beings[1:]) if m.typed):
        themes.pop("quirk", None)  # having a puppy is nothing odd
    places = [m for m in rest if m.noun in PLACES]
    subjects = [m for m in rest if m not in things and m not in places]
    named = {} if themes or opens or predicate or things else subject_theme(subjects, places)
    homes = [m for m in places if m.noun not in " ".join({**themes, **named}.values()).lower()]
    names = {word for m in mentions for word in m.name.lower().split() if word != m.noun}
    topic = " ".join(t for t in tokens if t.lower().removesuffix("'s") not in names)
    pronoun = _PRONOUN.search(text)
    return TaleRequest(
        topic=re.sub(r" (?=[.,;:!?])", "", topic).strip(" .,;:!?"),
        beings=tuple(beings),
        things=tuple(things),
        place=PLACES[homes[0].noun] if homes else "",
        predicate=predicate,
        themes=themes or named,
        only_named=bool(named),
        female=bool(pronoun["she"]) if pronoun else None,
    )


def _is_being(
    found: Mention, said: Predicate | None, first: bool, is_word: Callable[[str], bool]
) -> bool:
    if found.name:
        return True
    if found.noun in BEINGS or found.noun in NOUNS["vehicle"]:
        # In "going to the dentist", the dentist is a place to go.
        return not (found.noun in NOUNS["person"] and found.before in ("to", "at"))
    if not found.determiner or found.noun in _OCCASIONS:
        return False
    # Anything else is someone if it acts or has a character, as may a word that no tale has had.
    unheard_of = found.determiner in ("a", "an") and not (
        is_word(found.noun) or found.noun in KNOWN
    )
    acts = bool(said and (said.relative or (first and said.finite)))
    return acts or (first and (found.has_character or unheard_of))


def _is_thing(found: Mention) -> bool:
    if found.noun in VERBS and not found.determiner:
        return False  # "brush"
    magic = bool({"magic", "magical", "enchanted"}.intersection(found.modifiers))
    return found.noun in NOUNS["thing"] or (magic and found.noun not in (*PLACES, *_FIXTURES, *_OCCASIONS))


def _predicate(
    tokens: list[str], beings: list[Mention], said: dict[Mention, Predicate | None]
) -> Predicate | None:
    for rank, being in enumerate(beings[:2]):
        if found := said[being]:
            pair = rank == 1 and being.before == "and" and found.plural
            return replace(found, of="both" if pair or being.plural else ("hero", "friend")[rank])
    # In "going to the dentist", or "for Ben. He loves trains", the hero is understood.
    starts = (n + 1 for n, t in enumerate(tokens) if t.lower() in ("he", "she", "about", ",", "."))
    return next(filter(None, (predicate_after(tokens, at) for at in (0, *starts))), None)
