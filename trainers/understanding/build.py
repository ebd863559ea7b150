"""Builds the sentence encoder from `starter.toml`. No nightly job runs this."""

import json
import time
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import Any

import keras
import numpy as np

from checkpoints.format import Checkpoint
from checkpoints.store import STARTER
from engines.understanding.encoder import NAME, Encoder
from engines.understanding.pieces import Pieces
from trainers.data.manifest import CorpusCache
from trainers.model.steps import device, fastest_dtype
from trainers.understanding import examples, export, word_model
from trainers.understanding.distillation import Batches, false_alarms, fit
from trainers.understanding.network import Bert
from trainers.understanding.teacher import Teacher


def build(recipe: Mapping[str, Any], cache: CorpusCache, work: Path) -> Checkpoint:
    work.mkdir(parents=True, exist_ok=True)
    parts, classes = examples.gathered(cache), examples.classes()
    training = {kind: part.training[: recipe["most"].get(kind)] for kind, part in parts.items()}
    texts = [item.text for items in training.values() for item in items]
    teacher = Teacher(recipe["teacher"])
    if not (pruned := work / "pieces.npz").exists():
        np.savez(pruned, **teacher.pruned(texts, recipe["pieces"], recipe["rank"]))
    kept = dict(np.load(pruned))
    table = kept["embedding"] * kept["embedding_scale"]
    sizes = {name: len(found) for name, found in classes.items()}
    keras.utils.set_random_seed(0)
    network = Bert(recipe["depth"], recipe["rank"], sizes, fastest_dtype())
    network.load_teacher(teacher.weights, kept["basis"], kept["mean"])
    runs = []
    for n, stage in enumerate(recipe["stage"]):
        name = sha256(json.dumps(recipe["stage"][: n + 1]).encode()).hexdigest()[:16]
        if not (saved := work / f"stage-{name}.npz").exists():
            pieces, started = Pieces(kept["pieces"].tobytes()), time.monotonic()
            unseen = parts["everyday"].training[len(training["everyday"]) :]
            hard = false_alarms(network, pieces, table, unseen, stage.get("hard", 0))
            vectors = teacher.vectors([*texts, *(i.text for i in hard)], work / "teacher.npz")
            batches = Batches(pieces, table, classes, vectors)
            fit(
                network,
                batches.stream(training | {"hard": hard}, stage["shares"], Random(stage["seed"])),
                stage,
            )
            np.savez(saved, time.monotonic() - started, *network.get_weights())
        seconds, *weights = np.load(saved).values()
        network.set_weights(weights)
        runs.append({**stage, "seconds": round(float(seconds))})
    served = Bert(recipe["depth"], recipe["rank"], sizes, "float32")
    served.set_weights(network.get_weights())
    facts = {
        "recipe": dict(recipe),
        "stages": runs,
        "trained_on": f"{keras.backend.backend()}, {device()}, {network.compute_dtype}",
        "manifest": cache.digest,
    }
    model = Checkpoint(
        NAME,
        STARTER,
        {name: kept[name] for name in ("embedding", "embedding_scale", "rarity")}
        | word_model.heads({kind: part.training for kind, part in parts.items()}),
        {"encode": export.graph(served)},
        {"pieces": kept["pieces"], "classes": classes},
        facts,
    )
    return replace(model, weights={**model.weights, **word_model.sameness(Encoder(model))})
