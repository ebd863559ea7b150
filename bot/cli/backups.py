"""`nightquill backup` and `restore`: the data folder in one archive."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from bot import settings
from engines.protocol import UserError

# Redis takes a snapshot under this name as the start of its append-only file.
_SNAPSHOT = "redis/appendonly.aof"
_FOLDERS = ("models", "corpora")
_PARTS = {*_FOLDERS, "redis"}
Archive = Annotated[Path, typer.Argument(help="A .zip file.")]


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield a path and all under it, through links, except those back to a folder above."""
    if path.is_symlink() and not path.exists():
        raise UserError(f"{path} is a link to nothing. Mend it or remove it, and back up again.")
    if path.exists() and path.resolve() not in above:
        yield path
        for entry in sorted(path.iterdir()) if path.is_dir() else ():
            yield from _walk(entry, (*above, path.resolve()))


def backup(archive: Archive) -> None:
    """Save the models, the corpora and the private Redis. The bot may be running."""
    from redis import Redis

    from bot.state.redis_server import PrivateServer

    chosen = settings.load()
    if archive.exists() or not archive.parent.is_dir():
        raise UserError(f"Cannot make {archive}. Choose a new name, in a folder that exists.")
    if not chosen.home.is_dir():
        raise UserError(f"There is no data folder at {chosen.home}. Check NIGHTQUILL_HOME.")
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        with zipfile.ZipFile(
            partial := Path(scratch, "partial"), "w", strict_timestamps=False
        ) as packed:
            for file in (file for name in _FOLDERS for file in _walk(chosen.home / name)):
                packed.write(file, file.relative_to(chosen.home))
            if not chosen.redis_url:
                server, dump = PrivateServer(chosen.home), chosen.home / "redis" / "dump.rdb"
                with server.shared(), Redis.from_url(server.url, socket_timeout=None) as redis:
                    redis.save()
                    try:
                        packed.write(dump, _SNAPSHOT)
                    finally:
                        dump.unlink()  # or it would outlive a /forget
        partial.rename(archive)
    print(f"Saved {chosen.home} in {archive}.")
    for name in ("redis_url", "store_url"):
        if getattr(chosen, name):
            print(
                f"What is at NIGHTQUILL_{name.upper()} is not in it. Back that up with its "
                "own tools."
            )


def restore(archive: Archive) -> None:
    """Unpack a backup into a new data folder."""
    home = settings.load().home
    if any(any((home / name).glob("*")) for name in _PARTS):
        raise UserError(f"{home} holds data. Move it away, or set NIGHTQUILL_HOME to a new folder.")
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        try:
            with zipfile.ZipFile(archive) as packed:
                if not {name.partition("/")[0] for name in packed.namelist()} <= _PARTS:
                    raise UserError(f"{archive} was not made by nightquill backup.")
                packed.extractall(scratch)
        except zipfile.BadZipFile as error:
            raise UserError(f"{archive} is not a whole backup ({error}).") from error
        for part in Path(scratch).iterdir():
            part.rename(home / part.name)
    print(f"Restored into {home}.")
