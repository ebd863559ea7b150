"""The one training loop: a budget of time or tokens, validation, best weights and resumption."""

import json
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import Progress as Bar
from safetensors import safe_open
from safetensors.numpy import save
from tensorboard.summary import Writer

from engines.protocol import UserError
from trainers.data.batches import Batch
from trainers.model.network import Network
from trainers.model.steps import Stepper

SAVED = "progress.safetensors"
WARM_UP = 40  # steps
DECAY = 0.7  # the last part of the budget, over which the learning rate falls to zero
CHECK_SECONDS = 180  # at most, between validations; a kill loses no more than this


@dataclass
class Progress:
    budget: float  # in seconds
    token_budget: int = 0  # if set, it counts instead, so that a run is alike on any machine
    seconds: float = 0.0
    steps: int = 0
    tokens: int = 0
    curve: list[tuple[int, float]] = field(default_factory=list)  # tokens, validation loss

    @property
    def fraction(self) -> float:
        return min(
            1.0,
            self.tokens / self.token_budget if self.token_budget else self.seconds / self.budget,
        )

    @property
    def rate(self) -> float:
        """The share of the peak learning rate to use now."""
        return min(1.0, (self.steps + 1) / WARM_UP, (1 - self.fraction) / DECAY)


class Run:
    """Trains a network, keeping in `folder` all that it needs to go on after a kill."""

    def __init__(
        self,
        network: Network,
        budget: Progress,
        folder: Path,
        log: Path,
        watch: Callable[[Progress], None],
    ) -> None:
        self._stepper = Stepper(network)
        self._weights = network.trainable_variables
        self._best = [np.array(weight) for weight in self._weights]
        self._saved = folder / SAVED
        self._log = log
        self._watch = watch
        self.progress = budget
        folder.mkdir(parents=True, exist_ok=True)
        if self._saved.exists():
            self._resume()

    def fit(
        self,
        batches: Callable[[Progress], Iterator[Batch]],
        validation: list[list[Batch]],
        rate: float,
    ) -> None:
        """Use up the budget, and leave the network with the weights that validated best."""
        progress = self.progress
        stream = batches(progress)
        interval = min(CHECK_SECONDS, progress.budget / 4)
        log = Writer(str(self._log))
        with Bar(console=Console(stderr=True)) as bar:
            task = bar.add_task("training", total=1)
            try:
                while progress.fraction < 1:
                    until = progress.seconds + interval
                    while progress.seconds < until and progress.fraction < 1:
                        log.add_scalar("training/loss", self._step(stream, rate), progress.steps)
                        bar.update(task, completed=progress.fraction)
                    perplexity = math.exp(self._check(validation))
                    log.add_scalar("validation/perplexity", perplexity, progress.steps)
                    bar.console.print(
                        f"{progress.seconds / 60:.1f} min, {progress.tokens:,} tokens: "
                        f"validation perplexity {perplexity:.3f}",
                        highlight=False,
                    )
            finally:
                log.close()
        for weight, best in zip(self._weights, self._best, strict=True):
            weight.assign(best)

    def _step(self, stream: Iterator[Batch], rate: float) -> float:
        progress, started = self.progress, time.monotonic()
        batch = next(stream)
        loss = self._stepper.train(batch, rate * progress.rate)
        progress.steps += 1
        progress.tokens += int(np.count_nonzero(batch["targets"]))
        if progress.steps > 1:  # the first one compiles, which could use up a short budget
            progress.seconds += time.monotonic() - started
        self._watch(progress)
        return self._finite(loss)

    def _finite(self, loss: float) -> float:
        if not math.isfinite(loss):
            self._saved.unlink(missing_ok=True)
            raise UserError(
                f"The loss became {loss} at step {self.progress.steps}. Nothing changed."
            )
        return loss

    def _check(self, validation: list[list[Batch]]) -> float:
        # Each kind of validation text counts alike, however little there is of it.
        loss = self._finite(float(np.mean([self._stepper.loss(kind) for kind in validation])))
        if all(loss < earlier for _, earlier in self.progress.curve):
            self._best = [np.array(weight) for weight in self._weights]
        self.progress.curve.append((self.progress.tokens, loss))
        arrays = {f"best{n}": best for n, best in enumerate(self._best)}
        for n, variable in enumerate([*self._weights, *self._stepper.optimiser.variables]):
            arrays[f"last{n}"] = np.array(variable)
        partial = self._saved.with_suffix(".partial")
        partial.write_bytes(save(arrays, {"progress": json.dumps(asdict(self.progress))}))
        partial.replace(self._saved)
        return loss

    def _resume(self) -> None:
        with safe_open(self._saved, "numpy") as saved:
            budget = {"budget": self.progress.budget, "token_budget": self.progress.token_budget}
            self.progress = Progress(**json.loads(saved.metadata()["progress"]) | budget)
            self._best = [saved.get_tensor(f"best{n}") for n in range(len(self._best))]
            for n, variable in enumerate([*self._weights, *self._stepper.optimiser.variables]):
                variable.assign(saved.get_tensor(f"last{n}"))
