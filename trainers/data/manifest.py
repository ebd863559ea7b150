"""The public corpora, pinned by commit and hash in `manifest.json`."""

import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pooch

from engines.protocol import UserError

_MANIFEST = json.loads(Path(__file__).with_name("manifest.json").read_text("utf-8"))
GITHUB = "https://raw.githubusercontent.com"


class Missing(UserError):
    """A corpus is neither at hand nor to be downloaded."""


@dataclass(frozen=True)
class CorpusCache:
    """Reads corpus files from a mirror folder if there is one, or downloads them to a cache."""

    cache: Path
    mirror: Path | None = None
    origin: str = GITHUB
    downloads: bool = True

    @property
    def digest(self) -> str:
        return sha256(json.dumps(_MANIFEST).encode()).hexdigest()

    def read(self, corpus: str) -> dict[str, str]:
        """Return the text of each of a corpus's files, by its path in the repository."""
        return {
            path: self._text(source, path)
            for source in _MANIFEST
            if source["corpus"] == corpus
            for path in source["files"]
        }

    def _text(self, source: dict[str, Any], path: str) -> str:
        text = self._fetch(source, path).read_text(source.get("encoding", "utf-8-sig"))
        first, last = source.get("lines", (1, None))
        return "\n".join(text.split("\n")[first - 1 : last])

    def _fetch(self, source: dict[str, Any], path: str) -> Path:
        repository, digest = source["repository"], source["files"][path]
        if self.mirror:
            file: Path = self.mirror / repository / path
            if not file.is_file():
                raise Missing(f"{file} is missing. Add it, or unset NIGHTQUILL_CORPUS_MIRROR.")
            if pooch.file_hash(str(file)) != digest:
                raise UserError(f"{file} differs from the pinned file. Copy it again.")
            return file
        url = f"{self.origin}/{repository}/{source['commit']}/{quote(path)}"
        file = self.cache / repository / path
        if not (self.downloads or file.exists()):
            raise Missing(f"{file} has not been downloaded.")
        pooch.get_logger().setLevel("WARNING")
        try:
            return Path(pooch.retrieve(url, digest, file.name, file.parent))
        except (OSError, ValueError) as error:
            raise Missing(
                f"Could not download {url} ({type(error).__name__}). Check the network, "
                "or set NIGHTQUILL_CORPUS_MIRROR to a folder that holds the corpora."
            ) from error
