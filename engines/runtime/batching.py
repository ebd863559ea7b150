"""Runs the models' ONNX graphs for all live requests at once, off the event loop.

A decoder is a generator. It yields a `Step` for one or more rows and is sent the graph's outputs
for those rows. Requests join and leave the batch between any two steps. A request's result does
not depend on what it is batched with.

All models share one thread. NumPy gives up the GIL several times in each step, so with a thread for
each they would lose as much in handing it over as they gain.
"""

import time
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
TURN = 0.015  # seconds that one graph runs for, so that its weights stay in the processor's cache
FULL = 32  # rows; a larger batch is no faster, and takes more memory


@dataclass(frozen=True)
class Step:
    feed: Mapping[str, Array]
    graph: str = "step"
    runtime: "Runtime | None" = None  # if it is not the one that the decoder was submitted to


Decoding = Generator[Step, Sequence[Array], Result]


class Runtime:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.sessions = {graph: _session(checkpoint, graph) for graph in checkpoint.graphs}

    def blank(self, rows: int, graph: str = "step") -> Array:
        """Return the state that a graph starts from."""
        (state,) = (found for found in self.sessions[graph].get_inputs() if found.name == "state")
        return np.zeros((rows, state.shape[1]), np.float32)

    def submit(self, decoding: Decoding[Result]) -> "Future[Result]":
        job = _Job(self, decoding, Future())
        _arrivals.append(job)
        _thread.submit(_drain)
        return job.future


def _session(checkpoint: Checkpoint, graph: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena never shrinks
    names = checkpoint.graphs[graph].weights
    weights = [onnxruntime.OrtValue.ortvalue_from_numpy(checkpoint.weights[n]) for n in names]
    options.add_external_initializers(names, weights)
    return onnxruntime.InferenceSession(checkpoint.graphs[graph].onnx, options)


@dataclass
class _Job:
    runtime: Runtime
    decoding: Decoding[Any]
    future: "Future[Any]"


_Batch = list[tuple[_Job, Step]]
_arrivals: deque[_Job] = deque()
_thread = ThreadPoolExecutor(1, "decode")


def _drain() -> None:
    waiting: defaultdict[onnxruntime.InferenceSession, _Batch] = defaultdict(list)

    def advance(job: _Job, outputs: Any) -> None:
        try:
            step = job.decoding.send(outputs)
            waiting[(step.runtime or job.runtime).sessions[step.graph]].append((job, step))
        except StopIteration as finished:
            job.future.set_result(finished.value)
        except Exception as error:
            job.future.set_exception(error)

    session, until = None, 0.0
    while _arrivals or waiting:
        if _arrivals:
            job = _arrivals.popleft()
            if job.future.set_running_or_notify_cancel():
                advance(job, None)
            continue
        if session not in waiting or time.monotonic() > until:
            session, until = next(iter(waiting)), time.monotonic() + TURN
        for batch in _cut(waiting.pop(session)):
            try:
                results = _run(session, [step for _, step in batch])
            except Exception as error:
                for job, _ in batch:
                    job.future.set_exception(error)
                continue
            for (job, _), outputs in zip(batch, results, strict=True):
                advance(job, outputs)


def _cut(waiting: _Batch) -> Iterator[_Batch]:
    start = rows = 0
    for end, (_, step) in enumerate(waiting, 1):
        rows += len(step.feed["state"])
        if rows >= FULL or end == len(waiting):
            yield waiting[start:end]
            start, rows = end, 0


def _run(session: onnxruntime.InferenceSession, steps: list[Step]) -> list[list[Array]]:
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
