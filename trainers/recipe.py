"""What an engine must say about itself to be trained and evaluated. Imports no Keras."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any, Generic, Protocol, cast

from checkpoints.format import Checkpoint
from engines import registry
from engines.protocol import Reply
from engines.runtime.vocabulary import Vocabulary
from trainers.data.batches import Batch, Example
from trainers.data.manifest import CorpusCache
from trainers.data.reading import Reading
from trainers.data.records import Records
from trainers.data.split import Item, Split
from trainers.data.tables import Table
from trainers.model.config import ModelConfig

if TYPE_CHECKING:
    from engines.runtime.engine import OnnxEngine
    from trainers.model.network import Network

Tables = Mapping[str, Any]  # what an engine needs besides weights: JSON values and arrays


@dataclass
class Corpus(Generic[Item]):
    """`base` is the text to sound like, `general` is for pre-training, `own` is the operator's."""

    base: Split[Item]
    general: list[Item] = field(default_factory=list)
    own: Split[Item] = field(default_factory=Split)

    @property
    def training(self) -> list[Item]:
        return self.base.training + self.general + self.own.training


@dataclass(frozen=True)
class ServedCheck:
    scores: Mapping[str, float] = field(default_factory=dict)  # shares, where more is better
    fault: str = ""  # why the model must not go live, whatever its scores


class StructuredReader(Protocol[Item]):
    """Reads items that have fields, from the files that name them."""

    def read_table(self, table: Table) -> Reading[Item]: ...

    def read_records(self, records: Records) -> Reading[Item]: ...

    def show(self, item: Item) -> str: ...


class Recipe(ABC, Generic[Item]):
    configs: Mapping[str, ModelConfig]  # "starter", and any baselines
    plural: str  # what its items are called
    probes: tuple[str, ...]  # requests that a candidate must answer soundly
    pretraining = 0.85  # the part of a run from scratch in which all text counts alike
    base_share = 0.6  # of the text, once pre-training is over
    reader: StructuredReader[Item] | None = None  # without one, an operator's file must be prose

    def __init__(self, cache: CorpusCache) -> None:
        self.cache = self.pretraining_cache = cache

    @abstractmethod
    def base(self) -> Split[Item]:
        """Read the corpus that the engine is finished and evaluated on."""

    @abstractmethod
    def general(self) -> list[Item]:
        """Read the pre-training corpora, or raise `Missing`."""

    @abstractmethod
    def read(self, text: str) -> Reading[Item]:
        """Read an operator's plain text, or the text of a document."""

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
    def build_vocabulary(self, corpus: Corpus[Item]) -> tuple[Vocabulary, Tables]:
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

    def show(self, item: Item) -> str:
        """Write an item, or its beginning, so that an operator can see how it was read."""
        return self.reader.show(item) if self.reader else self.key(item)

    def serve(self, checkpoint: Checkpoint) -> "OnnxEngine":
        """Load a checkpoint as the bot would."""
        return cast("OnnxEngine", registry.spec(checkpoint.engine).load(checkpoint))

    def network(
        self, config: ModelConfig, vocabulary: Vocabulary, dtype: str = "float32"
    ) -> "Network":
        from trainers.model.network import Network

        return Network(config, vocabulary, dtype)

    def initialise(self, network: "Network", corpus: Corpus[Item], tables: Tables) -> None:
        """Set starting weights that beat random ones, if the engine has any."""

    def index(self, corpus: Corpus[Item]) -> Tables:
        """Build the tables that cannot be grown, but are made afresh from all the text."""
        return {}

    def is_sound(self, reply: Reply) -> bool:
        """Tell whether the answer to a probe keeps the engine's promises."""
        return True

    def check_served(self, engine: "OnnxEngine", corpus: Corpus[Item]) -> ServedCheck:
        """Judge what users would be sent, which the network's loss alone does not show."""
        return ServedCheck()

    def figures(self, engine: "OnnxEngine", items: list[Item]) -> dict[str, Any]:
        """Measure what else `evaluate` should report."""
        return {}
