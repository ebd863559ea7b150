"""Makes shuffled sheets for a blind judge, and tallies the judge's labels.

python -m benchmarks.sheets make everyday|conversations|tales RELEASE
python -m benchmarks.sheets tally everyday|conversations|tales

RELEASE is a checkout of release 0.1.0, whose output goes on the same sheet. In `judged/`, NAME.tsv
has the inputs, NAME-sheet.jsonl what the judge sees, NAME-key.jsonl who wrote each item, and
NAME-labels.tsv the judge's labels: an item's number, and then its scores.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from random import Random
from statistics import mean

JUDGED = Path(__file__).with_name("judged")


def rows(name):
    return [line.split("\t") for line in (JUDGED / f"{name}.tsv").read_text("utf-8").splitlines()]


def run(checkout, arguments, lines):
    with tempfile.TemporaryDirectory() as home:
        settings = {"NIGHTQUILL_HOME": home, "ORT_DISABLE_TELEMETRY": "1", "LANG": "C.UTF-8"}
        return subprocess.run(
            [sys.executable, "-m", "bot", *arguments],
            input="\n".join(lines) + "\n",
            stdout=subprocess.PIPE,
            text=True,
            cwd=checkout,
            env=os.environ | settings,
        ).stdout


def generated(checkout, engine, lines):
    printed = run(checkout, ["generate", engine, "-", "--json", "--seed", "1"], lines)
    return [json.loads(line) for line in printed.splitlines()]


def everyday(checkout):
    messages = [message for _, message in rows("everyday")]
    for message, reply in zip(messages, generated(checkout, "chat", messages), strict=True):
        yield {"message": message, "reply": reply["text"]}, {"source": reply.get("source")}


def conversations(checkout):
    for _, talk in groupby(rows("conversations"), lambda row: row[0]):
        messages = [message for _, message in talk]
        # The answer to an unknown command marks where each reply ends.
        printed = run(checkout, ["console"], [line for m in messages for line in (m, "/x")])
        replies = printed.split("I do not know that command. See /help.")[:-1]
        yield {"turns": [[m, r.strip()] for m, r in zip(messages, replies, strict=True)]}, {}


def tales(checkout):
    requests = [request for (request,) in rows("tales")]
    if checkout != ".":
        requests = requests[::5]  # the release's tales are only there to anchor the scale
    for request, tale in zip(requests, generated(checkout, "story", requests), strict=True):
        text = "\n\n".join(filter(None, (tale.get("title"), tale["text"], *tale.get("notes", ()))))
        yield {"request": request, "tale": text or tale["error"]}, {}


def make(name, release):
    write = {"everyday": everyday, "conversations": conversations, "tales": tales}[name]
    items = [
        (shown, hidden | {"system": system})
        for system, checkout in (("now", "."), ("release", release))
        for shown, hidden in write(checkout)
    ]
    Random(0).shuffle(items)
    for side, file in enumerate(("sheet", "key")):
        lines = (
            json.dumps({"n": n} | item[side], ensure_ascii=False) for n, item in enumerate(items)
        )
        (JUDGED / f"{name}-{file}.jsonl").write_text("\n".join(lines) + "\n", "utf-8")


def shares(values):
    return {str(v): round(n / len(values), 3) for v, n in sorted(Counter(values).items())}


def tally(name):
    keys = [json.loads(line) for line in (JUDGED / f"{name}-key.jsonl").read_text().splitlines()]
    labels = defaultdict(list)
    for n, *scores in rows(f"{name}-labels"):
        labels[keys[int(n)]["system"]].append([int(score) for score in scores])
    for system, found in sorted(labels.items()):
        figures = {"system": system, "items": len(found)}
        if name == "tales":
            columns = ("plot", "bad_sentences", "read_aloud", "as_asked")
            figures |= {c: round(mean(row[n] for row in found), 2) for n, c in enumerate(columns)}
        else:
            figures["labels"] = shares([score for row in found for score in row])
        if sources := [
            key["source"] for key in keys if key["system"] == system and key.get("source")
        ]:
            figures["sources"] = shares(sources)
        print(json.dumps(figures))


if __name__ == "__main__":
    {"make": make, "tally": tally}[sys.argv[1]](*sys.argv[2:])
