"""The gate's check of free writing as served: it must work, and be in the operator's style."""

from typing import cast

from engines.protocol import Request, UserError
from engines.runtime.engine import OnnxEngine
from engines.story.dream import COMMON
from engines.story.engine import StoryEngine
from engines.story.text import WORD
from trainers.recipe import Corpus, ServedCheck
from trainers.story import user_corpus
from trainers.story.corpus import Tale

SAMPLES = 6
OPENING = 5  # words
THEIRS = 0.93  # of a sample's words must be the operator's, or among the commonest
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
    counts = cast("StoryEngine", engine).words.counts
    common = sorted(counts, key=counts.__getitem__, reverse=True)[:COMMON]
    theirs = {word.lower() for word in (*user_corpus.word_counts(corpus.own.training), *common)}
    share = 0.0
    for text, opening in zip(texts, openings, strict=True):
        words = WORD.findall(text[len(opening) :].lower())
        share += (sum(word in theirs for word in words) > THEIRS * len(words)) / len(texts)
    # Only a failure counts, since the share of so few samples is too noisy to compare models by.
    fault = "" if share >= 0.5 else "as served, it does not write in the style of your prose"
    return ServedCheck({STYLED: float(not fault)}, fault)
