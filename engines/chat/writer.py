"""Has the seq2seq model write a reply, steered by a mood, an act and a topic.

Beam search runs under a mask that keeps it to given phrasings, because a model this small, left
free, splices two good sentences into a senseless one now and then.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from checkpoints.format import Checkpoint
from engines.chat.tokenizer import CONTEXT, COPY, GROUPS, MESSAGE, Tokenizer, language
from engines.chat.topic import Topic
from engines.runtime.batching import Array, Decoding, Runtime, Step
from engines.runtime.sampler import log_softmax
from engines.runtime.vocabulary import END, Vocabulary
from engines.script import gist

BEAM = 6
REPEAT = 6.0  # what a sentence that was just said costs, in log-probability
_SENTENCE = re.compile(r"[^.!?。！？]+.?")
Tokens = tuple[int, ...]


class Writer:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, vocabulary: Vocabulary) -> None:
        self._runtime = runtime
        self.tokenizer = Tokenizer(vocabulary, checkpoint.tables)
        self.acts: dict[str, str] = checkpoint.tables.get("acts", {})  # and the mood of each
        # By act, or for a follow-up by its mark and mood.
        self.phrasings: dict[str, list[str]] = checkpoint.tables.get("phrasings", {})
        self._tokens = lru_cache(4096)(lambda text: (*self.tokenizer.reply(text), END))

    def encode(self, source: Array) -> Decoding[dict[str, Array]]:
        state, rows = self._runtime.blank(1, "encode"), []
        for row in source:
            memory, state = yield Step({"ids": row[None], "state": state}, "encode", self._runtime)
            rows.append(memory)
        room = CONTEXT + MESSAGE
        return {
            "memory": np.pad(np.concatenate(rows), ((0, room - len(rows)), (0, 0)))[None],
            "present": (np.arange(room) < len(rows)).astype(np.float32)[None],
            "state": self._runtime.blank(1),
        }

    def write(
        self,
        topic: Topic,
        context: str,
        steering: tuple[str, str],
        phrasings: Sequence[str],
        recent: Sequence[str],
    ) -> Decoding[str]:
        """Return the best reply for a mood and an act, or nothing if no phrasing can be used."""
        tokenizer, tongue = self.tokenizer, language(topic.message)
        usable = {
            self._tokens(text): topic.filled(text)
            for text in phrasings
            if language(text) == tongue and (topic.words or COPY not in text)
        }
        usable = {tokens: text for tokens, text in usable.items() if text not in recent}
        if not usable:
            return ""
        source = tokenizer.source(tokenizer.cut(context), tokenizer.marked(topic.message, topic.at))
        hints = tokenizer.steering(f"<writer {tongue}>", *steering)
        allowed = defaultdict(set)
        for tokens in usable:
            for n, token in enumerate(tokens):
                allowed[tokens[:n]].add(token)
        scores = yield from self._search((yield from self.encode(source)), hints, allowed)
        said = {gist(sentence) for reply in recent for sentence in _SENTENCE.findall(reply)}

        def merit(tokens: Tokens) -> float:
            repeats = sum(gist(sentence) in said for sentence in _SENTENCE.findall(usable[tokens]))
            return scores[tokens] - REPEAT * repeats

        return usable[max(scores, key=merit)]

    def _search(
        self, encoded: dict[str, Array], hints: list[int], allowed: Mapping[Tokens, set[int]]
    ) -> Decoding[dict[Tokens, float]]:
        """Return whole replies, each with its log-probability."""
        drafts: list[tuple[float, Tokens, int]] = [(0.0, (), 0)]  # and the row of its state
        state, done = encoded.pop("state"), dict[Tokens, float]()
        while drafts:
            ids = np.zeros((len(drafts), sum(GROUPS)), np.int32)
            ids[:, 0], ids[:, 1:] = [(END, *tokens)[-1] for _, tokens, _ in drafts], hints
            feed = {name: array.repeat(len(drafts), axis=0) for name, array in encoded.items()}
            feed |= {"ids": ids, "state": state[[row for *_, row in drafts]]}
            logits, state = yield Step(feed, "step", self._runtime)
            scores = log_softmax(logits)
            longer = [
                (score + float(scores[row, token]), (*tokens, token), row)
                for row, (score, tokens, _) in enumerate(drafts)
                for token in allowed[tokens]
            ]
            best = sorted(longer, reverse=True)[:BEAM]
            done |= {tokens: score for score, tokens, _ in best if tokens[-1] == END}
            drafts = [draft for draft in best if draft[1][-1] != END]
        return done
