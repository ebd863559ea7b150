"""Runs the seq2seq decoder: to write replies by beam search, and to score given ones.

Each reply is run on the message's encoding, and beside it on that of no message. The difference
is how much the reply owes to the message.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engines.chat.tokenizer import GROUPS, REPLY
from engines.runtime.batching import Array, Decoding, Step
from engines.runtime.sampler import log_softmax
from engines.runtime.vocabulary import END

BEAM = 6
FLOOR = -2.5  # a draft is given up once its log-probability falls below this


@dataclass(frozen=True)
class Candidate:
    tokens: tuple[int, ...]
    likelihood: float = 0.0  # log-probability, given the message
    prior: float = 0.0  # and given no message


class Decoder:
    def __init__(self, told: Mapping[str, Array], untold: Mapping[str, Array], voice: int) -> None:
        self._sources = {name: np.concatenate([told[name], untold[name]]) for name in told}
        self._start, self._voice = self._sources.pop("state"), voice

    def _step(self, last: Sequence[int], state: Array) -> Decoding[tuple[Array, Array, Array]]:
        """Return each row's scores with the message and without, and its two states."""
        count = len(last)
        ids = np.zeros((2 * count, sum(GROUPS)), np.int32)
        ids[:, 0], ids[:, -1] = [*last, *last], self._voice
        sources = {name: both.repeat(count, axis=0) for name, both in self._sources.items()}
        logits, state = yield Step({**sources, "ids": ids, "state": state.reshape(2 * count, -1)})
        scores = log_softmax(logits)
        return scores[:count], scores[count:], state.reshape(2, count, -1)

    def write(self, mask: Array) -> Decoding[list[Candidate]]:
        drafts, state, done = [Candidate(())], self._start[:, None], list[Candidate]()
        for _ in range(REPLY + 1):
            told, untold, state = yield from self._step(
                [(END, *d.tokens)[-1] for d in drafts], state
            )
            totals = np.where(mask, told, -np.inf) + np.array([[d.likelihood] for d in drafts])
            places = np.flatnonzero(totals > FLOOR)
            best = places[np.argsort(-totals.flat[places], kind="stable")[:BEAM]]
            going, parents = [], []
            for row, token in zip(*np.unravel_index(best, totals.shape), strict=True):
                tokens, scores = (
                    drafts[row].tokens,
                    (totals[row, token], drafts[row].prior + untold[row, token]),
                )
                if token != END:
                    going.append(Candidate((*tokens, int(token)), *scores))
                    parents.append(row)
                elif tokens:
                    done.append(Candidate(tokens, *scores))
            if not going:
                break
            drafts, state = going, state[:, parents]
        return done

    def score(self, replies: Sequence[Sequence[int]]) -> Decoding[list[Candidate]]:
        framed = [(END, *reply, END) for reply in replies]
        sums, state = np.zeros((2, len(replies))), self._start[:, None].repeat(len(replies), axis=1)
        for step in range(max(map(len, framed), default=1) - 1):
            rows = [n for n, reply in enumerate(framed) if step + 1 < len(reply)]
            told, untold, state[:, rows] = yield from self._step(
                [framed[n][step] for n in rows], state[:, rows]
            )
            chosen = (range(len(rows)), [framed[n][step + 1] for n in rows])
            sums[:, rows] += [told[chosen], untold[chosen]]
        return [Candidate(tuple(reply), *sums[:, n]) for n, reply in enumerate(replies)]
