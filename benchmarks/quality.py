"""Checks the shipped models' output on inputs that they were not tuned on.

python -m benchmarks.quality story|poem
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from random import Random

from bot import settings
from bot.training import worker
from checkpoints.store import STARTER
from engines import registry
from engines.poem.check import check
from engines.poem.metre import FORMS
from engines.poem.request import han_runs
from engines.protocol import Request
from engines.script import simplified
from engines.story.text import WORD, tidy
from trainers.dataset import recipe_for
from trainers.poem.corpus import every_line

INPUTS = Path(__file__).with_name("inputs")


def lines(name):
    return (INPUTS / name).read_text("utf-8").splitlines()


def answers(engine, command, texts):
    found = []
    for start in range(0, len(texts), 8):
        numbered = enumerate(texts[start : start + 8], start)
        found += [f.result() for f in [engine.submit(Request(command, t, n)) for n, t in numbered]]
    return found


def share(facts):
    facts = list(facts)
    return round(sum(map(bool, facts)) / len(facts), 4)


def runs(text, length):
    words = WORD.findall(text.lower())
    return set(zip(*(words[n:] for n in range(length)), strict=False))


def story(engine, recipe, checkpoint):
    openings, heroes = zip(*(line.split("\t") for line in lines("openings.tsv")), strict=True)
    tales = [reply.text for reply in answers(engine, "dream", openings)]
    base = recipe.base()
    corpus = [
        tale.text for tale in base.training + base.held_out + recipe.general() if not tale.scene
    ]
    real, written = set(WORD.findall(" ".join(corpus).lower())), [runs(t, 12) for t in tales]
    everything = set().union(*written)
    recited = set().union(*(runs(text, 12) & everything for text in corpus))
    pairs = list(zip(tales, map(tidy, openings), strict=True))
    return {
        "tales": len(tales),
        "keep_the_opening": share(tale.startswith(opening) for tale, opening in pairs),
        "end_cleanly": share(re.search(r'[.!?]"?$', t) and t.count('"') % 2 == 0 for t in tales),
        "only_real_words": share(
            all(
                w in real or w.removesuffix("'s") in opening.lower()
                for w in WORD.findall(tale.lower())
            )
            for tale, opening in pairs
        ),
        "recite": share(found & recited for found in written),
        "hero_in_last_third": share(
            re.search(rf"\b{hero}\b", tale[2 * len(tale) // 3 :], re.I)
            for tale, hero in zip(tales, heroes, strict=True)
        ),
        "characters": [min(map(len, tales)), max(map(len, tales))],
    }


def poem(engine, recipe, checkpoint):
    topics, random = lines("topics.txt") * 8, Random(0)
    poems = answers(
        engine, "poem", [f"{FORMS[n % 4].name} {topic}" for n, topic in enumerate(topics)]
    )
    verses, corpus = (
        [han_runs(reply.details["traditional"]) for reply in poems],
        every_line(recipe.cache),
    )
    counts = Counter(line for verse in verses for line in set(verse))
    common = [
        character
        for character, _ in Counter(simplified("".join(lines("messages.txt")))).most_common()
        if han_runs(character)
    ]
    heads = ["".join(random.sample(common, random.randint(2, 8))) for _ in range(200)]
    acrostics = answers(engine, "poem", [f"藏头 {text}" for text in heads])
    return {
        "poems": len(poems),
        "regular": share(not check(verse).faults for verse in verses),
        "copied_lines": sum(simplified(line) in corpus for line in counts),
        "hold_topic_or_counterpart": share(
            any(word in reply.details["traditional"] for word in reply.details["keywords"])
            and not reply.notes
            for reply in poems
        ),
        "classical_topics_as_given": share(
            simplified(topic) in simplified(reply.text)
            for n, (topic, reply) in enumerate(zip(topics, poems, strict=True))
            if n % 125 < 55
        ),
        "commonest_line": max(counts.values()) / len(poems),
        "acrostics_spelled": share(
            "".join(line[0] for line in han_runs(reply.text)).startswith(text)
            for text, reply in zip(heads, acrostics, strict=True)
        ),
        "acrostics_regular": share(
            check(han_runs(r.details["traditional"])).regular for r in acrostics
        ),
    }


if __name__ == "__main__":
    name, chosen = sys.argv[1], settings.load()
    starter = chosen.store().load(name, STARTER)
    measure = {"story": story, "poem": poem}[name]
    print(
        json.dumps(
            measure(
                registry.ENGINES[name].load(starter),
                recipe_for(name, worker.cache(chosen)),
                starter,
            )
        )
    )
