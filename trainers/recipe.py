"""What an engine must say about itself to be trained and evaluated. Imports no Keras."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from random import Random
from typing import TYPE_CHECKING, Any, Generic

from engines.protocol import Reply
from engines.vocabulary import Vocabulary
from trainers.batches import Batch, Example
from trainers.manifest import Library
from trainers.reading import Reading
from trainers.split import Item, Split

if TYPE_CHECKING:
    from engines.engine import Engine
    from trainers.network import Network

Tables = Mapping[str, Any]  # what an engine needs besides weights: JSON values and arrays


@dataclass(frozen=True)
class Design:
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

    def textbook(self, layers: int) -> "Design":
        """Return the baseline of the tutorials: small, on the base corpus alone, with Adam."""
        plain = {"muon": False, "hints": False, "general": False}
        return replace(self, units=128, layers=layers, tokens=2048, **plain)  # type: ignore[arg-type]


@dataclass
class Corpus(Generic[Item]):
    """`base` is the text to sound like, `general` is for pre-training, `own` is the operator's."""

    base: Split[Item]
    general: list[Item] = field(default_factory=list)
    own: Split[Item] = field(default_factory=Split)

    @property
    def training(self) -> list[Item]:
        return self.base.training + self.general + self.own.training


class Recipe(ABC, Generic[Item]):
    designs: Mapping[str, Design]  # "starter", and any baselines
    plural: str  # what its items are called
    probes: tuple[str, ...]  # requests that a candidate must answer soundly
    pretraining = 0.85  # the part of a run from scratch in which all text counts alike
    base_share = 0.6  # of the text, once pre-training is over

    def __init__(self, library: Library) -> None:
        self.library = self.pretraining_library = library

    @abstractmethod
    def base(self) -> Split[Item]:
        """Read the corpus that the engine is finished and evaluated on."""

    @abstractmethod
    def general(self) -> list[Item]:
        """Read the pre-training corpora, or raise `Missing`."""

    @abstractmethod
    def read(self, text: str) -> Reading[Item]:
        """Read an operator's file."""

    @abstractmethod
    def cleared(self, items: list[Item], held_out: list[Item]) -> list[Item]:
        """Remove what must not be learned: held-out text, its variants, and abuse."""

    @abstractmethod
    def key(self, item: Item) -> str:
        """Return the text whose hash places the item in a split."""

    @abstractmethod
    def characters(self, item: Item) -> int:
        """Count the characters that the model predicts."""

    @abstractmethod
    def survey(self, corpus: Corpus[Item]) -> tuple[Vocabulary, Tables]:
        """Build the vocabulary and the engine's tables from training text.

        A table is a dict, or a set of strings, which is stored as fingerprints.
        """

    @abstractmethod
    def encoder(
        self, vocabulary: Vocabulary, tables: Tables
    ) -> Callable[[Item, Random | None], Example]:
        """Return a function that encodes an item.

        With a generator it may vary the item and add hints taken from what is still to come.
        Without one, for evaluation, each step may depend on earlier text alone.
        """

    @abstractmethod
    def batches(self, examples: Iterable[Example], tokens: int) -> Iterator[Batch]: ...

    def network(self, design: Design, vocabulary: Vocabulary, dtype: str = "float32") -> "Network":
        from trainers.network import Network

        return Network(design, vocabulary, dtype)

    def initialise(self, network: "Network", corpus: Corpus[Item], tables: Tables) -> None:
        """Set starting weights that beat random ones, if the engine has any."""

    def index(self, corpus: Corpus[Item]) -> Tables:
        """Build the tables that cannot be grown, but are made afresh from all the text."""
        return {}

    def is_sound(self, reply: Reply) -> bool:
        """Tell whether the answer to a probe keeps the engine's promises."""
        return True

    def figures(self, engine: "Engine", items: list[Item]) -> dict[str, Any]:
        """Measure what else `evaluate` should report."""
        return {}
