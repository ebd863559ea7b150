"""The operator's corpora: files in the store, which may first be dropped in the data folder."""

import logging
from hashlib import sha256
from pathlib import Path

from bot.settings import Settings
from checkpoints.store import Store
from engines import registry
from engines.protocol import LazyText, UserError

log = logging.getLogger(__name__)
TAUGHT = "taught.jsonl"  # the operators' pairs, as a corpus for the next training


def _dropped(settings: Settings, engine: str) -> Path:
    return settings.home / "corpora" / engine


def _renamed(content: bytes) -> str:
    """Name an operator's own file that came under the name of the taught pairs."""
    name = f"taught-{sha256(content).hexdigest()[:8]}.jsonl"
    log.warning("%s is the name of the taught pairs, so your file is kept as %s.", TAUGHT, name)
    return name


def export_taught(store: Store, before: list[bytes], after: list[bytes]) -> None:
    """Write out the taught pairs' lines. Any other line in that file is an operator's own."""
    engine, ours = registry.listener(), {*before, *after}
    if TAUGHT in store.corpus_names(engine):
        lines = store.corpus(engine, TAUGHT).splitlines(keepends=True)
        if own := b"".join(line for line in lines if line not in ours):
            store.add_corpus(engine, _renamed(own), own)
    if after:
        store.add_corpus(engine, TAUGHT, b"".join(after))
    else:
        store.remove_corpus(engine, TAUGHT)


def collect(settings: Settings, store: Store, engine: str) -> None:
    """Copy dropped files into a store that is elsewhere, where workers can reach them."""
    if settings.store_url:
        stored, taught = store.corpora(engine), _dropped(settings, engine) / TAUGHT
        if taught.exists():
            taught.rename(taught.with_name(_renamed(taught.read_bytes())))
        for name, content in Store(str(settings.home)).corpora(engine).items():
            if stored.get(name) != content:
                store.add_corpus(engine, name, content)


def add(settings: Settings, store: Store, engine: str, name: str, content: bytes) -> None:
    name = _renamed(content) if name.casefold() == TAUGHT else name
    store.add_corpus(engine, name, content)
    # A dropped file of that name is replaced too, or the next `collect` would bring it back.
    if settings.store_url and (_dropped(settings, engine) / name).exists():
        Store(str(settings.home)).add_corpus(engine, name, content)


def remove(settings: Settings, store: Store, engine: str, name: str) -> None:
    if name == TAUGHT:
        raise UserError("Remove taught pairs with /unteach.")
    collect(settings, store, engine)
    if name not in store.corpus_names(engine):
        raise UserError("{engine} has no corpus named “{name}”.", engine=engine, name=name[:80])
    store.remove_corpus(engine, name)
    (_dropped(settings, engine) / name).unlink(missing_ok=True)


def listing(settings: Settings, store: Store) -> list[tuple[str, str]]:
    for engine in registry.ENGINES:
        collect(settings, store, engine)
    return [(engine, name) for engine in registry.ENGINES for name in store.corpus_names(engine)]


def roll_back(settings: Settings, store: Store, engine: str) -> LazyText:
    """Roll back, and hold that version until the corpora differ from what they are now."""
    collect(settings, store, engine)
    if not (version := store.roll_back(engine)):
        raise UserError("{engine} has no earlier version to go back to.", engine=engine)
    return LazyText(
        "{engine} is back at {version}. It stays there until there is new data or you retrain.",
        engine=engine,
        version=version,
    )
