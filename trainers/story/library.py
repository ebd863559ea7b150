"""Reads scene files, the project's own and operators', into training text and the library table.

`docs/scenes.md` describes the format.
"""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engines.protocol import UserError
from engines.story.gentle import GRIM
from engines.story.lexicon import SLURS
from engines.story.plots.library import STAND_INS
from engines.story.text import tidy, unreadable
from trainers.story.corpus import Tale

FOLDER = Path(__file__).with_name("scenes")
EPISODE = ("meet", "kindness", "trouble", "reward")
LONGEST = 600  # characters in a telling
_TEXTS, _LISTS = ("name", "shape", "world", "choice", "keywords"), ("titles", "about", "plan")


def is_scene_file(text: str) -> bool:
    return bool(re.search(r"^\[scenes\]\s*$", text, re.M))


def shipped() -> list[Tale]:
    return [
        telling
        for file in sorted(FOLDER.glob("*.toml"))
        for telling in tellings(
            file.read_text("utf-8"), re.sub(r"^(frame|episode)-", "", file.stem)
        )
    ]


def tellings(source: str, name: str = "") -> list[Tale]:
    """Return a file's tellings. Each carries the whole plot, for `table` to collect."""
    try:
        plot = tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"This scene file is not valid TOML: {error}.") from None
    _check_types(plot)
    plot["scenes"] = {scene: _parts(scene, text) for scene, text in plot["scenes"].items()}
    if "plan" in plot:
        _check_frame(plot)
    elif "choice" in plot or not name:
        _require(
            "choice" in plot and set(plot["scenes"]) == set(EPISODE),
            f"it needs a plan, or else a choice and the scenes {', '.join(EPISODE)}",
        )
    label = plot.get("name") or name or plot.get("choice") or plot["titles"][0]
    plot["name"] = "-".join(re.findall(r"\w+", label.lower()))
    return [
        Tale(" ".join(parts), " ".join(parts), "scene", scene=f"{plot['name']}/{scene}", plot=plot)
        for scene, rows in plot["scenes"].items()
        for parts in rows
    ]


def table(items: Iterable[Tale]) -> dict[str, Any]:
    """Collect plots by name. A later one takes the place of an earlier one of the same name."""
    return {item.plot["name"]: item.plot for item in items if item.plot}


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise UserError(f"I cannot use this scene file: {fault}.")


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(v, str) and v.strip() for v in value)


def _check_types(plot: dict[str, Any]) -> None:
    for key, value in plot.items():
        if key in ("cast", "scenes"):
            _require(isinstance(value, dict), f"{key} must be a table")
        elif key in _LISTS:
            _require(_is_texts(value), f"{key} must be a list of texts")
        else:
            _require(key in _TEXTS, f"there is no key {key}")
            _require(isinstance(value, str), f"{key} must be text")
    _require(plot.get("scenes"), "it has no scenes")
    for role, choices in plot.get("cast", {}).items():
        _require(role in ("hero", "friend", "place", *STAND_INS), f"there is no role {role}")
        _require(choices and _is_texts(choices), f"cast.{role} must be a list of texts")


def _parts(scene: str, text: object) -> list[list[str]]:
    _require(isinstance(text, str) and text.strip(), f"the scene {scene} has no tellings")
    rows: list[list[str]] = []
    for number, line in enumerate(filter(None, map(tidy, str(text).splitlines())), 1):
        at, parts = f"telling {number} of {scene}", [p.strip() for p in re.split(r"\|\|?", line)]
        unfit = GRIM.search(line) or SLURS.search(line)
        _require(not unfit, f"{at} has the word “{unfit and unfit[0]}”")
        _require(not unreadable(line), f"{at} is not in English")
        _require(len(line) <= LONGEST, f"{at} has over {LONGEST} characters")
        _require(all(parts), f"{at} has an empty part")
        _require(not rows or len(parts) == len(rows[0]), f"{at} has not as many parts as the first")
        _require(all(p.count('"') % 2 == 0 for p in parts), f"a quote crosses a joint in {at}")
        _require(re.search(r'[.!?]"?$', line), f"{at} does not end its sentence")
        rows.append(parts)
    return rows


def _check_frame(plot: dict[str, Any]) -> None:
    steps = [step.removesuffix("?") for step in plot["plan"]]
    slots = [step for step in plot["plan"] if step.startswith("@")]
    _require(plot.get("titles") and plot.get("about"), "a frame needs titles and about")
    _require(slots in ([], ["@meet", "@help"]), "a plan has @meet and then @help, or neither")
    _require(set(steps) - set(slots) == set(plot["scenes"]), "its plan and its scenes differ")
    _require(steps[0] == plot["plan"][0] and steps[0] not in slots, "its first scene is optional")
    text = str([plot["titles"], plot["scenes"]]).lower()
    for role, word in STAND_INS.items():
        used = bool(re.search(rf"\b{word}\b", text))
        _require(used == (role in plot.get("cast", {})), f"cast.{role} and “{word}” go together")
