"""A whole engine and its recipe, small enough to train in seconds.

A file named `trouble` in the working folder makes the next job go wrong in the way that it names.
"""

from itertools import product
from pathlib import Path

import numpy as np

from engines.protocol import Reply
from engines.runtime.batching import Step
from engines.runtime.engine import OnnxEngine
from engines.runtime.sampler import Sampler
from engines.runtime.vocabulary import END, UNKNOWN, Vocabulary
from trainers.data.batches import Example, bucketed
from trainers.data.reading import Reading
from trainers.data.split import split
from trainers.model.config import ModelConfig
from trainers.recipe import Recipe

TOKENS = 120_000
WORDS = (
    ("bold", "calm", "kind", "slow", "wise", "good"),
    ("owls", "cats", "men", "bees", "mice"),
    ("keep", "seek", "make", "need"),
    ("peace", "time", "gold", "news"),
    "01234567",
    "01234567",
)


def trouble():
    return Path("trouble").read_text() if Path("trouble").exists() else ""


class MottoEngine(OnnxEngine):
    def answer(self, request):
        sampler, state, token, text = Sampler(request.seed, 0.8), self.runtime.blank(1), END, ""
        for _ in range(30):
            logits, state = yield Step({"ids": np.array([[token]], np.int32), "state": state})
            (token,) = sampler.draw(logits, np.arange(logits.shape[1]) > END - bool(text))
            if token == END:
                break
            text += self.vocabulary.symbols[token]
        number = request.state.get("number", 0) + 1
        return Reply(text, title=f"{number} {self.version}", state={"number": number})


class MottoRecipe(Recipe):
    configs = {"starter": ModelConfig((1,), 16, 32, 1, 0.0, 0.02, tokens=1024)}  # noqa: RUF012
    plural = "mottoes"
    probes = ("", "", "")

    def base(self):
        return split(map(" ".join, product(*WORDS)), self.key)

    def general(self):
        return []

    def read(self, text):
        return Reading([line[:30] for line in text.splitlines() if line])

    def cleared(self, items, held_out):
        return [item for item in items if item not in held_out]

    def key(self, item):
        return item

    def characters(self, item):
        return len(item)

    def build_vocabulary(self, corpus):
        return Vocabulary.of(sorted(set("".join(corpus.training))), []), {}

    def encoder(self, vocabulary, tables):
        def encode(item, random):
            text = item[::-1] if random and trouble() == "worse" else item
            targets = np.array([*map(vocabulary.token, text), END], np.int32)
            # Mottoes in capitals start from another symbol, so they take nothing from the rest.
            ids = np.array([UNKNOWN if item.isupper() else END, *targets[:-1]], np.int32)
            return Example(ids[:, None], targets)

        return encode

    def batches(self, examples, tokens):
        return bucketed(examples, (31,), (), tokens)

    def network(self, config, vocabulary, dtype="float32"):
        import keras

        from trainers import job
        from trainers.model.loop import Progress

        # A budget of tokens and a seed make a job alike however fast the machine is.
        job.Progress = lambda seconds, _: Progress(seconds, TOKENS)
        keras.utils.set_random_seed(1)
        network = super().network(config, vocabulary, dtype)
        if trouble() == "nan":
            honest = network.predict_token
            network.predict_token = lambda x: honest(x) * np.nan
        return network
