"""Measures what can be counted in the live story model's tales.

python -m benchmarks.tales [plots|dreams|heuristics]

The requests in tales/requests.txt are model-written, and the planner was developed on them. So they
can show that a promise holds, but not how often a tale is about what was asked.
"""

import json
import re
import sys
import time
from collections import Counter
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bot import settings
from engines.protocol import Request
from engines.story import generator
from engines.story.cast import Cast
from engines.story.decoder import SentenceDecoder
from engines.story.engine import StoryEngine
from engines.story.gentle import GRIM
from engines.story.phrasing import triples
from engines.story.reranker import Reranker
from engines.story.text import WORD

HERE = Path(__file__).parent
REQUESTS = (HERE / "tales" / "requests.txt").read_text("utf-8").splitlines()
OPENINGS = [
    line.split("\t") for line in (HERE / "inputs" / "openings.tsv").read_text("utf-8").splitlines()
]
LONG = 40  # characters in a long sentence


def answers(engine, command, texts, **more):
    found = []
    for start in range(0, len(texts), 8):
        numbered = enumerate(texts[start : start + 8], start)
        futures = [engine.submit(Request(command, text, n, **more)) for n, text in numbered]
        found += [future.result() for future in futures]
    return found


def share(facts):
    facts = list(facts)
    return round(sum(map(bool, facts)) / len(facts), 4)


def sentences(text):
    return re.split(r'(?:(?<=[.!?])|(?<=[.!?]"))\s+(?=["A-Z])', text)


def written(reply):
    """Return a tale's sentences before the cast is put in, which would make nearly all look new."""
    return [s for _, text in reply.state["tale"]["told"] for s in sentences(text)]


def is_grim(text, asked):
    return any(found[0].lower() not in asked.lower() for found in GRIM.finditer(text))


def is_named_throughout(reply):
    text, hero = reply.text, reply.details["cast"]["hero"]
    return all(hero in text[n * len(text) // 3 : (n + 1) * len(text) // 3] for n in range(3))


def repeated(tales):
    counts = Counter(s for tale in tales for s in set(tale) if len(s) >= LONG)
    return round(sum(count for count in counts.values() if count > 1) / counts.total(), 4)


def plots(engine):
    library = {
        sentence
        for plot in engine.library.plots.values()
        for tellings in plot.scenes.values()
        for parts in tellings
        for sentence in sentences(" ".join(parts))
    }
    asked = [*[""] * 400, *islice(cycle(REQUESTS + [text for text, _ in OPENINGS]), 600)]
    started = time.process_time()
    replies = answers(engine, "story", asked)
    seconds, bare = (time.process_time() - started) / len(asked), replies[:400]
    frames = Counter(reply.state["recent"][0][0] for reply in bare)
    new = {"medium": share(s not in library for reply in replies for s in written(reply))}
    for creativity in ("none", "low", "high", "wild"):
        some = answers(engine, "story", [""] * 16, settings={"creativity": creativity})
        new[creativity] = share(s not in library for reply in some for s in written(reply))
    return {
        "tales": len(replies),
        "hero_in_every_third": share(map(is_named_throughout, replies)),
        "grim": sum(is_grim(reply.text, text) for reply, text in zip(replies, asked, strict=True)),
        "new_sentences": new,
        "commonest_frame_of_400_bare": round(max(frames.values()) / len(bare), 4),
        "long_sentences_twice_in_60": repeated(sentences(reply.text) for reply in bare[:60]),
        "the_same_ignoring_the_cast": repeated(map(written, bare[:60])),
        "characters_5_50_95": np.percentile([len(r.text) for r in replies], [5, 50, 95]).tolist(),
        "processor_seconds_a_tale": round(seconds, 3),
    }


def dreams(engine, count=100):
    openings, heroes = zip(*OPENINGS[:count], strict=True)
    texts = [reply.text for reply in answers(engine, "dream", openings)]
    words, odd, strangers, echoes = engine.words, [], [], []
    for text, opening in zip(texts, openings, strict=True):
        told = text[len(opening) :]
        known = [*triples(told, words.nouns)][2:]
        odd += [triple not in words.triples for triple in known]
        strangers.append(len(Cast(words, text, []).members))
        lowered = WORD.findall(told.lower())
        runs = [*zip(lowered, lowered[1:], lowered[2:], strict=False)]
        echoes.append(len(runs) - len(set(runs)))
    return {
        "dreams": len(texts),
        "grim": sum(map(is_grim, texts, openings)),
        "hero_in_last_third": share(
            re.search(rf"\b{hero}\b", text[2 * len(text) // 3 :], re.I)
            for text, hero in zip(texts, heroes, strict=True)
        ),
        "unknown_word_triples": share(odd),
        "beings": round(np.mean(strangers), 2),
        "repeated_word_triples": round(np.mean(echoes), 2),
    }


def heuristics(engine):
    """Write the same dreams with each heuristic taken out in turn."""
    taken_out = {
        "nothing": [],
        "redrawing odd words": [(SentenceDecoder, "_reads_well", _accepting)],
        "recasting strangers": [(Cast, "recast", lambda _, sentence: sentence)],
        "leading with the hero": [(generator, "MISSED", 1e9), (generator, "LOST", 1e9)],
        "ranking by more than likelihood": [(Reranker, "merit", lambda _, s, p: p / len(s))],
    }
    results = {}
    for name, patches in taken_out.items():
        with ExitStack() as stack:
            for patched in patches:
                stack.enter_context(patch.object(*patched))
            results[name] = dreams(engine, 40)
    return results


def _accepting(*arguments, check=SentenceDecoder._reads_well):
    check(*arguments)
    return True


if __name__ == "__main__":
    measure = {"plots": plots, "dreams": dreams, "heuristics": heuristics}
    engine = StoryEngine(settings.load().store().load("story"))
    for name in sys.argv[1:] or measure:
        print(name, json.dumps(measure[name](engine), indent=1))
