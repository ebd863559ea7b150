"""Checks requests against Telegram's published description of the Bot API."""

import json
import os
from functools import cache
from pathlib import Path


@cache
def description():
    """Return Telegram's published API description, if NIGHTQUILL_TEST_API_SPEC names it."""
    path = os.environ.get("NIGHTQUILL_TEST_API_SPEC")
    return json.loads(Path(path).read_text("utf-8")) if path else None


def mismatches(spec, fields, given, where):
    """Yield each way in which a request's fields depart from the API description."""
    known = {field["name"]: field for field in fields}
    yield from (
        f"{where}.{n} is missing" for n, f in known.items() if f["required"] and n not in given
    )
    for name, value in given.items():
        if name not in known or not any(_fits(spec, kind, value) for kind in known[name]["types"]):
            yield f"{where}.{name} is unknown, or of the wrong type"


def _fits(spec, kind, value):
    if kind.startswith("Array of "):
        return isinstance(value, list) and all(_fits(spec, kind[9:], item) for item in value)
    plain = {
        "String": str,
        "Integer": int,
        "Boolean": bool,
        "Float": (int, float),
        "InputFile": bytes,
    }
    if kind in plain:
        return isinstance(value, plain[kind])
    if subtypes := spec["types"][kind].get("subtypes"):
        return any(_fits(spec, subtype, value) for subtype in subtypes)
    return isinstance(value, dict) and not list(
        mismatches(spec, spec["types"][kind].get("fields", []), value, kind)
    )
