"""One training job: gather text, train, export, judge, and publish what passes."""

import fcntl
import json
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import Any

import keras

from checkpoints.format import Checkpoint, Damaged
from checkpoints.store import STARTER, Store, digests
from engines.protocol import UserError
from trainers import gate
from trainers.data.batches import Batch
from trainers.data.manifest import CorpusCache
from trainers.dataset import build_vocabulary, gather, recipe_for
from trainers.export import tracing
from trainers.mixture import mixture
from trainers.model import weights
from trainers.model.config import ModelConfig
from trainers.model.loop import SAVED, Progress, Run
from trainers.model.steps import device, fastest_dtype
from trainers.recipe import Corpus, Recipe

GENTLE = 0.07  # of the learning rate, when a job goes on from trained weights


@dataclass(frozen=True)
class Job:
    engine: str
    minutes: float
    folder: Path  # for resumption and TensorBoard logs
    config: str | None = None  # the name of one to train from scratch, not from the live weights


@dataclass(frozen=True)
class Stage:
    """One run of a starter's recipe. Unlike a night's job, it learns from all of the corpus."""

    name: str
    seed: int
    tokens: int
    learning_rate: float = 1.0  # as a share of the configuration's
    pretraining: float = 0.0  # the part of the run in which all text counts alike


def run(
    job: Job, store: Store, cache: CorpusCache, watch: Callable[[Progress], None] = lambda _: None
) -> dict[str, Any]:
    """Do a job, and return its report."""
    recipe = recipe_for(job.engine, cache)
    job.folder.mkdir(parents=True, exist_ok=True)
    with (job.folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(
                f"The {job.engine} model is already training here. Wait for it."
            ) from None
        files, was_live = store.corpora(job.engine), store.pointer(job.engine)
        live = _untainted(store, job.engine, files)
        start = None if job.config else live
        config = _config(recipe, job, start)
        recipe.pretraining_cache = replace(cache, downloads=start is None)
        corpus, notes = gather(recipe, files, config.general)
        candidate = train(job, recipe, corpus, config, start, watch)
        verdict = gate.judge(recipe, corpus, candidate, live)
        if store.pointer(job.engine) != was_live:
            verdict = replace(verdict, promoted=False, reason="the live model changed meanwhile")
        facts = {**candidate.facts, **asdict(verdict), "corpora": digests(files), "notes": notes}
        store.add(replace(candidate, facts=facts))
        if verdict.promoted:
            store.promote(job.engine, candidate.version)
        elif live and live.version != was_live.version and store.pointer(job.engine) == was_live:
            store.promote(job.engine, live.version)
            notes.append(
                f"{live.version} is live again: {was_live.version} was damaged or had "
                "learned removed text."
            )
        store.prune(job.engine)
        for finished in job.folder.glob("run-*"):
            shutil.rmtree(finished)
    return {"engine": job.engine, "version": candidate.version, "probes": recipe.probes, **facts}


def _untainted(store: Store, engine: str, files: Mapping[str, bytes]) -> Checkpoint | None:
    """Return the live model, or its latest forebear that never learned text since removed."""
    facts = store.versions(engine)
    for version in store.pointer(engine).lineage:
        learned = facts.get(version, {}).get("corpora", {})
        # A file that has only grown still holds all that was learned from it.
        if all(
            sha256(files.get(name, b"")[:size]).hexdigest() == digest
            for name, (digest, size) in learned.items()
        ):
            try:
                return store.load(engine, version)
            except Damaged:
                continue
    return None


def _config(recipe: Recipe[Any], job: Job, start: Checkpoint | None) -> ModelConfig:
    if start:
        stored = start.facts["design"]
        # On a little new text, Adam gains more than Muon for the same loss on the old.
        return ModelConfig(**stored | {"groups": tuple(stored["groups"]), "muon": False})
    if (name := job.config or STARTER) not in recipe.configs:
        raise UserError(f"There is no recipe {name}. Choose from: {', '.join(recipe.configs)}.")
    return recipe.configs[name]


def train(
    job: Job,
    recipe: Recipe[Any],
    corpus: Corpus[Any],
    config: ModelConfig,
    start: Checkpoint | None = None,
    watch: Callable[[Progress], None] = lambda _: None,
    stage: Stage | None = None,
) -> Checkpoint:
    """Train and export a model. If the same work was killed before, go on from where it was."""
    nightly = start is not None and stage is None
    if stage:
        keras.utils.set_random_seed(stage.seed)
    else:
        stage = Stage("", 0, 0, GENTLE, 0) if start else Stage("", 0, 0, 1, recipe.pretraining)
    vocabulary, tables = build_vocabulary(recipe, corpus, start, whole=not nightly)
    network = recipe.network(config, vocabulary, fastest_dtype())
    work = (
        asdict(config),
        asdict(stage),
        vocabulary.symbols,
        start and start.version,
        [*map(repr, corpus.own.training)],
    )
    folder = job.folder / f"run-{sha256(json.dumps(work).encode()).hexdigest()[:16]}"
    if start:
        weights.restore(network, start)
    elif not (folder / SAVED).exists():
        recipe.initialise(network, corpus, tables)
    version = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
    budget = Progress(job.minutes * 60, stage.tokens)
    session = Run(network, budget, folder, job.folder / "tensorboard" / version, watch)
    encode = recipe.encoder(vocabulary, tables)
    tokens = config.tokens // (2 if nightly else 1)

    def batches(progress: Progress) -> Iterator[Batch]:
        random = Random(f"{stage.seed} {progress.steps}")
        items = mixture(recipe, corpus, lambda: progress.fraction, stage.pretraining, random)
        return recipe.batches((encode(item, random) for item in items), tokens)

    held_out = [
        list(recipe.batches([encode(item, None) for item in items], tokens // 8))
        for items in gate.validation(corpus).values()
    ]
    session.fit(batches, held_out, config.learning_rate * stage.learning_rate)
    stored = weights.quantised(network)
    facts = {
        "design": asdict(config),
        "parent": start and start.version,
        "trained_on": f"{keras.backend.backend()}, {device()}, {network.compute_dtype}",
        "parameters": sum(
            int(weight.size) for name, weight in stored.items() if "scale" not in name
        ),
        "manifest": recipe.cache.digest,
        **asdict(session.progress),
    }
    graphs = tracing.graphs(recipe.network(config, vocabulary), stored)
    return Checkpoint(job.engine, version, stored, graphs, tables, facts)
