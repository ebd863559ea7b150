"""What int8 costs: test loss as served, against the Keras network in float32.

python -m benchmarks.rounding [ENGINE=PROGRESS_FILE ...]

A checkpoint holds only rounded weights, so by default this measures the rounding of activations.
Given the `progress.safetensors` of the run that made a starter, it measures that of weights too.
"""

import json
import sys

from safetensors import safe_open

from bot import settings
from bot.training import worker
from checkpoints.store import STARTER
from engines import registry
from trainers.dataset import recipe_for
from trainers.evaluation import losses
from trainers.model import weights
from trainers.model.config import ModelConfig
from trainers.model.steps import Stepper


def measure(name, chosen, progress):
    recipe, starter = recipe_for(name, worker.cache(chosen)), chosen.store().load(name, STARTER)
    engine = registry.ENGINES[name].load(starter)
    network = recipe.network(ModelConfig(**starter.facts["design"]), engine.vocabulary)
    weights.restore(network, starter)
    if progress:
        with safe_open(progress, "numpy") as saved:
            for n, weight in enumerate(network.trainable_variables):
                weight.assign(saved.get_tensor(f"best{n}"))
    encode = recipe.encoder(engine.vocabulary, starter.tables)
    examples = [encode(item, None) for item in recipe.base().test]
    exact = Stepper(network).loss(list(recipe.batches(examples, 768)))
    served = sum(losses(engine, examples)) / sum(map(len, examples))
    figures = {"float32": exact, "int8": served, "percent": 100 * (served / exact - 1)}
    return {"model": name} | {label: round(value, 4) for label, value in figures.items()}


if __name__ == "__main__":
    runs = dict(argument.split("=") for argument in sys.argv[1:])
    for engine in registry.ENGINES:
        print(json.dumps(measure(engine, settings.load(), runs.get(engine))), flush=True)
