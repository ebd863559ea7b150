"""The fixed division of every corpus into training, validation and test text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass
class Split(Generic[Item]):
    training: list[Item] = field(default_factory=list)
    validation: list[Item] = field(default_factory=list)
    test: list[Item] = field(default_factory=list)

    @property
    def held_out(self) -> list[Item]:
        return self.validation + self.test


def split(items: Iterable[Item], key: Callable[[Item], str]) -> Split[Item]:
    """Place each item by the hash of its key, so that its place never depends on other items."""
    parts: Split[Item] = Split()
    for item in items:
        bucket = int(sha256(key(item).encode()).hexdigest(), 16) % 20
        (parts.test, parts.validation, parts.training)[min(bucket, 2)].append(item)
    return parts
