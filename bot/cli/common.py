"""The arguments and output that several of the CLI's commands share."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from checkpoints.store import Store
from engines import registry
from engines.protocol import UserError


def _known(name: str) -> str:
    registry.spec(name)
    return name


EngineName = Annotated[
    str, typer.Argument(metavar="ENGINE", help=", ".join(registry.ENGINES), callback=_known)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def emit(record: Mapping[str, Any], words: str, as_json: bool) -> None:
    print(json.dumps(record, ensure_ascii=False) if as_json else words, flush=True)


def check_version(store: Store, engine: str, version: str) -> None:
    if version not in (known := store.versions(engine)):
        raise UserError(f"{engine} has no version {version}. It has: {', '.join(known)}.")
