"""Runs a model's ONNX graphs for all live requests at once, on a thread of its own.

A decoder is a generator. It yields a `Step` for one or more rows and is sent the graph's outputs
for those rows. Requests join and leave the batch between any two steps. A request's result does
not depend on what it is batched with.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from checkpoints.format import Checkpoint

Array = NDArray[Any]
Result = TypeVar("Result")
FULL = 32  # rows; a larger batch is no faster, and takes more memory


@dataclass(frozen=True)
class Step:
    feed: Mapping[str, Array]
    graph: str = "step"


Decoding = Generator[Step, Sequence[Array], Result]


@dataclass
class _Job:
    decoding: Decoding[Any]
    future: "Future[Any]"


def _session(checkpoint: Checkpoint, graph: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena never shrinks
    names = checkpoint.graphs[graph].weights
    weights = [onnxruntime.OrtValue.ortvalue_from_numpy(checkpoint.weights[n]) for n in names]
    options.add_external_initializers(names, weights)
    return onnxruntime.InferenceSession(checkpoint.graphs[graph].onnx, options)


def _batches(waiting: list[tuple[_Job, Step]]) -> Iterator[list[tuple[_Job, Step]]]:
    start = rows = 0
    for end, (_, step) in enumerate(waiting, 1):
        rows += len(step.feed["state"])
        if rows >= FULL or end == len(waiting):
            yield waiting[start:end]
            start, rows = end, 0


class Runtime:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._sessions = {graph: _session(checkpoint, graph) for graph in checkpoint.graphs}
        self._arrivals: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1, f"decode-{checkpoint.engine}")

    def blank(self, rows: int, graph: str = "step") -> Array:
        """Return the state that a graph starts from."""
        (state,) = (found for found in self._sessions[graph].get_inputs() if found.name == "state")
        return np.zeros((rows, state.shape[1]), np.float32)

    def submit(self, decoding: Decoding[Result]) -> "Future[Result]":
        job = _Job(decoding, Future())
        self._arrivals.append(job)
        self._thread.submit(self._drain)
        return job.future

    def _drain(self) -> None:
        waiting: defaultdict[str, list[tuple[_Job, Step]]] = defaultdict(list)

        def advance(job: _Job, outputs: Any) -> None:
            try:
                step = job.decoding.send(outputs)
                waiting[step.graph].append((job, step))
            except StopIteration as finished:
                job.future.set_result(finished.value)
            except Exception as error:
                job.future.set_exception(error)

        while self._arrivals or waiting:
            while self._arrivals:
                job = self._arrivals.popleft()
                if job.future.set_running_or_notify_cancel():
                    advance(job, None)
            for graph in list(waiting):
                for batch in _batches(waiting.pop(graph)):
                    try:
                        results = self._run(graph, [step for _, step in batch])
                    except Exception as error:
                        for job, _ in batch:
                            job.future.set_exception(error)
                        continue
                    for (job, _), outputs in zip(batch, results, strict=True):
                        advance(job, outputs)

    def _run(self, graph: str, steps: list[Step]) -> list[list[Array]]:
        session = self._sessions[graph]
        if len(steps) == 1:
            return [session.run(None, steps[0].feed)]
        feed = {name: np.concatenate([step.feed[name] for step in steps]) for name in steps[0].feed}
        outputs = session.run(None, feed)
        results, start = [], 0
        for step in steps:
            end = start + len(step.feed["state"])
            results.append([output[start:end] for output in outputs])
            start = end
        return results
