"""The live engines, which follow the store without a restart. Each keeps its troubles to itself."""

import logging
import threading
import time
from collections import defaultdict, deque

from checkpoints.format import Damaged
from checkpoints.store import Pointer, Store
from engines import registry
from engines.protocol import Engine

log = logging.getLogger(__name__)
LEISURE = 3  # requests a second that get every draft


class Models:
    """A request keeps the engine that it started on, so a swap drops none."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._refused: dict[str, Pointer] = {}  # tried again once the pointer is written again
        self._troubled: set[str] = set()  # engines whose trouble has been told
        self._asked: deque[float] = deque(maxlen=32)
        self.live: dict[str, Engine] = {}
        self.complaints: list[str] = []  # what operators should hear

    def get(self, name: str) -> Engine:
        """Return an engine. Loading one blocks, so call this off the event loop."""
        with self._locks[name]:
            if name not in self.live:
                pointer = self._pointer(name) or Pointer()
                if not any(self._load(name, pointer, version) for version in pointer.lineage):
                    raise Damaged(
                        f"There is no {name} model that opens. Run: nightquill train {name}"
                    )
            return self.live[name]

    def effort(self) -> float:
        """Count a request, and return how many of its usual drafts there is time for."""
        self._asked.append(now := time.monotonic())
        return min(1.0, LEISURE / sum(now - moment < 1 for moment in self._asked))

    def refresh(self) -> None:
        for name in list(self.live):
            with self._locks[name]:
                pointer = self._pointer(name)
                if not pointer or pointer == self._refused.get(name):
                    continue
                serving = pointer.version == self.live[name].version
                if serving or self._load(name, pointer, pointer.version):
                    self._troubled.discard(name)

    def _pointer(self, name: str) -> Pointer | None:
        try:
            return self._store.pointer(name)
        except (Damaged, OSError) as error:
            self._complain(name, error)
            return None

    def _load(self, name: str, pointer: Pointer, version: str) -> bool:
        try:
            self.live[name] = registry.spec(name).load(self._store.load(name, version))
        except OSError as error:
            self._complain(name, error)
        except Exception as error:
            if not isinstance(error, Damaged):  # its files are whole, but the engine rejects them
                error = Damaged(f"The {name} model {version} cannot be opened: {error!r}.")
            self._refused[name] = pointer
            self._troubled.discard(name)
            self._complain(name, error)
        else:
            log.info("Serving %s %s", name, version)
            return True
        return False

    def _complain(self, name: str, error: Exception) -> None:
        if name not in self._troubled:
            self._troubled.add(name)
            complaint = (
                f"{str(error).rstrip('.')}. Meanwhile {name} serves the last model that opened."
            )
            self.complaints.append(complaint)
            log.error("%s", complaint)
