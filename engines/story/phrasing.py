"""Tells whether three words or marks in a row are English, by whether some tale has had them.

Every character counts as the same word, so "the robot said" is known from "the king said".
"""

import re
from collections.abc import Container, Iterator, Mapping

from engines.story.lexicon import BEING, NAME

TOKEN = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*|[^A-Za-z' ]")


def unit(token: str, nouns: Mapping[str, int], cast: Container[str] = ()) -> str:
    stem = token.removesuffix("'s")
    kind = nouns.get(stem.lower())
    if kind == BEING or stem in cast or (kind == NAME and stem.istitle()):
        return ("Ns" if stem.endswith("s") and stem.islower() else "N") + token[len(stem) :]
    return token.lower()


def triples(text: str, nouns: Mapping[str, int]) -> Iterator[str]:
    units = ["\n", *(unit(token, nouns) for token in TOKEN.findall(text))]
    return map(" ".join, zip(units, units[1:], units[2:], strict=False))
