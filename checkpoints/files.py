"""The files under a folder or an fsspec URL. Whatever goes wrong with them is an `OSError`."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import fsspec

_S3 = {
    "max_concurrency": 1,  # otherwise each read first asks for the size, in a second request
    "config_kwargs": {"retries": {"total_max_attempts": 2}},  # callers try again later
}


class Unavailable(OSError):
    """The store cannot be reached, or is not there."""


class Files:
    def __init__(self, url: str) -> None:
        self._s3 = fsspec.core.split_protocol(url)[0] in ("s3", "s3a")
        # Another machine may write at any time, so no listing is cached.
        self._system, root = fsspec.core.url_to_fs(
            url, use_listings_cache=False, **_S3 if self._s3 else {}
        )
        self._root = root.rstrip("/")

    @contextmanager
    def _at(self, path: str) -> Iterator[str]:
        try:
            yield f"{self._root}/{path}"
        except OSError as error:
            # s3fs raises the same error for a missing bucket as for a missing file.
            if "NoSuchBucket" not in str(error.__cause__):
                raise
            bucket = self._root.partition("/")[0]
            raise Unavailable(
                f"There is no bucket {bucket}. Create it, or mend NIGHTQUILL_STORE_URL."
            ) from error
        except Exception as error:  # each driver has errors of its own
            raise Unavailable(f"The store cannot be reached ({error}).") from error

    def read(self, path: str) -> bytes:
        with self._at(path) as file:
            return bytes(self._system.cat_file(file))

    def write(self, path: str, content: bytes) -> None:
        """Replace a file in one step, so that no reader sees half of it."""
        with self._at(path) as file:
            if self._s3:  # it has no folders to make: s3fs would make the bucket
                self._system.pipe_file(file, content)
                return
            folder = file.rpartition("/")[0]
            partial = f"{folder}/.{secrets.token_hex(8)}"
            self._system.makedirs(folder, exist_ok=True)
            try:
                self._system.pipe_file(partial, content)
                self._system.mv(partial, file)
            except OSError:
                with suppress(FileNotFoundError):
                    self._system.rm_file(partial)
                raise

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError), self._at(path) as file:
            self._system.rm_file(file)

    def remove_folder(self, path: str) -> None:
        with suppress(FileNotFoundError), self._at(path) as folder:
            self._system.rm(folder, recursive=True)

    def names(self, path: str, folders: bool = False) -> list[str]:
        with suppress(FileNotFoundError), self._at(path) as folder:
            entries = self._system.ls(folder, detail=True)
            paths = (e["name"] for e in entries if (e["type"] == "directory") == folders)
            names = (path.removeprefix(folder).strip("/") for path in paths)
            return sorted(name for name in names if name and not name.startswith("."))
        return []

    def under(self, path: str) -> list[str]:
        """List a folder's files with its subfolders'. fsspec's `find` would hide any error."""
        return self.names(path) + [
            f"{folder}/{name}"
            for folder in self.names(path, folders=True)
            for name in self.under(f"{path}/{folder}")
        ]
