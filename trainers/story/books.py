"""Cuts a Project Gutenberg book into tales, without licence, prefaces, notes or markup."""

import re
from collections.abc import Iterator

from engines.story.text import readable, tidy

_START = re.compile(r"^.*(\*\*\* ?START OF|\*END\*THE SMALL PRINT).*$", re.M)
_END = re.compile(r"^.*(?:\*\*\* ?END OF|End of (?:the )?Project Gutenberg).*$", re.M | re.I)
_MARKUP = re.compile(r"\[[^\[\]]{0,2000}\]|\(\d+\)|\{[^{}]*\}|[_*^]")
_APPARATUS = re.compile(
    r"\b(preface|introduct|contents|notes?\b|footnote|appendix|index|illustrations|glossary|"
    r"transcriber|references|foreword|moral\b)",
    re.I,
)
_CREDIT = re.compile(r"\(?(From|Translated|Adapted|Source|Parallels|Remarks|Notes?)\b")
_SCHOLARLY = re.compile(r"\d|\b(folk-?lore|versions?|variants?|editor|Grimm|translat\w+|pp?\.)\s")
_SENTENCE_WORD = re.compile(
    r" (?!(?:an?|and|the|of|[io]n|or|to|at|by|for|with|from|his|her)\b)[a-z]"
)
_SECTION = re.compile(r"(CHAPTER |PART )?[IVXL]+\.?", re.I)
_OPENING_QUOTE = re.compile(r"(^|[ —(])'(?!(?:[Tt]is|[Tt]was|[Tt]will|em)\b)(?=\w)")
_CLOSING_QUOTE = re.compile(r"(?<=[.,!?;:—])'(?!\w)|(?<=\w)'(?=[.,!?;:])")


def body(text: str) -> str:
    """Blank out the licence before and after each book of a text. Line numbers stay as they are."""
    kept = ""
    for n, part in enumerate(_END.split(text)):
        starts = [match.end() for match in _START.finditer(part)]
        start = max(starts, default=len(part) if n else 0)
        kept += "\n" * part.count("\n", 0, start) + part[start:]
    return kept


def tales(book: str) -> Iterator[list[str]]:
    """Yield the paragraphs of each tale. A short line that is no sentence is a heading."""
    # Every book goes over to Grimm's punctuation, so that the model learns one style.
    text = _MARKUP.sub("", body(book)).replace("`", "'")
    blocks = [block for block in re.split(r"\n\s*\n", text) if block.strip()]
    single = sum(tidy(b)[:1] == "'" for b in blocks) > sum(tidy(b)[:1] == '"' for b in blocks)
    heading, tale = "", list[str]()
    for block in [*blocks, "END"]:
        paragraph = _plain(block, single)
        if _SECTION.fullmatch(paragraph):
            continue
        if is_heading(paragraph):
            if _is_tale(heading, tale):
                yield [p for p in tale if not _SCHOLARLY.search(p)]
            heading, tale = paragraph, []
        elif not _CREDIT.match(paragraph) or len(paragraph) > 120:
            tale.append(paragraph)


def _plain(block: str, single_quoted: bool) -> str:
    text = readable(re.sub(r" ?--+ ?", "—", tidy(block)))
    if single_quoted:
        text = _CLOSING_QUOTE.sub('"', _OPENING_QUOTE.sub(r'\1"', text.replace('"', "\0")))
    # Printers set the first word of a tale in capitals.
    return re.sub(r'^("?[A-Z])([A-Z]+)(?=,? [a-z])', lambda m: m[1] + m[2].lower(), text).replace(
        "\0", "'"
    )


def is_heading(paragraph: str) -> bool:
    words = [word for word in re.findall(r"[A-Za-z][\w']*", paragraph) if len(word) > 3]
    titled = all(word[0].isupper() or word in ("with", "from", "that") for word in words)
    stated = paragraph.endswith(".") and _SENTENCE_WORD.search(paragraph)  # "It was Alice."
    spoken = stated or paragraph.endswith(('"', ",", ":", "—", "!", "?", ";"))
    return len(paragraph) < 100 and (paragraph.isupper() or (bool(words) and titled and not spoken))


def _is_tale(heading: str, paragraphs: list[str]) -> bool:
    scholarly = sum(len(p) for p in paragraphs if _SCHOLARLY.search(p))
    length = sum(map(len, paragraphs))
    return length > 1000 and scholarly < length / 4 and not _APPARATUS.search(heading)
