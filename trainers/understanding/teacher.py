"""The pretrained model that the encoder learns from, and the student's share of its vocabulary."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from engines.runtime.batching import Array
from engines.script import gist, has_han
from engines.understanding.pieces import Pieces, framed, normalised
from trainers.model.steps import fastest_dtype
from trainers.understanding.network import WIDTH, Bert

DEPTH = 12


def padded(rows: Sequence[list[int]], table: Array) -> dict[str, Array]:
    ids = np.full((len(rows), max(map(len, rows))), -1)
    for n, row in enumerate(rows):
        ids[n, : len(row)] = row
    return {"pieces": table[ids], "present": (ids >= 0).astype(np.float32)}


class Teacher:
    def __init__(self, name: str) -> None:
        self.weights = load_file(hf_hub_download(name, "model.safetensors"))
        self._model = Path(hf_hub_download(name, "sentencepiece.bpe.model")).read_bytes()
        # Its table has the marks in another order than its tokenizer, and a row for padding.
        self._table = self.weights["embeddings.word_embeddings.weight"][np.r_[3, 0, 2, 4:250_001]]

    def vectors(self, texts: Iterable[str], saved: Path) -> dict[str, Array]:
        """Return each text's unit vector. Those in the file `saved` are not worked out again."""
        known = dict(zip(*np.load(saved).values(), strict=True)) if saved.exists() else {}
        pieces = Pieces(self._model)
        rows = {text: framed(pieces.ids(text)) for text in texts if text not in known}
        waiting = sorted(rows, key=lambda text: len(rows[text]))
        network = Bert(DEPTH, WIDTH, {}, fastest_dtype())
        network.load_teacher(self.weights, np.eye(WIDTH), np.zeros(WIDTH))
        network.compile(jit_compile=False)
        for start in range(0, len(waiting), 64):
            some = waiting[start : start + 64]
            found = network.predict_on_batch(padded([rows[t] for t in some], self._table))["vector"]
            found /= np.linalg.norm(found, axis=1, keepdims=True)
            known.update(zip(some, found.astype(np.float16), strict=True))
        np.savez_compressed(saved, list(known), list(known.values()))
        return known

    def pruned(self, texts: Iterable[str], size: int, rank: int) -> dict[str, Any]:
        """Keep the pieces that the texts use most, and the main directions of their vectors."""
        model: Any = sentencepiece_model_pb2.ModelProto.FromString(self._model)
        processor = SentencePieceProcessor(model_proto=self._model)
        counts = Counter(n for text in texts for n in processor.encode(normalised(text)))

        def need(n: int) -> tuple[bool, int, float]:
            """Letters come first, so that any word can be spelled."""
            piece = model.pieces[n].piece
            letter = len(piece) == 1 and (piece.isascii() or "а" <= piece <= "я" or n in counts)
            common = len(piece) == 1 and has_han(piece) and gist(piece) == piece
            return n < 3 or letter, counts[n] + common, model.pieces[n].score

        kept = sorted(sorted(range(len(model.pieces)), key=need)[-size:])
        pieces = [model.pieces[n] for n in kept]
        del model.pieces[:]
        model.pieces.extend(pieces)
        model.normalizer_spec.precompiled_charsmap = b""  # the text comes normalised
        mean = self._table[kept].mean(axis=0)
        centred = self._table[kept] - mean
        basis = np.linalg.svd(centred, full_matrices=False)[2][:rank]
        table = centred @ basis.T
        scale = np.abs(table).max(axis=1, keepdims=True) / 127
        return {
            "pieces": np.frombuffer(model.SerializeToString(), np.uint8),
            "embedding": np.rint(table / scale).astype(np.int8),
            "embedding_scale": scale.astype(np.float32),
            "rarity": np.log(
                counts.total() / np.array([10 + counts[n] for n in kept], np.float32)
            ).astype(np.float16),
            "basis": basis,
            "mean": mean,
        }
