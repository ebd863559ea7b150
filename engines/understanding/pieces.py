"""Cuts text into the encoder's word pieces, alike in training and serving."""

from itertools import accumulate

from sentencepiece import SentencePieceProcessor

from engines.script import plain

START, END = 1, 2
LONGEST = 64  # pieces that the encoder reads at once, with its start and end marks


def normalised(text: str) -> str:
    return " ".join(plain(text).encode(errors="replace").decode().split())


class Pieces:
    def __init__(self, model: bytes) -> None:
        self._processor = SentencePieceProcessor(model_proto=model)

    def ids(self, text: str) -> list[int]:
        return list(self._processor.encode(normalised(text)))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return where each piece starts and ends in the normalised text."""
        pieces = self._processor.encode(normalised(text), out_type=str)
        ends = [end - 1 for end in accumulate(map(len, pieces))]  # the first has an added space
        return list(zip([0, *ends], ends, strict=False))


def framed(ids: list[int]) -> list[int]:
    return [START, *ids[: LONGEST - 2], END]
