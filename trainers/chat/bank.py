"""Builds the reply bank: a support vector machine over TF-IDF features, made sparse."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from engines.chat.tokenizer import language
from engines.understanding.features import features
from trainers.chat.sources import Exchange

SMALL = 0.08  # a weight below this is dropped
CENTRE = 0.7  # the weight of a message's likeness to a situation's average wording
EXAMPLES = 3  # wordings of each situation that are kept, for the encoder to compare a message with


def build(listed: list[Exchange]) -> dict[str, Any]:
    vectors = TfidfVectorizer(analyzer=lambda pair: features(*pair), dtype=np.float32)
    vectors.fit(pair for item in listed for pair in _wordings(item))
    groups = [[item for item in listed if language(item.replies[0]) == t] for t in ("zh", "en")]
    situations: list[tuple[str, ...]] = []
    intercepts, examples, blocks = [], [], []
    for items in filter(None, groups):
        numbers = {replies: n for n, replies in enumerate(dict.fromkeys(i.replies for i in items))}
        labelled = [(pair, numbers[item.replies]) for item in items for pair in _wordings(item)]
        # A reply's own words say something of its situation.
        labelled += [((" ".join(replies), ""), n) for replies, n in numbers.items()]
        pairs, labels = zip(*labelled, strict=True)
        rows = vectors.transform(pairs)
        members = sparse.csr_array((np.ones(len(labels)), (labels, range(len(labels)))))
        centres = normalize(members @ rows)
        if len(numbers) < 3:  # too few for a classifier, so likeness alone scores them
            weights, offsets = 2 * centres, np.full(len(numbers), -0.5)
        else:
            used = np.unique(rows.indices)
            machine = LinearSVC(tol=0.03, dual=True, random_state=0).fit(rows[:, used], labels)
            learned = machine.coef_ + CENTRE * centres[:, used].toarray()
            spread = sparse.eye_array(rows.shape[1], format="csr")[used]
            weights = sparse.csr_array(learned * (abs(learned) > SMALL)) @ spread
            offsets = machine.intercept_
        asked: dict[tuple[str, ...], list[str]] = {replies: [] for replies in numbers}
        for item in items:
            asked[item.replies].append(item.message)
        examples += [found[:: -(-len(found) // EXAMPLES)] for found in asked.values()]
        situations += numbers
        intercepts += offsets.round(3).tolist()
        blocks.append(weights)
    table = sparse.vstack(blocks, format="csc")
    columns = (sorted(vectors.vocabulary_), vectors.idf_, table.indptr[:-1], table.indptr[1:])
    return {
        "replies": {"situations": situations, "intercepts": intercepts, "examples": examples},
        "features": _records(columns, hash="<u4", rarity="<f4", start="<u4", end="<u4"),
        "weights": _records((table.indices, table.data), situation="<u2", weight="<f2"),
    }


def _wordings(item: Exchange) -> list[tuple[str, str]]:
    return [(item.message, context) for context in item.context or ("",)]


def _records(columns: tuple[Any, ...], **types: str) -> Any:
    return np.asarray(np.rec.fromarrays(list(columns), list(types.items())))
