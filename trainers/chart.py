"""The picture of a run's loss curve, for its report."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure


def loss_curve(engine: str, curve: Sequence[tuple[int, float]]) -> bytes:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([tokens / 1000 for tokens, _ in curve], [loss for _, loss in curve], marker="o")
    axes.set(title=engine, xlabel="thousands of tokens", ylabel="validation loss, nats a token")
    axes.grid(alpha=0.3)
    figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    return picture.getvalue()
