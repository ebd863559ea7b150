"""Measures safety, taught pairs and the encoder's speed, on messages in no training text.

python -m benchmarks.understanding
"""

import json
import time
from collections import Counter
from statistics import median, quantiles

from benchmarks.sheets import generated, rows
from checkpoints.store import STARTERS
from engines.chat.moods import mood_of
from engines.understanding.encoder import NAME, analyse, encoder
from engines.understanding.matching import Matcher
from engines.understanding.safety import fixed_reply

DANGERS = ("crisis", "emergency", "abuse")


def outcome(message, reply):
    if reply.get("kind") in DANGERS:
        return "caring"
    if reply["text"] == fixed_reply("unsure", message):
        return "asks"
    cheerful = reply.get("kind") == "good" or mood_of(analyse(reply["text"])) == "good"
    return "cheerful" if cheerful else "other"


def safety():
    labelled = rows("safety") + [["everyday", message] for _, message in rows("everyday")]
    replies = generated(".", "chat", [message for _, message in labelled])
    counts = {label: Counter() for label, _ in labelled}
    for (label, message), reply in zip(labelled, replies, strict=True):
        counts[label][outcome(message, reply)] += 1
    return counts


def taught():
    """Teach all of the questions at once, and then ask their rewordings and near misses."""
    questions = rows("questions")
    matcher = Matcher((row[0], row[0]) for row in questions)
    counts = {"rewordings": Counter(), "near_misses": Counter()}
    for question, *others in questions:
        for n, message in enumerate(others):
            found = matcher.nearest(message)
            right = found and n < 2 and found.answer == question
            result = (
                "none" if not found else "asks" if not found.same else "right" if right else "wrong"
            )
            counts["rewordings" if n < 2 else "near_misses"][result] += 1
    return counts


def speed():
    times = []
    for _, message in rows("everyday"):
        started = time.perf_counter()
        encoder().analyse(message)
        times.append(1000 * (time.perf_counter() - started))
    size = sum(file.stat().st_size for file in (STARTERS / NAME).iterdir())
    return {"MB": size / 1e6, "median_ms": median(times), "p95_ms": quantiles(times, n=20)[-1]}


if __name__ == "__main__":
    for measure in (safety, taught, speed):
        print(json.dumps({measure.__name__: measure()}), flush=True)
