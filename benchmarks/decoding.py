"""Tokens a second from the shipped weights, sampling included: our runtime against other ways.

Every contender runs the same network on one thread, and draws with the same sampler. Each is first
checked against the others' logits.
"""

import json
import time
import warnings
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from checkpoints.store import STARTER, Store
from engines.runtime.batching import Runtime, Step
from engines.runtime.sampler import Sampler, log_softmax
from engines.runtime.vocabulary import Vocabulary
from trainers.model.config import ModelConfig

SECONDS = 0.25
ROUNDS = 9  # the contenders take turns, so that a noisy machine slows them alike


def floats(checkpoint):
    stored = checkpoint.weights
    return {
        name: value * stored.get(f"{name}_scale", np.float32(1))
        for name, value in stored.items()
        if "scale" not in name
    }


def by_hand(checkpoint, xp, array, linear, sigmoid):
    """Write the step out for an array library, with each LSTM's two products made one."""
    weights, config = floats(checkpoint), checkpoint.facts["design"]
    weights["embedding"][0] = 0
    groups, units = config["groups"], config["units"]
    pool = np.repeat(np.diag(np.array(groups) ** -0.5), groups, axis=1).astype(np.float32)
    table, pool, gain, prior = map(
        array, (weights["embedding"], pool, weights["gain"], weights["prior"])
    )
    mix, output = linear(weights["mix"]), linear(weights["embedding"][: len(weights["prior"])].T)
    layers = [
        (
            linear(np.concatenate([weights[f"lstm{n}_feed"], weights[f"lstm{n}_loop"]])),
            array(weights[f"lstm{n}_bias"] + np.repeat(np.float32([0, 1, 0, 0]), units)),
            linear(4 * weights[f"lstm{n}_out"]),
        )
        for n in range(config["layers"])
    ]

    def normalise(x):
        return x / xp.sqrt((x * x).mean(-1)[:, None] + 1e-5)

    def step(ids, state):
        if state is None:
            state = [(array(np.zeros((len(ids), units), np.float32)),) * 2] * len(layers)
        x, following = normalise(mix((pool @ table[array(ids)]).reshape(len(ids), -1))), []
        for (product, bias, out), (hidden, cell) in zip(layers, state, strict=True):
            scores = product(xp.concatenate([normalise(x), hidden], 1)) + bias
            gates = sigmoid(scores[:, : 3 * units])
            cell = gates[:, units : 2 * units] * cell + gates[:, :units] * xp.tanh(
                scores[:, 3 * units :]
            )
            hidden = gates[:, 2 * units :] * xp.tanh(cell)
            x = x + out(hidden)
            following.append((hidden, cell))
        return np.asarray(output(normalise(x) * gain) + prior), following

    return step


def with_numpy(checkpoint):
    def linear(weight):
        weight = np.ascontiguousarray(weight)
        return lambda x: x @ weight

    return by_hand(checkpoint, np, np.asarray, linear, lambda x: 0.5 + 0.5 * np.tanh(0.5 * x))


def with_torch(checkpoint, int8):
    import torch

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)

    def linear(weight):
        layer = torch.nn.Sequential(torch.nn.Linear(*weight.shape, bias=False))
        layer[0].weight.copy_(torch.from_numpy(weight.T))
        return (torch.ao.quantization.quantize_dynamic(layer) if int8 else layer)[0].forward

    return by_hand(checkpoint, torch, torch.from_numpy, linear, torch.sigmoid)


def with_tensorflow(checkpoint):
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    from trainers.model.network import Network
    from trainers.model.weights import restore

    network = Network(
        ModelConfig(**checkpoint.facts["design"]), Vocabulary(**checkpoint.tables["vocabulary"])
    )
    restore(network, checkpoint)
    specs = [
        tf.TensorSpec((None, sum(network.groups)), "int32"),
        tf.TensorSpec((None, network.state_size)),
    ]
    compiled = tf.function(
        lambda ids, state: network.run({"ids": ids}, state), specs, jit_compile=True
    )
    plain = tf.function(lambda ids, state: network.run({"ids": ids}, state), specs)
    frozen = convert_variables_to_constants_v2(plain.get_concrete_function())
    one_thread = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=1, inter_op_parallelism_threads=1
    )
    session = tf.compat.v1.Session(graph=frozen.graph, config=one_thread)

    run = session.make_callable(frozen.outputs, [tensor.name for tensor in frozen.inputs])

    def started(ids, state):
        return np.zeros((len(ids), network.state_size), np.float32) if state is None else state

    def by_session(ids, state):
        return run(ids, started(ids, state))

    def by_xla(ids, state):
        logits, state = compiled(ids, started(ids, state))
        return logits.numpy(), state

    return {"TensorFlow session.run": by_session, "TensorFlow XLA": by_xla}


def stream(ids, state, deadline):
    sampler, count, ids = Sampler(0, 0.8, 24, 0.97), 0, ids.copy()
    while time.perf_counter() < deadline:
        logits, state = yield Step({"ids": ids, "state": state})
        ids[:, 0] = sampler.draw(logits)
        count += len(ids)
    return count


def rate_of_peer(step, ids):
    decoding, outputs = stream(ids, None, time.perf_counter() + SECONDS), None
    try:
        while True:
            outputs = step(**decoding.send(outputs).feed)
    except StopIteration as finished:
        return finished.value / SECONDS


def rate_of_ours(runtime, requests, ids):
    deadline, parts = time.perf_counter() + SECONDS, np.split(ids, min(requests, len(ids)))
    futures = [runtime.submit(stream(part, runtime.blank(len(part)), deadline)) for part in parts]
    return sum(future.result() for future in futures) / SECONDS


def first_logits(runtime, ids):
    return (yield Step({"ids": ids, "state": runtime.blank(len(ids))}))[0]


def measure(name):
    checkpoint = Store("memory://none").load(name, STARTER)
    runtime = Runtime(checkpoint)
    peers = with_tensorflow(checkpoint) | {
        "NumPy float32": with_numpy(checkpoint),
        "PyTorch float32": with_torch(checkpoint, int8=False),
        "PyTorch int8": with_torch(checkpoint, int8=True),
    }
    for streams in (1, 64):
        shape = (streams, sum(checkpoint.facts["design"]["groups"]))
        ids = np.random.default_rng(0).integers(3, 1000, shape, np.int32)
        ours = log_softmax(runtime.submit(first_logits(runtime, ids)).result())
        for peer, step in peers.items():
            divergence = (np.exp(ours) * (ours - log_softmax(step(ids, None)[0]))).sum(1).mean()
            assert divergence < 0.1, f"{peer} does not compute the same network"
        ways = {peer: partial(rate_of_peer, step) for peer, step in peers.items()}
        ways["Nightquill"] = partial(rate_of_ours, runtime, 1)
        if streams > 1:
            ways["Nightquill, as 8 requests"] = partial(rate_of_ours, runtime, 8)
        rates = np.median([[way(ids) for way in ways.values()] for _ in range(ROUNDS)], axis=0)
        figures = dict(zip(ways, map(round, rates), strict=True))
        print(json.dumps({"model": name, "streams": streams} | figures), flush=True)


if __name__ == "__main__":
    import tensorflow as tf

    warnings.filterwarnings("ignore", "(?s).*deprecated")  # PyTorch's int8 is moving to torchao
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    with threadpool_limits(1):
        for engine in ("story", "poem"):
            measure(engine)
