"""The symbols that a model reads and writes, and their ids."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

NONE, UNKNOWN, END = 0, 1, 2
_RESERVED = ("", "<unknown>", "<end>")


class Vocabulary:
    """Ids below `outputs` are tokens, which the model can write. The rest are hints."""

    def __init__(self, symbols: Sequence[str], outputs: int) -> None:
        self.symbols = list(symbols)
        self.outputs = outputs
        self.ids = {symbol: n for n, symbol in enumerate(symbols)}

    @classmethod
    def of(cls, tokens: Iterable[str], hints: Iterable[str]) -> Self:
        written = dict.fromkeys([*_RESERVED, *tokens])
        return cls(list(written | dict.fromkeys(hints)), len(written))

    @property
    def tokens(self) -> list[str]:
        return self.symbols[: self.outputs]

    def token(self, symbol: str) -> int:
        return self.ids.get(symbol, UNKNOWN)

    def hint(self, symbol: str) -> int:
        return self.ids.get(symbol, NONE)

    def joined(self, other: "Vocabulary") -> Self:
        """Return this vocabulary, grown by what only the other has."""
        hints = self.symbols[self.outputs :] + other.symbols[other.outputs :]
        return self.of(self.tokens + other.tokens, hints)

    def to_json(self) -> dict[str, Any]:
        return {"symbols": self.symbols, "outputs": self.outputs}
