"""The live engines, which follow the store without a restart."""

import logging
import threading
import time
from collections import deque

from checkpoints.format import Damaged
from checkpoints.store import Store
from engines import registry
from engines.protocol import Engine

log = logging.getLogger(__name__)
LEISURE = 3  # requests a second that get every draft


class Models:
    """A request keeps the engine that it started on, so a swap drops none."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.RLock()
        self._refused: set[tuple[str, str]] = set()
        self._asked: deque[float] = deque(maxlen=32)
        self.live: dict[str, Engine] = {}
        self.complaints: list[tuple[str, str]] = []  # a version, and what operators should hear

    def get(self, name: str) -> Engine:
        """Return an engine. Loading one blocks, so call this off the event loop."""
        with self._lock:
            if name not in self.live:
                loaded = (self._load(name, v) for v in self._store.pointer(name).lineage)
                if not any(loaded):
                    raise Damaged(
                        f"There is no {name} model that opens. Run: nightquill train {name}"
                    )
            return self.live[name]

    def effort(self) -> float:
        """Count a request, and return how many of its usual drafts there is time for."""
        self._asked.append(now := time.monotonic())
        return min(1.0, LEISURE / sum(now - moment < 1 for moment in self._asked))

    def refresh(self) -> None:
        with self._lock:
            for name, engine in list(self.live.items()):
                if (version := self._store.pointer(name).version) != engine.version:
                    self._load(name, version)

    def _load(self, name: str, version: str) -> bool:
        if (name, version) in self._refused:
            return False
        try:
            self.live[name] = registry.spec(name).load(self._store.load(name, version))
        except Damaged as error:
            self._refused.add((name, version))
            self.complaints.append((f"{name}:{version}", f"{error} An earlier one is serving."))
            log.error("%s", error)
            return False
        log.info("Serving %s %s", name, version)
        return True
