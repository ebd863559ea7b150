"""The public corpora, pinned by commit and hash in `manifest.json`."""

import json
import logging
import time
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pooch
import requests

from engines.protocol import UserError

_MANIFEST = json.loads(Path(__file__).with_name("manifest.json").read_text("utf-8"))
GITHUB = "https://raw.githubusercontent.com"
WAITS = (2, 5, 15, 45, 120, 300, 600)  # seconds before each new try, while the host is busy
NETWORK_TRIES = 3  # fewer, so that a machine with no network soon says so
LONGEST_WAIT = 900  # that a host may ask for

log = logging.getLogger(__name__)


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
        return _download(url, digest, file)


@dataclass(frozen=True)
class CorporaAtHand(CorpusCache):
    """Reads a missing corpus as an empty one, for a check that should not wait for downloads."""

    downloads: bool = False
    missing: set[str] = field(default_factory=set)

    def read(self, corpus: str) -> dict[str, str]:
        try:
            return super().read(corpus)
        except Missing:
            self.missing.add(corpus)
            return {}


def _download(url: str, digest: str, file: Path) -> Path:
    pooch.get_logger().setLevel("WARNING")
    tries = 0
    while True:
        try:
            return Path(pooch.retrieve(url, digest, file.name, file.parent))
        except (OSError, ValueError) as error:
            tries += 1
            response = getattr(error, "response", None)
            cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
            if response is not None:
                response.close()  # pooch streams it, and leaves it open when it fails
            if (wait := _wait(error, tries)) is None:
                raise Missing(
                    f"Could not download {url} ({cause}). Check the network, "
                    "or set NIGHTQUILL_CORPUS_MIRROR to a folder that holds the corpora."
                ) from error
            log.warning("Could not download %s (%s). Trying again in %d s.", file.name, cause, wait)
            time.sleep(wait)


def _wait(error: Exception, tries: int) -> int | None:
    """Return the seconds until the next try, or None if there should be none."""
    if isinstance(error, requests.HTTPError) and (response := error.response) is not None:
        if tries > len(WAITS) or not (response.status_code == 429 or response.status_code >= 500):
            return None
        asked = response.headers.get("Retry-After", "")
        return max(WAITS[tries - 1], min(int(asked), LONGEST_WAIT) if asked.isdecimal() else 0)
    is_network = isinstance(error, requests.RequestException)
    return WAITS[tries - 1] if is_network and tries < NETWORK_TRIES else None
