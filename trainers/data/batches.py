"""Packs encoded texts into the fixed-size, time-major arrays that a training step takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Batch = dict[str, Ids]


@dataclass(frozen=True)
class Example:
    """A text as a model sees it: a row of ids for each step, and the token that follows."""

    ids: Ids
    targets: Ids
    source: Ids | None = None  # the rows that an encoder reads first

    def __len__(self) -> int:
        return len(self.targets)


def _stack(rows: list[Ids], length: int, count: int) -> Ids:
    """Set rows side by side, padded with id 0, which the loss ignores."""
    stacked = np.zeros((length, count, *rows[0].shape[1:]), np.int32)
    for n, row in enumerate(rows):
        stacked[: len(row), n] = row
    return stacked


def _batch(examples: list[Example], starts: list[int], window: int, rows: int) -> Batch:
    cuts = [(e, slice(start, start + window)) for e, start in zip(examples, starts, strict=True)]
    return {
        "ids": _stack([e.ids[cut] for e, cut in cuts], window, rows),
        "targets": _stack([e.targets[cut] for e, cut in cuts], window, rows),
        "carried": np.pad(np.sign(starts), (0, rows - len(starts))).astype(np.int32),
    }


def streamed(examples: Iterable[Example], window: int, rows: int) -> Iterator[Batch]:
    """Give each long text a row for as many windows as it lasts, so that its state carries over."""
    waiting = iter(examples)
    slots = [(example, 0) for _, example in zip(range(rows), waiting, strict=False)]
    while any(start < len(example) for example, start in slots):
        yield _batch([example for example, _ in slots], [start for _, start in slots], window, rows)
        for n, (example, start) in enumerate(slots):
            following = next(waiting, None) if start + window >= len(example) else None
            slots[n] = (following, 0) if following else (example, start + window)


def bucketed(
    examples: Iterable[Example], lengths: tuple[int, ...], sources: tuple[int, ...], tokens: int
) -> Iterator[Batch]:
    """Batch short texts with others of about their length, about `tokens` steps to a batch."""

    def pack(bucket: list[Example], length: int, source: int) -> Batch:
        rows = max(1, tokens // (length + source))
        batch = _batch(bucket, [0] * len(bucket), length, rows)
        read = [example.source for example in bucket if example.source is not None]
        return batch | ({"source": _stack(read, source, rows)} if read else {})

    buckets: defaultdict[tuple[int, int], list[Example]] = defaultdict(list)
    for example in examples:
        length = next(n for n in lengths if n >= len(example))
        source = (
            0 if example.source is None else next(n for n in sources if n >= len(example.source))
        )
        buckets[length, source].append(example)
        if len(buckets[length, source]) >= tokens // (length + source):
            yield pack(buckets.pop((length, source)), length, source)
    for (length, source), bucket in buckets.items():
        yield pack(bucket, length, source)
