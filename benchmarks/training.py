"""Training tokens a second on the story network: our step against stock Keras and PyTorch.

All three use Adam with clipping, the same batches and every core. Each has a process of its own,
since beside the others stock Keras runs at half its speed.
"""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from checkpoints.store import STARTER, Store
from engines.runtime.vocabulary import Vocabulary
from trainers.model.config import ModelConfig
from trainers.story.recipe import WINDOW

STEPS = 6
ROUNDS = 4  # the first compiles, and the best counts


def ours(config, vocabulary, batch, dtype):
    from trainers.model.network import Network
    from trainers.model.steps import Stepper

    stepper = Stepper(Network(replace(config, muon=False), vocabulary, dtype))
    return lambda: [stepper.train(batch, 1e-3) for _ in range(STEPS)]


def stock_keras(config, vocabulary, batch, dtype):
    import keras
    from keras import layers, ops

    keras.config.set_dtype_policy(dtype)
    ids = keras.Input(batch["ids"].shape[::2], dtype="int32")
    parts = ops.split(
        layers.Embedding(len(vocabulary.symbols), config.width)(ids),
        np.cumsum(config.groups[:-1]).tolist(),
        2,
    )
    x = layers.Dense(config.width)(ops.concatenate([ops.sum(part, 2) for part in parts], -1))
    for _ in range(config.layers):
        y = layers.LSTM(config.units, return_sequences=True)(layers.RMSNormalization()(x))
        x = x + layers.Dropout(config.dropout)(layers.Dense(config.width)(y))
    model = keras.Model(ids, layers.Dense(vocabulary.outputs)(layers.RMSNormalization()(x)))
    model.compile(
        keras.optimizers.Adam(global_clipnorm=5),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )
    data = [np.concatenate([batch[name].swapaxes(0, 1)] * STEPS) for name in ("ids", "targets")]
    return lambda: model.fit(*data, batch_size=len(batch["carried"]), verbose=0)


def pytorch(config, vocabulary, batch, dtype):
    import torch
    from torch import nn

    width, ids, targets = (
        config.width,
        torch.from_numpy(batch["ids"]),
        torch.from_numpy(batch["targets"]).long(),
    )
    table, mix = (
        nn.Embedding(len(vocabulary.symbols), width),
        nn.Linear(len(config.groups) * width, width),
    )
    stack = [
        (nn.LSTM(width, config.units), nn.Linear(config.units, width)) for _ in range(config.layers)
    ]
    weights = list(
        nn.ModuleList([table, mix, *(part for pair in stack for part in pair)]).parameters()
    )
    optimiser = torch.optim.Adam(weights, fused=True)

    def step():
        with torch.autocast("cpu", enabled=dtype != "float32"):
            x = mix(
                torch.cat([part.sum(2) for part in table(ids).split(list(config.groups), 2)], -1)
            )
            for lstm, out in stack:
                x = x + nn.functional.dropout(
                    out(lstm(torch.rms_norm(x, [width]))[0]), config.dropout
                )
            logits = torch.rms_norm(x, [width]) @ table.weight[: vocabulary.outputs].T
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits.float().flatten(0, 1), targets.flatten()).backward()
        nn.utils.clip_grad_norm_(weights, 5)
        optimiser.step()

    return lambda: [step() for _ in range(STEPS)]


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rate(way, dtype):
    starter = Store("memory://none").load("story", STARTER)
    config, vocabulary = (
        ModelConfig(**starter.facts["design"]),
        Vocabulary(**starter.tables["vocabulary"]),
    )
    shape = (WINDOW, config.tokens // WINDOW, sum(config.groups))
    ids = np.random.default_rng(0).integers(3, vocabulary.outputs, shape, np.int32)
    batch = {"ids": ids, "targets": ids[..., 0], "carried": np.ones(shape[1], np.int32)}
    work = way(config, vocabulary, batch, dtype)
    return round(STEPS * batch["targets"].size / min(seconds(work) for _ in range(ROUNDS)))


if __name__ == "__main__":
    from trainers.model.steps import fastest_dtype

    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for dtype in dict.fromkeys(("float32", fastest_dtype())):
            ways = (ours, stock_keras, pytorch)
            rates = {way.__name__: pool.submit(rate, way, dtype).result() for way in ways}
            print(json.dumps({"training": dtype} | rates), flush=True)
