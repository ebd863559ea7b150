"""Decides whether a candidate may replace the live model. Both are scored as served."""

import math
from dataclasses import dataclass

from checkpoints.format import Checkpoint
from engines import registry
from engines.protocol import Request
from engines.runtime.engine import OnnxEngine
from trainers.data.split import Item
from trainers.evaluation import score
from trainers.recipe import Corpus, Recipe, ServedCheck

MARGIN = 0.03  # how much worse the old text may get, against the best that any forebear did
GAIN = 0.001  # a smaller gain than this is noise
UNKNOWN_BITS = 12  # what an unknown token costs, so that a smaller vocabulary is no advantage
MOST = 1500  # items of each kind of validation text


@dataclass(frozen=True)
class GateResult:
    promoted: bool
    reason: str
    before: dict[str, float]  # bits per character, on "old" text and on "new" if there is any
    after: dict[str, float]
    best_old: float
    samples: list[str]
    served: dict[str, float]  # the recipe's scores of whole replies


def validation(corpus: Corpus[Item]) -> dict[str, list[Item]]:
    parts = {"old": corpus.base.validation, "new": corpus.own.validation}
    return {name: items[:: math.ceil(len(items) / MOST)] for name, items in parts.items() if items}


def _bits(
    recipe: Recipe[Item], checkpoint: Checkpoint, engine: OnnxEngine, corpus: Corpus[Item]
) -> dict[str, float]:
    scores = {
        name: score(recipe, checkpoint, engine, items) for name, items in validation(corpus).items()
    }
    return {
        name: round((found.nats / math.log(2) + UNKNOWN_BITS * found.unknown) / found.characters, 4)
        for name, found in scores.items()
    }


def _try_out(recipe: Recipe[Item], engine: OnnxEngine, command: str) -> tuple[list[str], str]:
    """Return an engine's answers to its probes, and the first fault among them."""
    samples: list[str] = []
    for seed, text in enumerate(recipe.probes):
        try:
            reply = engine.submit(Request(command, text, seed)).result()
        except Exception as error:
            return samples, f"it could not answer “{text}” ({error})"
        samples.append(reply.text)
        if not reply.text.strip() or not recipe.is_sound(reply):
            return samples, f"its answer to “{text}” is unsound"
    varied = len(set(samples)) > len(samples) / 2
    return samples, "" if varied else "it gives one answer to everything"


def judge(
    recipe: Recipe[Item], corpus: Corpus[Item], candidate: Checkpoint, live: Checkpoint | None
) -> GateResult:
    engine = recipe.serve(candidate)
    after, before, best_old = _bits(recipe, candidate, engine, corpus), {}, math.inf
    samples, fault = _try_out(recipe, engine, registry.spec(candidate.engine).command)
    served = ServedCheck() if fault else recipe.check_served(engine, corpus)
    fault, gains = fault or served.fault, {}
    if live:
        engine = recipe.serve(live)
        before = _bits(recipe, live, engine, corpus)
        best_old = min(before["old"], live.facts.get("best_old", math.inf))
        earlier = {} if fault else recipe.check_served(engine, corpus).scores
        gains = {name: share - earlier.get(name, 0) for name, share in served.scores.items()}
    change = sum(after[name] / before[name] - 1 for name in before) - sum(gains.values())
    if after["old"] > best_old * (1 + MARGIN):
        loss = after["old"] / best_old - 1
        fault = f"it is {loss:.1%} worse on the old text, past the margin of {MARGIN:.0%}"
    elif fallen := [name for name, gain in gains.items() if gain < -MARGIN]:
        fault = f"as served, its share of {fallen[0]} is {-gains[fallen[0]]:.0%} lower"
    elif live and not change < -GAIN and not served.fault:
        fault = "it is no better than the live model"
    reason = fault or ("it is better than the live model" if live else "it is the first model")
    best_old = min(best_old, after["old"])
    return GateResult(not fault, reason, before, after, best_old, samples, dict(served.scores))
