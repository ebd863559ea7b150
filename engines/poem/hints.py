"""What the poem model is told at each step, besides the last character.

From the poem so far: its form, the place in it, the rhyme, and the two characters above, with
which a couplet must pair. From whoever steers it: a title, keywords, that it is to be regular,
and the next given word with its distance, so that a line can lead up to it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engines.poem.metre import FORMS, Form
from engines.poem.rhymes import GROUPS as RHYMES
from engines.runtime.vocabulary import END, NONE, Vocabulary

THEME = 4  # characters of a title, and of keywords
GROUPS = (1, 6, 1, 1, THEME, THEME, 1, 1)
TOKEN, RHYME, ABOVE, ABOVE_NEXT = 0, 5, 7, 8  # the columns that follow from the poem so far
THEMED = slice(9, 9 + 2 * THEME)
_LOOKAHEAD = 9
STYLES = ("tang", "song", "excerpt")


def steps(form: Form) -> int:
    """Count a poem's tokens: characters, punctuation and the end mark."""
    return form.size + form.height + 1


MARKS = (
    *(f"<{form.name} {n}>" for form in FORMS for n in range(steps(form))),
    *(f"<column {width} {n}>" for width in (5, 7) for n in range(width + 1)),
    *(f"<style {style}>" for style in STYLES),
    *(f"<rhyme {group}>" for group in RHYMES),
    *(f"<in {n}>" for n in range(_LOOKAHEAD + 1)),
    "<regular>",
)


@dataclass(frozen=True)
class PoemSteering:
    style: str = "tang"
    regular: bool = False
    title: str = ""
    keywords: str = ""
    given: tuple[tuple[int, str], ...] = ()  # a step and the character written at it, in order


def rhyme_hint(vocabulary: Vocabulary, group: str | None) -> int:
    return vocabulary.hint(f"<rhyme {group}>")


def frame(vocabulary: Vocabulary, form: Form, steering: PoemSteering) -> NDArray[np.int32]:
    """Return a row for every step, with the hints that are known before any is taken."""
    hint, count = vocabulary.hint, steps(form)
    rows = np.zeros((count, sum(GROUPS)), np.int32)
    rows[:, 1] = [hint(f"<{form.name} {n}>") for n in range(count)]
    rows[:, 2] = [hint(f"<column {form.width} {n % (form.width + 1)}>") for n in range(count)]
    rows[:, 3] = hint(f"<style {steering.style}>")
    rows[:, 4] = hint("<regular>") if steering.regular else NONE
    for start, theme in ((THEMED.start, steering.title), (THEMED.start + THEME, steering.keywords)):
        known = [n for n in map(hint, theme) if n][:THEME]
        rows[:, start : start + len(known)] = known
    given = dict(steering.given)
    for step, character in reversed(steering.given):
        first = max(0, step - _LOOKAHEAD)
        rows[first : step + 1, 6] = [hint(f"<in {step - n}>") for n in range(first, step + 1)]
        rows[first : step + 1, -2] = hint(character)
        rows[first : step + 1, -1] = hint(given.get(step + 1, ""))
    return rows


def look_back(rows: NDArray[np.int32], written: NDArray[np.int32], step: int, width: int) -> None:
    """Fill in the hints of one step from the tokens before it. Leading axes are a batch."""
    rows[..., TOKEN] = written[..., step - 1] if step else END
    if step > width:
        rows[..., ABOVE] = written[..., step - width - 1]
        rows[..., ABOVE_NEXT] = written[..., step - width]
