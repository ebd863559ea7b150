"""The gate's check of free writing as served: it must work, and be in the operator's style."""

from collections.abc import Iterable
from itertools import pairwise

from engines.protocol import Request, UserError
from engines.runtime.engine import OnnxEngine
from engines.story.text import WORD
from trainers.recipe import Corpus, ServedCheck
from trainers.story import user_corpus
from trainers.story.corpus import Tale

SAMPLES = 6
OPENING = 5  # words
STYLED = "free writing in your style"


def check(engine: OnnxEngine, corpus: Corpus[Tale]) -> ServedCheck:
    own = [tale for tale in corpus.own.validation if not tale.scene]
    styled = bool(own and user_corpus.word_counts(corpus.own.training))
    starts = [" ".join(tale.text.split()[:OPENING]) for tale in own] if styled else ["a clever fox"]
    openings = (starts * SAMPLES)[: SAMPLES if styled else 1]
    futures = [engine.submit(Request("dream", text, n)) for n, text in enumerate(openings)]
    texts = []
    for future in futures:
        try:
            texts.append(future.result().text)
        except UserError:
            texts.append("")
    if not any(texts):
        return ServedCheck(fault="it could not write freely")
    if not styled:
        return ServedCheck()
    theirs, grimms = _pairs(corpus.own.training), _pairs(corpus.base.training)
    size = min(1, len(theirs) / max(1, len(grimms))) ** 0.5  # a larger text has more pairs by luck
    share = 0.0
    for text, opening in zip(texts, openings, strict=True):
        pairs = _pairs([Tale("", text[len(opening) :], "")])
        share += (len(pairs & theirs - grimms) > size * len(pairs & grimms - theirs)) / len(texts)
    # Only a failure counts, since the share of so few samples is too noisy to compare models by.
    fault = "" if share >= 0.5 else "as served, it does not write in the style of your prose"
    return ServedCheck({STYLED: float(not fault)}, fault)


def _pairs(tales: Iterable[Tale]) -> set[tuple[str, str]]:
    texts = (WORD.findall(tale.text.lower()) for tale in tales if not tale.scene)
    return {pair for words in texts for pair in pairwise(words)}
