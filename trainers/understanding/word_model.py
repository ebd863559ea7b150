"""Logistic regressions on hashed words, which work beside the encoder."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from engines.runtime.batching import Array
from engines.understanding.differences import COLUMNS
from engines.understanding.encoder import WORDS_SHARE, Encoder
from engines.understanding.features import features
from trainers.data.split import split
from trainers.understanding.examples import Example, classes, pairs


def _matrix(rows: Iterable[Mapping[int, float]]) -> sparse.csr_array:
    cells = [(n, column, x) for n, row in enumerate(rows) for column, x in row.items()]
    places, columns, values = (np.array(part) for part in zip(*cells, strict=True))
    indices = (places.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_array((values, indices), (places[-1] + 1, COLUMNS), np.float32)


def heads(training: Mapping[str, list[Example]]) -> dict[str, Array]:
    """Fit a second opinion for each of the heads that takes one."""
    weights: dict[str, Array] = {}
    for head in WORDS_SHARE:
        found = (item for kind, items in training.items() if kind != "replies" for item in items)
        items = [item for item in found if len(item.labels.get(head, ())) == 1]
        rows = _matrix({feature % COLUMNS: 1 for feature in features(i.text)} for i in items)
        names = classes()[head]
        model = LogisticRegression(
            C=30, class_weight={0: 0.3} if head == "danger" else None, tol=2e-5, max_iter=300
        )
        model.fit(normalize(rows), [names.index(item.labels[head][0]) for item in items])
        scale = np.abs(model.coef_).max(axis=1) / 127
        weights |= {
            head: np.ascontiguousarray(np.rint(model.coef_.T / scale).astype(np.int8)),
            f"{head}_scale": scale.astype(np.float32),
            f"{head}_bias": model.intercept_.astype(np.float32),
        }
    return weights


def sameness(encoder: Encoder) -> dict[str, Array]:
    training = split(pairs(), lambda pair: pair[0]).training
    vectors = {text: encoder.vector(text) for text in {t for pair in training for t in pair[:2]}}
    rows = _matrix(encoder.compare(a, b, float(vectors[a] @ vectors[b])) for a, b, _ in training)
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    model.fit(rows, [same for *_, same in training])
    return {"sameness": model.coef_[0].astype(np.float16)}
