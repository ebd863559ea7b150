"""The versioned store of models and operators' corpora, on any file system that fsspec has.

models/ENGINE/VERSION/   a checkpoint
models/ENGINE/live.json  the live version, those before it, and whether a rollback holds it
corpora/ENGINE/FILE      an operator's own text

The starter models ship with the package and count as a version of every store.
"""

import json
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import fsspec

from checkpoints.format import INDEX, Checkpoint, Damaged, pack, read_index, unpack

STARTER = "starter"
STARTERS = Path(__file__).with_name(STARTER)
Digests = dict[str, list[Any]]  # each corpus's SHA-256 and size, by its name


@dataclass(frozen=True)
class Pointer:
    version: str = STARTER
    earlier: list[str] = field(default_factory=list)  # the last is this one's predecessor
    held: Digests | None = None  # after a rollback, the corpora as they then were

    @property
    def lineage(self) -> list[str]:
        """The live version, and those to fall back on, in order."""
        return list(dict.fromkeys([self.version, *reversed(self.earlier), STARTER]))


def digests(corpora: Mapping[str, bytes]) -> Digests:
    return {name: [sha256(content).hexdigest(), len(content)] for name, content in corpora.items()}


class Store:
    def __init__(self, url: str, keep: int = 5) -> None:
        # Another machine may write at any time, so no listing is cached.
        self._files, root = fsspec.core.url_to_fs(url, use_listings_cache=False)
        self._root = root.rstrip("/")
        self._keep = keep

    def _reader(self, engine: str, version: str) -> Callable[[str], bytes]:
        if version == STARTER:
            return lambda name: (STARTERS / engine / name).read_bytes()
        return lambda name: self._files.cat_file(f"{self._root}/models/{engine}/{version}/{name}")

    def _write(self, path: str, content: bytes) -> None:
        """Replace a file in one step, so that no reader sees half of it."""
        folder = f"{self._root}/{path}".rpartition("/")[0]
        partial = f"{folder}/.{secrets.token_hex(8)}"
        self._files.makedirs(folder, exist_ok=True)
        try:
            self._files.pipe_file(partial, content)
            self._files.mv(partial, f"{self._root}/{path}")
        except OSError:
            self._remove(partial)
            raise

    def _remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(path, recursive=True)

    def _names(self, folder: str, folders: bool = False) -> list[str]:
        with suppress(FileNotFoundError):
            entries = self._files.ls(f"{self._root}/{folder}", detail=True)
            paths = (e["name"] for e in entries if (e["type"] == "directory") == folders)
            names = (path.rstrip("/").rpartition("/")[2] for path in paths)
            return sorted(name for name in names if not name.startswith("."))
        return []

    def probe(self) -> None:
        """Raise an `OSError` unless the store can be written."""
        self._write("models/.probe", b"")
        self._remove(f"{self._root}/models/.probe")

    def load(self, engine: str, version: str | None = None) -> Checkpoint:
        version = version or self.pointer(engine).version
        try:
            return unpack(self._reader(engine, version))
        except Damaged as error:
            raise Damaged(f"The {engine} model {version} cannot be opened: {error}.") from error

    def versions(self, engine: str) -> dict[str, dict[str, Any]]:
        """Return the facts of each version that was written to its end, oldest first."""
        found = {}
        for version in (STARTER, *self._names(f"models/{engine}", folders=True)):
            with suppress(Damaged):
                found[version] = read_index(self._reader(engine, version))["facts"]
        return found

    def add(self, checkpoint: Checkpoint) -> None:
        folder = f"models/{checkpoint.engine}/{checkpoint.version}"
        try:
            for name, content in pack(checkpoint).items():
                self._write(f"{folder}/{name}", content)
        except OSError:
            self._remove(f"{self._root}/{folder}")
            raise

    def pointer(self, engine: str) -> Pointer:
        try:
            return Pointer(
                **json.loads(self._files.cat_file(f"{self._root}/models/{engine}/live.json"))
            )
        except FileNotFoundError:
            return Pointer()
        except ValueError as error:
            raise Damaged(
                f"models/{engine}/live.json cannot be read. Delete it, and choose a version with "
                "nightquill models promote."
            ) from error

    def _point(self, engine: str, pointer: Pointer) -> None:
        self.load(engine, pointer.version)  # only a version that opens may go live
        self._write(f"models/{engine}/live.json", json.dumps(asdict(pointer)).encode())

    def promote(self, engine: str, version: str) -> None:
        now = self.pointer(engine)
        earlier = [old for old in (*now.earlier, now.version) if old != version]
        self._point(engine, Pointer(version, earlier[-self._keep :]))

    def roll_back(self, engine: str) -> str | None:
        """Go back to the latest earlier version that opens, and return it, if there is one."""
        lineage, held = self.pointer(engine).lineage, digests(self.corpora(engine))
        for n, version in enumerate(lineage[1:], 1):
            with suppress(Damaged):
                self._point(engine, Pointer(version, lineage[:n:-1], held))
                return version
        return None

    def prune(self, engine: str) -> None:
        """Keep the newest versions: always the last, the live one and its predecessor."""
        names = self._names(f"models/{engine}", folders=True)
        newest = [version for version in reversed(self.versions(engine)) if version != STARTER]
        needed = {*newest[:1], *self.pointer(engine).lineage[:2]} - {STARTER}
        spare = [version for version in newest if version not in needed]
        for version in set(names) - needed - set(spare[: max(0, self._keep - len(needed))]):
            self._remove(f"{self._root}/models/{engine}/{version}/{INDEX}")
            self._remove(f"{self._root}/models/{engine}/{version}")

    def is_due(self, engine: str) -> bool:
        """Tell whether a night's training could help: there is new data, or the last one gained."""
        now, held = digests(self.corpora(engine)), self.pointer(engine).held
        version, facts = list(self.versions(engine).items() or [(STARTER, {})])[-1]
        untried = version == STARTER or facts["corpora"] != now
        if held is not None:
            return untried and held != now
        return untried or bool(facts["promoted"])

    def corpus_names(self, engine: str) -> list[str]:
        return self._names(f"corpora/{engine}")

    def corpora(self, engine: str) -> dict[str, bytes]:
        folder = f"{self._root}/corpora/{engine}"
        return {
            name: self._files.cat_file(f"{folder}/{name}") for name in self.corpus_names(engine)
        }

    def add_corpus(self, engine: str, name: str, content: bytes) -> None:
        self._write(f"corpora/{engine}/{name}", content)

    def remove_corpus(self, engine: str, name: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm_file(f"{self._root}/corpora/{engine}/{name}")
