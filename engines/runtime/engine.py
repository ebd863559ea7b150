"""The base of the engines that decode from a checkpoint's ONNX graphs."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from concurrent.futures import Future

from checkpoints.format import Checkpoint
from engines.protocol import Reply, Request
from engines.runtime.batching import Array, Decoding, Runtime
from engines.runtime.vocabulary import Vocabulary


class OnnxEngine(ABC):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.version = checkpoint.version
        self.vocabulary = Vocabulary(**checkpoint.tables["vocabulary"])
        self.runtime = Runtime(checkpoint)

    async def stream(self, request: Request) -> AsyncIterator[str | Reply]:
        yield await asyncio.wrap_future(self.submit(request))

    def submit(self, request: Request) -> "Future[Reply]":
        """Start on a request. The future fails with a `UserError` if the request cannot be met."""
        return self.runtime.submit(self.answer(request))

    @abstractmethod
    def answer(self, request: Request) -> Decoding[Reply]: ...

    def begin(self, source: Array | None) -> Decoding[dict[str, Array]]:
        """Return the first step's inputs besides `ids`, after reading the source, if any."""
        yield from ()
        return {"state": self.runtime.blank(1)}
