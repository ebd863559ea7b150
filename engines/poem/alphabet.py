"""The poem model's characters, as masks: by tone, by rhyme, and by which are the same character."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.poem.rhymes import LEVEL, OBLIQUE, standard
from engines.runtime.vocabulary import UNKNOWN, Vocabulary
from engines.script import simplified


class Alphabet:
    def __init__(self, vocabulary: Vocabulary, tables: Mapping[str, Any]) -> None:
        self.characters = [
            standard(token) if len(token) == 1 else "?" for token in vocabulary.tokens
        ]
        simple = simplified(" ".join(self.characters)).split(" ")
        # The vocabulary runs from common to rare, so a character's commonest spelling wins.
        spellings = [*enumerate(self.characters), *enumerate(simple)]
        self._ids = {character: n for n, character in reversed(spellings)}
        self._kin = {character: n for n, character in enumerate(simple)}
        self.kin = np.array([self._kin[character] for character in simple], np.int32)
        self._codes = np.array([ord(character) for character in self.characters])
        # A character that simplifies to a rare block would show as a box on many phones.
        heard = [
            tables["tones"].get(character, "") if "\u4e00" <= plain <= "\u9fff" else ""
            for character, plain in zip(self.characters, simple, strict=True)
        ]
        self.writable = {c for c, tones in zip(self.characters, heard, strict=True) if tones}
        self.toned = {
            tone: np.array([tone in tones for tones in heard]) for tone in (LEVEL, OBLIQUE)
        }
        self.toned["x"] = self.toned[LEVEL] | self.toned[OBLIQUE]
        self.rhyming = {
            group: self.mask(found) & self.toned[LEVEL] for group, found in tables["rhymes"].items()
        }
        self.doubling = self.mask(
            "".join(word[0] for word in tables["words"] if word[0] == word[1])
        )
        counts = np.array([tables["counts"].get(c, 1) for c in self.characters], np.float32)
        self.log_frequency = np.log(counts / counts.sum())

    def mask(self, characters: str) -> NDArray[np.bool_]:
        return np.isin(self._codes, list(map(ord, characters)))

    def token(self, character: str) -> int:
        return self._ids.get(character) or self._ids.get(simplified(character), UNKNOWN)

    def kin_of(self, character: str) -> int:
        return self._kin.get(simplified(character), -1)
