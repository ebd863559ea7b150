"""`make starters`: builds each shipped model from the recipe in `trainers/NAME/starter.toml`.

A recipe is a list of stages, each with a seed and a budget of tokens. A stage goes on from the one
before it. If it has `start = COMMIT`, the stages before it gave the starter of that release, which
is taken from git unless `--from-scratch` is passed. `[stage.config]` changes the `ModelConfig`, and
`[stage.recipe]` sets attributes of the `Recipe`. A build that is killed goes on where it was.
"""

import shutil
import subprocess
import tomllib
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from checkpoints.format import INDEX, Checkpoint, pack, unpack
from checkpoints.store import STARTER, STARTERS
from engines import registry
from engines.understanding.encoder import NAME as ENCODER
from trainers import gate, job
from trainers.data.manifest import CorpusCache
from trainers.dataset import gather, recipe_for

ROOT = Path(__file__).parents[1]
_CHECK_MINUTES = 60  # a stage's length is in tokens; this only lets validations be spaced widely
_RUN_FACTS = ("trained_on", "seconds", "steps", "tokens")


def recipe_of(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / "trainers" / name / "starter.toml").read_text("utf-8"))


def stages_of(name: str) -> list[dict[str, Any]]:
    return list(recipe_of(name)["stage"])


def released(name: str, commit: str) -> Checkpoint:
    def read(file: str) -> bytes:
        path = f"{commit}:checkpoints/starter/{name}/{file}"
        return subprocess.check_output(["git", "show", path], cwd=ROOT)

    return unpack(read)


def save(checkpoint: Checkpoint, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for file, content in pack(checkpoint).items():
        (folder / file).write_bytes(content)


def _opened(folder: Path) -> Checkpoint:
    return unpack(lambda file: (folder / file).read_bytes())


def build(
    name: str, stages: list[dict[str, Any]], cache: CorpusCache, work: Path, from_scratch: bool
) -> Checkpoint:
    first = 0 if from_scratch else max((n for n, s in enumerate(stages) if "start" in s), default=0)
    model = released(name, stages[first]["start"]) if first else None
    runs = [
        {"name": earlier["name"], "tokens": earlier["tokens"], "from": stages[first]["start"]}
        for earlier in stages[:first]
    ]
    for n, written in enumerate(stages[first:], first):
        stage = job.Stage(
            **{f.name: written[f.name] for f in fields(job.Stage) if f.name in written}
        )
        done = work / f"{n}-{stage.name}"
        if not (done / INDEX).exists() or _opened(done).facts["recipe"] != stages[: n + 1]:
            recipe = recipe_for(name, cache)
            vars(recipe).update(written.get("recipe", {}))
            config = replace(recipe.configs[STARTER], **written.get("config", {}))
            config = replace(config, groups=tuple(config.groups))
            corpus, _ = gather(recipe, {}, config.general)
            order = job.Job(name, _CHECK_MINUTES, work)
            model = job.train(order, recipe, corpus, config, model, stage=stage)
            facts: dict[str, Any] = {**model.facts, "parent": None, "corpora": {}}
            facts["recipe"] = stages[: n + 1]
            if n == len(stages) - 1:
                facts |= asdict(gate.judge(recipe, corpus, model, None))
            save(replace(model, version=STARTER, facts=facts), done)
        model = _opened(done)
        runs.append({"name": stage.name, **{fact: model.facts[fact] for fact in _RUN_FACTS}})
    assert model
    return replace(model, facts={**model.facts, "stages": runs})


def main(
    names: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    from_scratch: Annotated[bool, typer.Option(help="Take no stage from a release.")] = False,
    mirror: Annotated[Path | None, typer.Option(envvar="NIGHTQUILL_CORPUS_MIRROR")] = None,
    work: Annotated[Path, typer.Option(help="For downloads and unfinished runs.")] = ROOT / "build",
    output: Path = STARTERS,
) -> None:
    cache = CorpusCache(work / "downloads", mirror)
    for name in names or (ENCODER, *registry.ENGINES):
        if name == ENCODER:
            from trainers.understanding.build import build as distil  # it needs the starters extra

            save(distil(recipe_of(name), cache, work / name), output / name)
            continue
        model = build(name, stages_of(name), cache, work / name, from_scratch)
        if not model.facts["promoted"]:
            raise SystemExit(f"The {name} model failed the gate: {model.facts['reason']}.")
        save(model, output / name)


if __name__ == "__main__":
    typer.run(main)
