"""Real tiny training runs of each engine."""

from dataclasses import replace
from itertools import islice, product
from random import Random

import keras
import numpy as np
import pytest
from keras import ops

from checkpoints.format import pack, unpack
from engines import registry
from engines.protocol import Request
from engines.runtime.sampler import log_softmax
from trainers import job
from trainers.chat.sources import smalltalk
from trainers.data.manifest import CorpusCache
from trainers.data.split import Split
from trainers.dataset import build_vocabulary, recipe_for
from trainers.evaluation import losses
from trainers.model import weights
from trainers.model.lstm import LSTM
from trainers.poem.corpus import Poem
from trainers.recipe import Corpus
from trainers.story.corpus import Tale

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def items(engine):
    random = Random(1)
    if engine == "story":
        lines = [
            f"The {who} {did} the {what}."
            for who, did, what in product(
                ("king", "fox", "girl"), ("saw", "took"), ("ring", "bread")
            )
        ]
        return [Tale(str(n), " ".join(random.choices(lines, k=20)), "grimm") for n in range(30)]
    if engine == "poem":
        lines = ["白日依山盡", "黃河入海流", "欲窮千里目", "更上一層樓"]
        return [Poem(tuple(random.sample(lines, 4)), "登樓", "tang") for _ in range(60)]
    short = (
        item for item in smalltalk() if len(item.message) < 8 and max(map(len, item.replies)) < 22
    )
    return [
        replace(item, context=(), replies=("好的。",) if n % 2 else ("真的吗？",))
        for n, item in enumerate(islice(short, 60))
    ]


def prepared(engine, folder):
    recipe, found = recipe_for(engine, CorpusCache(folder, mirror=folder)), items(engine)
    config = replace(recipe.configs["starter"], units=32, tokens=768, learning_rate=0.01)
    return (
        recipe,
        Corpus(Split(found[4:], found[:4])),
        config if engine == "chat" else replace(config, width=32, layers=2 - (engine == "story")),
    )


class Enough(Exception):
    pass


def steps(count, then_fail=False):
    """Make a run last a number of steps, however slow the machine."""

    def watch(progress):
        if then_fail and progress.steps > count * 0.6:
            raise Enough
        progress.seconds = progress.budget * progress.steps / count

    return watch


@pytest.mark.parametrize("engine", ["story", "poem", "chat"])
def test_the_served_model_agrees_with_the_keras_one(engine, tmp_path):
    recipe, corpus, config = prepared(engine, tmp_path)
    trained = job.train(job.Job(engine, 10, tmp_path), recipe, corpus, config, watch=steps(80))
    checkpoint = unpack(pack(trained).__getitem__)
    served = registry.ENGINES[engine].load(checkpoint)
    network = recipe.network(config, served.vocabulary)
    weights.restore(network, checkpoint)
    examples = [
        recipe.encoder(served.vocabulary, checkpoint.tables)(item, None)
        for item in corpus.base.validation
    ]
    expected = []
    for example in examples:
        feed = {
            name: array[:, None]
            for name in ("ids", "source")
            if (array := getattr(example, name)) is not None
        }
        logits = np.array(network.run(feed, ops.zeros((1, network.state_size)))[0])[:, 0]
        expected.append(-log_softmax(logits)[np.arange(len(example)), example.targets].sum())
    found, tokens = losses(served, examples), sum(map(len, examples))
    assert found == pytest.approx(expected, rel=0.03, abs=0.15)
    best = min(loss for _, loss in checkpoint.facts["curve"])
    assert sum(found) / tokens == pytest.approx(
        best, rel=0.03, abs=0.02
    )  # against unrounded weights
    assert best < np.log(served.vocabulary.outputs) / 2
    assert list((tmp_path / "tensorboard").rglob("events.*"))
    if engine == "chat":
        assert served.submit(Request("chat", "你好")).result().text


def test_a_killed_run_goes_on_from_its_last_validation(tmp_path):
    recipe, corpus, config = prepared("poem", tmp_path)
    order, config, seen = job.Job("poem", 10, tmp_path), config.textbook(layers=1), []
    with pytest.raises(Enough):
        job.train(order, recipe, corpus, config, watch=steps(20, then_fail=True))
    done = job.train(
        order, recipe, corpus, config, watch=lambda p: (seen.append(p.steps), steps(20)(p))
    )
    assert seen == list(range(11, 21)) and len(done.facts["curve"]) == 4

    corpus.own = Split([Poem(("貓貓貓貓貓",) * 4, "", "tang")])
    vocabulary, _ = build_vocabulary(recipe, corpus, done)
    grown = recipe.network(config, vocabulary)
    weights.restore(grown, done)
    old = done.tables["vocabulary"]["symbols"]
    assert vocabulary.token("貓") < vocabulary.outputs and "貓" not in old
    kept = np.array(grown.embedding)[[vocabulary.ids[symbol] for symbol in old]]
    assert np.allclose(kept, done.weights["embedding"] * done.weights["embedding_scale"])


def test_the_written_out_gradient_is_the_true_one():
    import tensorflow as tf

    keras.utils.set_random_seed(1)
    layer, x, state = (
        LSTM(3, 4, "lstm", "float32"),
        tf.random.normal((5, 2, 3)),
        tf.random.normal((2, 8)),
    )
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        windowed, carried, stepped = ops.sum(layer.run(x, state)[0] ** 2), state, 0
        for now in tf.unstack(x):
            y, carried = layer.run(now, carried)
            stepped += ops.sum(y**2)
    sources = [x, *layer.trainable_variables]
    for ours, automatic in zip(
        tape.gradient(windowed, sources), tape.gradient(stepped, sources), strict=True
    ):
        assert np.allclose(ours, automatic, atol=1e-5)
