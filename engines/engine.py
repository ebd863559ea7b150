"""What every engine is: a checkpoint, a runtime, and a way to answer a request."""

from abc import ABC, abstractmethod
from concurrent.futures import Future

from checkpoints.format import Checkpoint
from engines.protocol import Reply, Request
from engines.runtime import Array, Decoding, Runtime
from engines.vocabulary import Vocabulary


class Engine(ABC):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.version = checkpoint.version
        self.vocabulary = Vocabulary(**checkpoint.tables["vocabulary"])
        self.runtime = Runtime(checkpoint)

    def submit(self, request: Request) -> "Future[Reply]":
        """Start on a request. The future fails with a `Refusal` if the request cannot be met."""
        return self.runtime.submit(self.answer(request))

    @abstractmethod
    def answer(self, request: Request) -> Decoding[Reply]: ...

    def begin(self, source: Array | None) -> Decoding[dict[str, Array]]:
        """Return the first step's inputs besides `ids`, after reading the source, if any."""
        yield from ()
        return {"state": self.runtime.blank(1)}
