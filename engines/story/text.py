"""The plain form of English that the story model reads and writes."""

import re
import unicodedata

BEGIN, FINISH = "\x02", "\x03"  # the marks around a tale
WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*")
SAYS = "said|says|answered|replied|cried|asked|exclaimed|thought"
# Every STRIDE-th run of RUN corpus words is fingerprinted. Any 12 words in a row hold such a run.
RUN, STRIDE = 9, 4

_FOREIGN = re.compile(r"[^ -~\n—]+")
_PLAIN = str.maketrans(
    {"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "…": "...", "\u2060": None, "\ufeff": None}
    | {"。": ".", BEGIN: None, FINISH: None}
    | {chr(wide): chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
)


def tidy(paragraph: str) -> str:
    """Straighten quotes, narrow full-width forms and collapse white space."""
    return " ".join(paragraph.translate(_PLAIN).split())


def _unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def readable(text: str) -> str:
    """Return tidy text as the model can read it: without accents, emoji or other scripts."""
    return re.sub(r"  +", " ", _FOREIGN.sub("", _unaccented(text))).strip()


def unreadable(text: str) -> str:
    return " ".join(dict.fromkeys(_FOREIGN.findall(_unaccented(text))))


def is_plural(noun: str) -> bool:
    return noun.islower() and bool(re.search(r"[^su]s$|men$|children|mice|geese", noun))


def is_quoting(text: str) -> bool:
    """Tell whether a text ends inside a quote."""
    return text.rpartition("\n")[2].count('"') % 2 == 1


def framed(text: str, shifted: bool) -> str:
    """Put the begin mark before a text. `shifted` picks the other of the two bigram alignments."""
    return BEGIN * (2 + shifted) + text


def bigrams(text: str) -> list[str]:
    return [text[n : n + 2] for n in range(0, len(text) - 1, 2)]
