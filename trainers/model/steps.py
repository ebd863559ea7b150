"""One step of training or validation, on whichever back end Keras has."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from trainers.data.batches import Batch
from trainers.model.network import Network
from trainers.model.tensors import Tensor, fused

CLIP = 5.0


def _gpu() -> dict[str, Any]:
    """Describe the GPU that TensorFlow will train on, if it has one."""
    if keras.backend.backend() != "tensorflow":
        return {}
    import tensorflow as tf

    found = tf.config.list_physical_devices("GPU")
    return (
        {"device_name": "GPU"} | tf.config.experimental.get_device_details(found[0])
        if found
        else {}
    )


def device() -> str:
    return str(_gpu().get("device_name", "CPU"))


def fastest_dtype() -> str:
    """Use bfloat16 where the hardware multiplies it natively; elsewhere it is slower."""
    cpu = Path("/proc/cpuinfo")
    if gpu := _gpu():
        native = gpu.get("compute_capability", (0, 0)) >= (8, 0)
    else:
        native = cpu.exists() and "avx512_bf16" in cpu.read_text()
    return "mixed_bfloat16" if native else "float32"


class Muon(keras.optimizers.Muon):  # type: ignore[misc]
    """Orthogonalises in the network's compute type, which halves the cost of an update."""

    compute = "float32"

    def zeropower_via_newtonschulz5(self, x: Tensor, steps: int) -> Tensor:
        tall = x.shape[0] > x.shape[1]
        x = ops.cast(x * ops.rsqrt(ops.sum(x * x) + 1e-14), self.compute)
        x = ops.transpose(x) if tall else x
        lead = self.muon_a * ops.eye(x.shape[0], dtype=self.compute)
        for _ in range(steps):
            gram = ops.matmul(x, ops.transpose(x))
            x = ops.matmul(lead + self.muon_b * gram + self.muon_c * ops.matmul(gram, gram), x)
        return ops.cast(ops.transpose(x) if tall else x, "float32")


@fused
def _losses(logits: Tensor, targets: Tensor) -> Tensor:
    chosen = ops.take_along_axis(logits, targets[..., None], axis=-1)[..., 0]
    return (ops.logsumexp(logits, axis=-1) - chosen) * ops.cast(targets > 0, "float32")


class _Window(keras.Model):  # type: ignore[misc]
    """The network on batches of one shape, with the state that it carries between them."""

    def __init__(self, network: Network, rows: int) -> None:
        super().__init__(name="window", autocast=False)
        self.network = network
        self.state = self.add_weight((rows, network.state_size), "zeros", trainable=False)
        self.built = True

    def call(self, batch: Batch, training: bool = False) -> Tensor:
        state = self.state * ops.cast(batch["carried"][:, None], "float32")
        logits, state = self.network.run(batch, state, training)
        self.state.assign(ops.stop_gradient(state))
        return _losses(logits, batch["targets"])

    def compute_loss(self, x: Batch, y: None, y_pred: Tensor, sample_weight: None) -> Tensor:
        return ops.sum(y_pred) / ops.sum(ops.cast(x["targets"] > 0, "float32"))


class Stepper:
    """Holds the optimiser, and a compiled step for each shape of batch."""

    def __init__(self, network: Network) -> None:
        config = network.config
        self.network = network
        self._windows: dict[object, _Window] = {}
        common = {"weight_decay": config.weight_decay, "global_clipnorm": CLIP}
        if config.muon:
            self.optimiser = Muon(adam_beta_2=0.99, adam_weight_decay=config.weight_decay, **common)
            self.optimiser.compute = network.compute_dtype
        else:
            self.optimiser = keras.optimizers.Adam(beta_2=0.99, **common)
        self.optimiser.exclude_from_weight_decay(var_names=["bias", "prior", "gain"])
        self.optimiser.build(network.trainable_variables)

    def _window(self, batch: Batch, training: bool) -> _Window:
        kind = (training, *(array.shape for array in batch.values()))
        if kind not in self._windows:
            self._windows[kind] = window = _Window(self.network, len(batch["carried"]))
            jit = keras.backend.backend() == "jax"
            window.compile(self.optimiser, jit_compile=jit, auto_scale_loss=False)
        self._windows[kind].reset_metrics()
        return self._windows[kind]

    def train(self, batch: Batch, learning_rate: float) -> float:
        self.optimiser.learning_rate.assign(learning_rate)
        return float(self._window(batch, True).train_on_batch(batch))

    def loss(self, batches: list[Batch]) -> float:
        """Return the mean loss of a token, in nats."""
        losses = [self._window(batch, False).test_on_batch(batch) for batch in batches]
        return float(np.average(losses, weights=[np.count_nonzero(b["targets"]) for b in batches]))
