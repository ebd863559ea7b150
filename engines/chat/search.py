"""Finds likely replies to a message by beam search, and how much each owes to the message."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engines.chat.words import GROUPS, REPLY
from engines.runtime import Array, Decoding, Step
from engines.sampler import log_softmax
from engines.vocabulary import END

BEAM = 10
FLOOR = 7.0  # a draft this far behind the best, in nats, is given up


@dataclass(frozen=True)
class Candidate:
    tokens: tuple[int, ...]
    likelihood: float  # log-probability, given the message
    prior: float  # and given no message


def search(
    told: Mapping[str, Array], untold: Mapping[str, Array], voice: int, mask: Array
) -> Decoding[list[Candidate]]:
    """Run each draft on the message's encoding, and beside it on that of no message."""
    drafts = [Candidate((), 0.0, 0.0)]
    both = {name: np.concatenate([told[name], untold[name]]) for name in told}
    state, done = both["state"], list[Candidate]()
    for _ in range(REPLY + 1):
        count = len(drafts)
        ids = np.zeros((2 * count, sum(GROUPS)), np.int32)
        ids[:, 0], ids[:, -1] = [d.tokens[-1] if d.tokens else END for d in drafts] * 2, voice
        sources = {name: both[name].repeat(count, axis=0) for name in both if name != "state"}
        logits, state = yield Step({**sources, "ids": ids, "state": state})
        scores = log_softmax(logits)
        totals = np.where(mask, scores[:count], -np.inf) + [[d.likelihood] for d in drafts]
        floor = max([totals.max(), *(found.likelihood for found in done)]) - FLOOR
        places = np.flatnonzero(totals > floor)
        best = places[np.argsort(-totals.flat[places], kind="stable")[:BEAM]]
        going, parents = [], []
        for row, token in zip(*np.unravel_index(best, totals.shape), strict=True):
            draft = drafts[row]
            likelihood, prior = (
                float(totals[row, token]),
                draft.prior + float(scores[count + row, token]),
            )
            if token != END:
                going.append(Candidate((*draft.tokens, int(token)), likelihood, prior))
                parents.append(row)
            elif draft.tokens:
                done.append(Candidate(draft.tokens, likelihood, prior))
        if not going:
            break
        drafts, state = going, state[[*parents, *(count + row for row in parents)]]
    return done
