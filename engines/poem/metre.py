"""The tone patterns of regulated verse, which the decoder and the checker both follow.

P is a level tone, Z an oblique one, x either.
"""

from dataclasses import dataclass
from functools import cache

# The accepted last five tones of each type of line.
ENDINGS = {"A": ("xZxPZ",), "B": ("PPxZP", "ZPPZP"), "C": ("xPPZZ", "PPZPZ"), "D": ("xZZPP",)}
RESCUED, RESCUER = "xZxZZ", "xPPZP"  # 拗救: an A line of this kind needs such a B line after it
SCHEMES = ("ABCDABCD", "CDABCDAB", "DBCDABCD", "BDABCDAB")


@dataclass(frozen=True)
class Form:
    name: str
    width: int
    height: int

    @property
    def size(self) -> int:
        return self.width * self.height


FORMS = (Form("五绝", 5, 4), Form("七绝", 7, 4), Form("五律", 5, 8), Form("七律", 7, 8))


def form_of(lines: list[str] | tuple[str, ...]) -> Form | None:
    shape = ({len(line) for line in lines}, len(lines))
    return next((form for form in FORMS if shape == ({form.width}, form.height)), None)


def widened(ending: str, width: int) -> str:
    """A line of seven adds a free character, and one of the opposite tone to its fourth."""
    return ending if width == 5 else ("xZ" if ending[1] == "P" else "xP") + ending


@cache
def patterns(kind: str, width: int) -> tuple[str, ...]:
    return tuple(widened(ending, width) for ending in ENDINGS[kind])


def word_starts(width: int) -> tuple[int, ...]:
    """Return where a line's rhythm, 2, 2, then 2 and 1 or 1 and 2, lets a word of two begin."""
    return (*range(0, width - 2, 2), width - 2)


def rhymes(kind: str) -> bool:
    return kind in "BD"


def punctuated(lines: list[str] | tuple[str, ...]) -> str:
    return "".join(line + "，。"[n % 2] for n, line in enumerate(lines))
