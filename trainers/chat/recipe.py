"""How the chat model is trained: from word2vec vectors, in its own voice and in other people's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from random import Random
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from engines.chat import tokenizer
from engines.chat.reply_filter import is_unfit
from engines.chat.tokenizer import Tokenizer, jieba
from engines.protocol import Reply
from engines.runtime.engine import OnnxEngine
from engines.runtime.vocabulary import Vocabulary
from engines.script import gist, has_han
from trainers.chat import dialogues, figures, sources, user_corpus
from trainers.chat.examples import ExchangeEncoder
from trainers.chat.sources import Exchange
from trainers.data.batches import Batch, Example, bucketed
from trainers.data.manifest import Missing
from trainers.data.reading import Reading
from trainers.data.split import Split, split
from trainers.model.config import ModelConfig
from trainers.recipe import Corpus, Recipe, ServedCheck, Tables

if TYPE_CHECKING:
    from trainers.model.network import Network

REPEATS = 8  # the dialogues are a tenth of the bot's own text, but all that the model writes
RARE = 4  # a word seen fewer times than this is read as its pieces
MOST_OWN = 20_000  # pairs of an operator's that are served
WRITTEN = 2500  # words of other people's replies that can be written, besides the bot's own
# On the word list, but ordinary in conversation.
_HARMLESS = frozenset(("成人 激情 奶 乳 性 逼 日 干 卵").split())
_CONFIG = ModelConfig(tokenizer.GROUPS, width=200, layers=1, dropout=0.2, learning_rate=5e-3)


class ChatRecipe(Recipe[Exchange]):
    configs = MappingProxyType({"starter": _CONFIG, "textbook": _CONFIG.textbook(layers=1)})
    plural = "pairs"
    reader = user_corpus
    probes = ("你叫什么名字", "今天下雨了", "How are you?", "My cat is ill", "我想吃火锅")
    pretraining = 0.0
    base_share = 0.8

    def base(self) -> Split[Exchange]:
        own = split([*sources.chitchat(self.cache), *sources.smalltalk()], self.key)
        written, other = split(sources.listening(), self.key), self._small_talk
        return Split(
            own.training + written.training * REPEATS,
            own.validation + written.validation + other.validation,
            own.test + other.test,
        )

    def general(self) -> list[Exchange]:
        try:
            other = split(sources.dialogues(self.pretraining_cache, sources.OTHER_TALK), self.key)
        except Missing:
            other = Split()
        return self._small_talk.training + other.training

    @cached_property
    def _small_talk(self) -> Split[Exchange]:
        return split(sources.dialogues(self.cache, sources.SMALL_TALK), self.key)

    @cached_property
    def _profanity(self) -> frozenset[str]:
        return frozenset("\n".join(self.cache.read("bad-words").values()).split("\n")) - _HARMLESS

    def read(self, text: str) -> Reading[Exchange]:
        return user_corpus.read(text)

    def cleared(self, items: list[Exchange], held_out: list[Exchange]) -> list[Exchange]:
        asked = {
            gist(item.message) for item in held_out if item.voice == "own" and not item.context
        }
        said = {(gist(item.message), gist(item.replies[0])) for item in held_out}
        return [
            item
            for item in items
            if (message := gist(item.message)) not in asked
            and (message, gist(item.replies[0])) not in said
            and all(self._is_fit(reply) for reply in item.replies)
        ]

    def _is_fit(self, reply: str) -> bool:
        return not is_unfit(reply) and self._profanity.isdisjoint(_segmented(reply))

    def key(self, item: Exchange) -> str:
        return item.key

    def characters(self, item: Exchange) -> int:
        return len(item.replies[0])

    def build_vocabulary(self, corpus: Corpus[Exchange]) -> tuple[Vocabulary, Tables]:
        heard: Counter[str] = Counter()
        said: dict[str, Counter[str]] = defaultdict(Counter)
        for item in corpus.training:
            # The bot's own corpus is small, so each of its words counts for more.
            heard.update(_segmented(item.message) * (2 if item.voice == "own" else 1))
            for reply in (item.turn.reply,) if item.turn else item.replies:
                said["other" if item.voice == "other" else "own"].update(_segmented(reply))
        written = [*said["own"], *(word for word, _ in said["other"].most_common(WRITTEN))]
        counts = heard + said["own"] + said["other"]
        known = {word for word, count in heard.items() if count >= RARE}.union(written)
        parts: Counter[str] = Counter()
        for word, count in counts.items():
            parts.update(dict.fromkeys(tokenizer.pieces(word), count))
        turns = [item.turn for item in corpus.training if item.turn]
        # An act goes with the mood that it answers most often.
        pairs = Counter((turn.act, turn.mood) for turn in turns if turn.act).most_common()
        steering = sorted({hint for (a, m), _ in pairs for hint in (f"<act {a}>", f"<mood {m}>")})
        hints = [
            *steering,
            *sorted(known),
            *(part for part, count in parts.items() if count >= 2 * RARE),
        ]
        return Vocabulary.of(written, [*tokenizer.ROLES, *tokenizer.VOICES, *hints]), {
            "dictionary": {word: counts[word] for word in sorted(known) if has_han(word)},
            "acts": dict(pair for pair, _ in reversed(pairs)),
        }

    def index(self, corpus: Corpus[Exchange]) -> Tables:
        from trainers.chat import bank

        faq = {i.message: i.replies[0] for i in corpus.own.training + corpus.own.validation}
        listed = [item for item in corpus.base.training if item.voice == "own"]
        return bank.build(listed) | {
            "faq": list(faq.items())[-MOST_OWN:],
            "phrasings": dialogues.phrasings({i.turn for i in corpus.base.training if i.turn}),
        }

    def encoder(
        self, vocabulary: Vocabulary, tables: Tables
    ) -> Callable[[Exchange, Random | None], Example]:
        return ExchangeEncoder(Tokenizer(vocabulary, tables))

    def batches(self, examples: Iterable[Example], tokens: int) -> Iterator[Batch]:
        sources = (8, 14, 24, tokenizer.CONTEXT + tokenizer.MESSAGE)
        return bucketed(examples, (10, 16, 21, tokenizer.REPLY + 1), sources, tokens)

    def is_sound(self, reply: Reply) -> bool:
        return not is_unfit(reply.text)

    def check_served(self, engine: OnnxEngine, corpus: Corpus[Exchange]) -> ServedCheck:
        return figures.check(engine, corpus)

    def figures(self, engine: OnnxEngine, items: list[Exchange]) -> dict[str, Any]:
        return figures.measure(engine, items)

    def network(
        self, config: ModelConfig, vocabulary: Vocabulary, dtype: str = "float32"
    ) -> "Network":
        from trainers.chat.network import Seq2Seq

        return Seq2Seq(config, vocabulary, dtype)

    def initialise(self, network: "Network", corpus: Corpus[Exchange], tables: Tables) -> None:
        """Start each word's embedding from its word2vec vector."""
        from gensim.models import Word2Vec

        tokenizer = Tokenizer(network.vocabulary, tables)
        # A message and its reply make one sentence, so that words with like replies come close.
        texts = [tokenizer.cut(f"{item.message} {item.replies[0]}") for item in corpus.training]
        vectors = Word2Vec(
            texts,
            vector_size=network.config.width,
            window=10,
            min_count=1,
            sg=1,
            epochs=3,
            workers=1,
        ).wv
        table = np.array(network.embedding)
        found = [word for word in vectors.index_to_key if word in network.vocabulary.ids]
        centred = vectors[found] - vectors[found].mean(axis=0)
        rows = [network.vocabulary.ids[word] for word in found]
        table[rows] = centred / centred.std(axis=1, keepdims=True) * 0.08
        network.embedding.assign(table)


@lru_cache(maxsize=1 << 18)
def _segmented(text: str) -> list[str]:
    """Cut a text with jieba's full dictionary, from which the model's own is drawn."""
    return tokenizer.cut(text, jieba.dt)
