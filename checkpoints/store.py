"""The versioned store of models and operators' corpora, on any file system that fsspec has.

models/ENGINE/VERSION/   a checkpoint
models/ENGINE/live.json  the live version, those before it, and whether a rollback holds it
corpora/ENGINE/FILE      an operator's own text

The starter models ship with the package and count as a version of every store.
"""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from checkpoints.files import Files
from checkpoints.format import INDEX, Checkpoint, Damaged, pack, read_index, unpack

STARTER = "starter"
STARTERS = Path(__file__).with_name(STARTER)
_UNREADABLE = (Damaged, KeyError, TypeError)  # the last two, from an index of the wrong shape
Digests = dict[str, list[Any]]  # each corpus's SHA-256 and size, by its name


@dataclass(frozen=True)
class Pointer:
    version: str = STARTER
    earlier: list[str] = field(default_factory=list)  # the last is this one's predecessor
    held: Digests | None = None  # after a rollback, the corpora as they then were
    written: float = 0.0  # so that promoting a version again is a change that replicas see

    def __post_init__(self) -> None:
        typed = isinstance(self.earlier, list) and isinstance(self.held, dict | None)
        if not (typed and all(isinstance(v, str) and v for v in (self.version, *self.earlier))):
            raise TypeError("a field has the wrong type")

    @property
    def lineage(self) -> list[str]:
        """The live version, and those to fall back on, in order."""
        return list(dict.fromkeys([self.version, *reversed(self.earlier), STARTER]))


def digests(corpora: Mapping[str, bytes]) -> Digests:
    return {name: [sha256(content).hexdigest(), len(content)] for name, content in corpora.items()}


def starter(name: str) -> Checkpoint:
    """Open a shipped model, with no store."""
    return unpack(lambda file: (STARTERS / name / file).read_bytes())


class Store:
    def __init__(self, url: str, keep: int = 5) -> None:
        self._files = Files(url)
        self._keep = keep

    def _reader(self, engine: str, version: str) -> Callable[[str], bytes]:
        if version == STARTER:
            return lambda name: (STARTERS / engine / name).read_bytes()
        return lambda name: self._files.read(f"models/{engine}/{version}/{name}")

    def probe(self) -> None:
        """Raise an `OSError` unless the store can be written."""
        self._files.write("models/.probe", b"")
        self._files.remove("models/.probe")

    def load(self, engine: str, version: str | None = None) -> Checkpoint:
        version = version or self.pointer(engine).version
        try:
            return unpack(self._reader(engine, version))
        except _UNREADABLE as error:
            raise Damaged(f"The {engine} model {version} cannot be opened: {error}.") from error

    def versions(self, engine: str) -> dict[str, dict[str, Any]]:
        """Return the facts of each version that was written to its end, oldest first."""
        found = {}
        for version in (STARTER, *self._files.names(f"models/{engine}", folders=True)):
            with suppress(*_UNREADABLE):
                found[version] = read_index(self._reader(engine, version))["facts"]
        return found

    def add(self, checkpoint: Checkpoint) -> None:
        folder = f"models/{checkpoint.engine}/{checkpoint.version}"
        try:
            for name, content in pack(checkpoint).items():
                self._files.write(f"{folder}/{name}", content)
        except OSError:
            self._files.remove_folder(folder)
            raise

    def pointer(self, engine: str) -> Pointer:
        try:
            return Pointer(**json.loads(self._files.read(f"models/{engine}/live.json")))
        except FileNotFoundError:
            return Pointer()
        except (ValueError, TypeError) as error:
            raise Damaged(
                f"models/{engine}/live.json cannot be read. Choose a version with: "
                f"nightquill models promote {engine} VERSION"
            ) from error

    def _point(
        self, engine: str, version: str, earlier: list[str], held: Digests | None = None
    ) -> None:
        self.load(engine, version)  # only a version that opens may go live
        pointer = Pointer(version, earlier, held, time.time())
        self._files.write(f"models/{engine}/live.json", json.dumps(asdict(pointer)).encode())

    def promote(self, engine: str, version: str) -> None:
        try:
            now = self.pointer(engine)
        except Damaged:
            now = Pointer()
        earlier = [old for old in (*now.earlier, now.version) if old != version]
        self._point(engine, version, earlier[-self._keep :])

    def roll_back(self, engine: str) -> str | None:
        """Go back to the latest earlier version that opens, and return it, if there is one."""
        try:
            earlier = self.pointer(engine).lineage[1:]
        except Damaged:
            earlier = [STARTER]
        held = digests(self.corpora(engine))
        for n, version in enumerate(earlier):
            with suppress(Damaged):
                self._point(engine, version, earlier[:n:-1], held)
                return version
        return None

    def prune(self, engine: str) -> None:
        """Keep the newest versions: always the last, the live one and its predecessor."""
        names = self._files.names(f"models/{engine}", folders=True)
        newest = [version for version in reversed(self.versions(engine)) if version != STARTER]
        needed = {*newest[:1], *self.pointer(engine).lineage[:2]} - {STARTER}
        spare = [version for version in newest if version not in needed]
        for version in set(names) - needed - set(spare[: max(0, self._keep - len(needed))]):
            self._files.remove(f"models/{engine}/{version}/{INDEX}")
            self._files.remove_folder(f"models/{engine}/{version}")

    def is_due(self, engine: str) -> bool:
        """Tell whether a night's training could help: there is new data, or the last one gained."""
        now, held = digests(self.corpora(engine)), self.pointer(engine).held
        version, facts = list(self.versions(engine).items() or [(STARTER, {})])[-1]
        untried = version == STARTER or facts["corpora"] != now
        if held is not None:
            return untried and held != now
        return untried or bool(facts["promoted"])

    def corpus_names(self, engine: str) -> list[str]:
        return self._files.under(f"corpora/{engine}")

    def corpus(self, engine: str, name: str) -> bytes:
        return self._files.read(f"corpora/{engine}/{name}")

    def corpora(self, engine: str) -> dict[str, bytes]:
        return {name: self.corpus(engine, name) for name in self.corpus_names(engine)}

    def add_corpus(self, engine: str, name: str, content: bytes) -> None:
        self._files.write(f"corpora/{engine}/{name}", content)

    def remove_corpus(self, engine: str, name: str) -> None:
        self._files.remove(f"corpora/{engine}/{name}")
