"""What the story model is told at each step, besides the last bigram.

From the text so far: the bigram that followed the last time these characters came up, which lets
a name or a refrain return; the last words; the recent nouns; whether a quote is open.
From whoever steers the tale: its hero, two companions, and how near the end is; or else the
scene that is being worded.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from engines.runtime.vocabulary import NONE, Vocabulary
from engines.story.text import FINISH, bigrams, framed

RECENT = 5
GROUPS = (1, 1, 4, 1, 1, RECENT, 1, 2, 2)
REACH = 4000  # how many characters back a match may lie
_ECHO = 16
_MATCHES = (2, 3, 4, 6, 8, 12, 16, 24)
ENDINGS = (150, 400, 900)  # characters left
STYLES = ("grimm", "other", "scene")
OWN = "own"  # the style of an operator's prose, which only a model that has learned some knows
MARKS = (
    *(f"<match {length}>" for length in _MATCHES),
    *(f"<left {left}>" for left in ENDINGS),
    *(f"<style {style}>" for style in STYLES),
    *("<left more>", "<quoted>", "<name>", "<noun>"),
)


def word_symbol(word: str) -> str:
    return f"<word {word.lower()}>"


def scene_symbol(scene: str) -> str:
    return f"<scene {scene}>"


@dataclass(frozen=True)
class TaleSteering:
    """The hints that do not follow from the text so far."""

    style: str = "grimm"
    cast: tuple[str, ...] = ()  # the hero first
    left: float | None = None  # characters until the end, where that is known
    scene: str = ""  # takes the hero's slot, since a scene's cast are always the same stand-ins


@dataclass
class Reader:
    """Follows a text a bigram at a time, and gives the model's input for each step."""

    vocabulary: Vocabulary
    nouns: Mapping[str, int]
    writing: bool = False  # if so a long match is hidden, or the model would copy on and on
    text: str = ""
    steered: tuple[int, ...] = ()
    recent: tuple[int, ...] = (NONE,) * RECENT
    word: str = ""
    previous: int = NONE
    quoted: bool = False
    match: int = 0  # how many of the match lengths held at the last step

    def fork(self) -> Self:
        return type(self)(**vars(self))

    def steer(self, steering: TaleSteering) -> None:
        hint = self.vocabulary.hint
        cast = [
            hint(word_symbol(word)) or hint("<name>" if word[0].isupper() else "<noun>")
            for word in steering.cast[:3]
        ]
        if steering.scene:
            cast = [hint(scene_symbol(steering.scene))]
        hero = steering.cast[0] if steering.cast else ""
        spelling = [hint(f" {hero[0]}"), hint(hero[:2])] if hero else [NONE, NONE]
        ending = NONE
        if steering.left is not None:
            ending = hint(f"<left {next((n for n in ENDINGS if steering.left <= n), 'more')}>")
        style = hint(f"<style {steering.style}>") or hint("<style grimm>")
        self.steered = (style, ending, *cast, *[NONE] * (3 - len(cast)), *spelling)

    def read(self, bigram: str) -> tuple[int, ...]:
        """Take in a bigram, and return the row of ids from which the next is predicted."""
        hint = self.vocabulary.hint
        self.text += bigram
        for character in bigram:
            if character.isalpha():
                self.word += character.lower()
                continue
            if self.word:
                self._end_word()
            self.quoted = character != "\n" and self.quoted != (character == '"')
        style, ending, *cast = self.steered
        follower, length = self._recall()
        return (
            self.vocabulary.token(bigram),
            follower,
            *(length, style, ending, hint("<quoted>") if self.quoted else NONE),
            self.previous,
            hint(f"<word {self.word}>"),
            *self.recent,
            *cast,
        )

    def _end_word(self) -> None:
        known = self.previous = self.vocabulary.hint(word_symbol(self.word))
        if known and self.word in self.nouns:
            self.recent = (known, *(noun for noun in self.recent if noun != known))[:RECENT]
        self.word = ""

    def _recall(self) -> tuple[int, int]:
        """Find the longest earlier occurrence of the text's end: what followed, and its length."""
        text, end = self.text, len(self.text)
        for rank in range(min(self.match + 2, len(_MATCHES)), 0, -1):
            length = _MATCHES[rank - 1]
            at = text.rfind(text[-length:], max(0, end - REACH), end - 2)
            if at >= 0:
                self.match = rank
                if self.writing and length >= _ECHO:
                    return NONE, NONE
                follower = self.vocabulary.token(text[at + length : at + length + 2])
                return follower, self.vocabulary.hint(f"<match {length}>")
        self.match = 0
        return NONE, NONE


def tale_bigrams(tale: str, shifted: bool) -> list[str]:
    """Cut a whole tale into bigrams, from its begin mark to its end mark."""
    return bigrams(framed(tale, shifted) + FINISH * 2)
