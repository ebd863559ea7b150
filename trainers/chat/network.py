"""The chat model: an LSTM encoder, and an LSTM decoder with attention.

- The encoder reads the bot's last reply and then the message, from the shared embeddings.
- The decoder is fed a pooled summary of the source at every step. With few examples of each
  reply, that learns which words matter far sooner than attention alone.
- Attention returns the source's plain word vectors too. They meet the tied output layer, which
  lets a reply take up a word of the message.
"""

from collections.abc import Mapping

from keras import ops

from engines.chat.tokenizer import CONTEXT, MESSAGE
from engines.runtime.vocabulary import Vocabulary
from trainers.model.config import ModelConfig
from trainers.model.lstm import LSTM
from trainers.model.network import Network, Signature, normalise
from trainers.model.tensors import Tensor, dot

POOLS = 3


class Seq2Seq(Network):
    def __init__(self, config: ModelConfig, vocabulary: Vocabulary, dtype: str = "float32") -> None:
        super().__init__(config, vocabulary, dtype)
        width = config.width
        self.encoder = LSTM(width, config.units // 2, "encoder", dtype)
        self.salience = self.matrix("salience", width, POOLS)
        self.summary = self.matrix("summary", POOLS * width, width)
        self.query = self.matrix("query", width, width)
        self.heard = self.matrix("heard", width, width)

    @property
    def lstms(self) -> list[LSTM]:
        return [*self.stack, self.encoder]

    def signatures(self) -> dict[str, Signature]:
        step, length = super().signatures()["step"].inputs, CONTEXT + MESSAGE
        memory = {"memory": (length, 2 * self.config.width + POOLS), "present": (length,)}
        return {
            "step": Signature(self.run, {**step, **memory}),
            "encode": Signature(self.encode, {**step, "state": (self.config.units,)}),
        }

    def encode(
        self, feed: Mapping[str, Tensor], state: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Return for each word its meaning in context, its plain vector and its salience."""
        x, state = self.recur(self.read(feed["ids"], training), state, self.encoder, training)
        x = normalise(x)
        salience = ops.cast(dot(x, self.salience, self.compute_dtype), "float32")
        ids = feed["ids"][..., 0]
        words = ops.take(self.embedding, ids, axis=0) * ops.cast(ids[..., None] > 0, "float32")
        return ops.concatenate([x, normalise(words), salience], -1), state

    def run(
        self, feed: Mapping[str, Tensor], state: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        width, dtype, window = self.config.width, self.compute_dtype, "source" in feed
        if window:
            source = feed["source"]
            blank = ops.zeros((source.shape[1], self.config.units))
            memory = ops.swapaxes(self.encode({"ids": source}, blank, training)[0], 0, 1)
            present = ops.transpose(ops.cast(source[..., -1] > 0, "float32"))
        else:
            memory, present = feed["memory"], feed["present"]
        meanings, words, salience = ops.split(memory, [width, 2 * width], axis=-1)
        absent = ops.expand_dims((present - 1) * 1e4, 1)
        pooled = ops.matmul(ops.softmax(ops.swapaxes(salience, 1, 2) + absent), meanings)
        pooled = self.drop(ops.reshape(pooled, (-1, POOLS * width)), training)
        summary = ops.cast(dot(pooled, self.summary, dtype), "float32")

        x, state = self.recur_all(self.read(feed["ids"], training) + summary, state, training)
        query = ops.cast(dot(normalise(x), self.query, dtype), "float32") * width**-0.5
        query = ops.swapaxes(query, 0, 1) if window else ops.expand_dims(query, 1)
        weights = ops.softmax(ops.matmul(query, ops.swapaxes(meanings, 1, 2)) + absent)
        heard, echoed = (
            ops.swapaxes(found, 0, 1) if window else ops.squeeze(found, 1)
            for found in (ops.matmul(weights, meanings), ops.matmul(weights, words))
        )
        heard = ops.cast(dot(heard, self.heard, dtype), "float32")
        return self.predict_token(x + heard + 2 * echoed), state
