"""Collects the files that an operator names: one file, or all in a folder and its subfolders."""

from collections.abc import Iterator
from pathlib import Path

from engines.protocol import UserError
from trainers.data.reading import check_size

# Hidden files, and those that Windows, macOS and Office leave in a folder.
_LITTER = (".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX")


def contents_of(path: Path) -> dict[str, bytes]:
    """Return each file's content by its name in the store, where grimm/1.txt is grimm-1.txt."""
    if not path.is_dir():
        check_size(path.name, path.stat().st_size)
        return {path.name.lstrip("."): path.read_bytes()}
    found: dict[str, Path] = {}
    for file in _files(path, set()):
        name = "-".join(file.relative_to(path).parts)
        if found.setdefault(name, file) != file:
            raise UserError(f"{found[name]} and {file} would both be stored as {name}. Rename one.")
        check_size(name, file.stat().st_size)
    if not found:
        raise UserError(f"{path} holds no files.")
    return {name: file.read_bytes() for name, file in found.items()}


def _files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())  # a link may lead back up
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_LITTER):
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and entry.resolve() not in seen:
            yield from _files(entry, seen)
