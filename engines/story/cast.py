"""Keeps a tale's cast together.

Left to itself, a small model brings in "the princess" where it meant the fox. So a sentence can be
made to start with the hero, and someone who was never introduced is replaced by someone who was.
"""

import re
from collections.abc import Sequence

from engines.story.lexicon import BEING, NAME
from engines.story.opening import Phrasebook
from engines.story.text import SAYS, WORD, is_plural

_FEMALE = frozenset(
    "queen princess girl woman maiden maid wife mother daughter sister witch lady fairy bride hen "
    "goose widow grandmother stepmother godmother mistress empress hag lassie mermaid nurse aunt "
    "goddess giantess shepherdess goody mare cow she her herself".split()
)
_FEMININE = {
    "He": "She",
    "he": "she",
    "him": "her",
    "His": "Her",
    "his": "her",
    "himself": "herself",
}
_DEFINITE = re.compile(
    r"\b([Tt]he) (?:(?:old|young|little|poor|good|great|beautiful) )?([A-Za-z]+)(?![\w'-])"
)
SPEAKER = re.compile(rf'" (?:{SAYS}) (?:the )?(?:old |young |little )?(\w+)')
_LEADS = (
    "{}",
    "{}",
    "Then {}",
    "But {}",
    "So {}",
    "When {}",
    "At last {}",
    "Now {}",
    "One day {}",
    "As {}",
)
_LAST_LEADS = (
    "And {} lived",
    "So {} lived",
    "After that {} lived",
    "From that day {}",
    "And so {} was",
)


class Cast:
    """Who is in a tale so far."""

    def __init__(self, words: Phrasebook, text: str, cast: Sequence[str]) -> None:
        self._words = words
        self._text = text
        self.hero = cast[0] if cast else ""
        told = [word.removesuffix("'s") for word in WORD.findall(text)]
        self._said = {word.lower() for word in (*told, *cast)}
        beings = [
            *cast[:1],
            *(word for word in (*cast[1:], *reversed(told)) if self.is_being(word)),
        ]
        self.members = list({word.lower(): word for word in reversed(beings)}.values())
        self.members.sort(key=beings.index)
        self.last_speaker = SPEAKER.findall(text.rstrip().rsplit("\n")[-1])[-1:]
        pronoun = re.search(r"\b(s?he|her|his|him)\b", re.split("[.!?]", text)[0], re.I)
        self._hero_is_female = self.hero.lower() in _FEMALE or (
            self._is_name(self.hero)
            and (pronoun[0].lower() in _FEMALE if pronoun else self.hero[-1] in "aeiy")
        )

    def is_being(self, word: str) -> bool:
        listed = self._words.nouns.get(word.lower())
        return listed == BEING or (listed == NAME and word.istitle() and len(word) > 2)

    def is_stranger(self, word: str) -> bool:
        return self.is_being(word) and word.lower() not in self._said

    def _is_name(self, word: str) -> bool:
        return (
            word[:1].isupper()
            and not re.search(rf"\b(the|an?) (\w+ )?{re.escape(word)}\b", self._text, re.I)
            and not is_plural(word)
        )

    def _is_female(self, word: str) -> bool:
        return self._hero_is_female if word == self.hero else word.lower() in _FEMALE

    def _sexes(self, sentence: str) -> set[bool]:
        """Tell for everyone in the tale or a sentence whether they are female."""
        return set(
            map(self._is_female, (*self.members, *filter(self.is_being, WORD.findall(sentence))))
        )

    def _called(self, member: str) -> str:
        return member if self._is_name(member) else f"the {member}"

    def absence(self) -> int:
        """Count the characters since the hero was last named."""
        ends = [
            found.end() for found in re.finditer(rf"\b{re.escape(self.hero)}\b", self._text, re.I)
        ]
        return len(self._text) - max(ends, default=0) if self.hero else 0

    def leads(self, last: bool) -> list[str]:
        """Return ways to begin a sentence about the hero, or the tale's last sentence."""
        hero = self._called(self.hero) if self.hero else "they"
        begun = [lead.format(hero) for lead in (_LAST_LEADS if last else _LEADS)]
        recent = self._text[-300:]
        fresh = [
            lead for lead in begun if f"{lead[0].upper()}{lead[1:]}" not in recent or lead == hero
        ]
        return [f"{lead[0].upper()}{lead[1:]} " for lead in fresh or begun]

    def recast(self, sentence: str) -> str:
        """Put members in the place of "the" strangers, and of things that speak."""
        speakers = SPEAKER.findall(sentence)
        busy = {word.lower().removesuffix("'s") for word in WORD.findall(sentence)}
        busy.update(word.lower() for word in self.last_speaker if speakers)

        def replaced(found: re.Match[str]) -> str:
            word = found[2]
            speaking_thing = (
                word in speakers
                and word.lower() in self._words.nouns
                and word not in self.members
                and not self.is_being(word)
            )
            if not (self.is_stranger(word) or speaking_thing):
                return found[0]
            for member in self.members:
                alike = speaking_thing or self._is_female(member) == (word.lower() in _FEMALE)
                if alike and member.lower() not in busy and is_plural(member) == is_plural(word):
                    busy.add(member.lower())
                    return member if self._is_name(member) else f"{found[1]} {member}"
            return found[0]

        sentence = _DEFINITE.sub(replaced, sentence)
        if self._sexes(sentence) == {True}:
            return WORD.sub(lambda word: _FEMININE.get(word[0], word[0]), sentence)
        return sentence
