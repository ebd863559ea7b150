"""Decides whether a candidate may replace the live model. Both are scored as served."""

import math
from dataclasses import dataclass

from checkpoints.format import Checkpoint
from engines import registry
from engines.protocol import Request
from trainers.evaluation import score
from trainers.recipe import Corpus, Recipe
from trainers.split import Item

MARGIN = 0.03  # how much worse the old text may get, against the best that any forebear did
GAIN = 0.001  # a smaller gain than this is noise
UNKNOWN_BITS = 12  # what an unknown token costs, so that a smaller vocabulary is no advantage
MOST = 1500  # items of each kind of validation text


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    before: dict[str, float]  # bits per character, on "old" text and on "new" if there is any
    after: dict[str, float]
    best_old: float
    samples: list[str]


def validation(corpus: Corpus[Item]) -> dict[str, list[Item]]:
    parts = {"old": corpus.base.validation, "new": corpus.own.validation}
    return {name: items[:: math.ceil(len(items) / MOST)] for name, items in parts.items() if items}


def _bits(recipe: Recipe[Item], checkpoint: Checkpoint, corpus: Corpus[Item]) -> dict[str, float]:
    engine = registry.spec(checkpoint.engine).load(checkpoint)
    scores = {
        name: score(recipe, checkpoint, engine, items) for name, items in validation(corpus).items()
    }
    return {
        name: round((found.nats / math.log(2) + UNKNOWN_BITS * found.unknown) / found.characters, 4)
        for name, found in scores.items()
    }


def _try_out(recipe: Recipe[Item], candidate: Checkpoint) -> tuple[list[str], str]:
    """Return the candidate's answers to its engine's probes, and the first fault among them."""
    spec = registry.spec(candidate.engine)
    engine, samples = spec.load(candidate), list[str]()
    for seed, text in enumerate(recipe.probes):
        try:
            reply = engine.submit(Request(spec.command, text, seed)).result()
        except Exception as error:
            return samples, f"it could not answer “{text}” ({error})"
        samples.append(reply.text)
        if not reply.text.strip() or not recipe.is_sound(reply):
            return samples, f"its answer to “{text}” is unsound"
    varied = len(set(samples)) > len(samples) / 2
    return samples, "" if varied else "it gives one answer to everything"


def judge(
    recipe: Recipe[Item], corpus: Corpus[Item], candidate: Checkpoint, live: Checkpoint | None
) -> Verdict:
    after = _bits(recipe, candidate, corpus)
    before = _bits(recipe, live, corpus) if live else {}
    best_old = min(before["old"], live.facts.get("best_old", math.inf)) if live else math.inf
    change = sum(after[name] / before[name] - 1 for name in before)
    samples, fault = _try_out(recipe, candidate)
    if after["old"] > best_old * (1 + MARGIN):
        loss = after["old"] / best_old - 1
        fault = f"it is {loss:.1%} worse on the old text, past the margin of {MARGIN:.0%}"
    elif live and not change < -GAIN:
        fault = "it is no better than the live model"
    reason = fault or ("it is better than the live model" if live else "it is the first model")
    return Verdict(not fault, reason, before, after, min(best_old, after["old"]), samples)
