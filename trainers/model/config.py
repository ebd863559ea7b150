"""The configuration of a network. Imports no Keras."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class ModelConfig:
    """A network's size, and how it is trained from scratch."""

    groups: tuple[int, ...]
    width: int = 256
    units: int = 512
    layers: int = 2
    dropout: float = 0.1
    learning_rate: float = 4e-3
    weight_decay: float = 0.05
    muon: bool = True  # Muon for the hidden matrices; otherwise Adam for every weight
    tokens: int = 6144  # in a batch
    hints: bool = True  # without them the network sees the last token alone
    general: bool = True  # whether to pre-train

    def textbook(self, layers: int) -> "ModelConfig":
        """Return the baseline of the tutorials: small, on the base corpus alone, with Adam."""
        plain = {"muon": False, "hints": False, "general": False}
        return replace(self, units=128, layers=layers, tokens=2048, **plain)  # type: ignore[arg-type]
