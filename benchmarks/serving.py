"""Times `nightquill run` from an update's arrival at the Bot API stand-in to the reply's.

The stand-in and the private Redis share the machine with the bot.
"""

import json
import re
import tempfile
import time
from contextlib import closing
from itertools import count, cycle
from pathlib import Path

import numpy as np
import redis

from benchmarks.quality import lines
from bot import settings
from bot.state import keys
from bot.state.redis_server import PrivateServer
from tests.support.bot_api import BotApi, until
from tests.support.processes import Nightquill

OPERATOR = 1
CHATS = count(1000)
REQUESTS = {
    "story": cycle(f"/story {line.split(chr(9))[0]}" for line in lines("openings.tsv")),
    "poem": cycle(f"/poem {topic}" for topic in lines("topics.txt")),
    "chat": cycle(
        text
        for pair in zip(lines("messages.txt"), lines("messages.txt")[::-1], strict=True)
        for text in pair
    ),
}


def report(measure, **figures):
    print(json.dumps({"measure": measure, **figures}, ensure_ascii=False), flush=True)


def summary(seconds):
    return {
        f"{name}_ms": round(1000 * np.percentile(seconds, at))
        for name, at in (("median", 50), ("p95", 95))
    }


def timed(api, text, chat=None):
    time.sleep(1.05 if chat else 0.5)  # so that the request is alone, and gets every draft
    started = time.monotonic()
    return api.ask(chat or next(CHATS), text).time - started


def load(api, rate, seconds):
    kinds, started, sent = cycle(("story", "chat", "poem", "chat")), time.monotonic(), {}
    for n in range(rate * seconds):
        time.sleep(max(0, started + n / rate - time.monotonic()))
        sent[chat := next(CHATS)] = time.monotonic()
        api.say(chat, next(REQUESTS[next(kinds)]))
    waits = [api.post(chat, 0).time - moment for chat, moment in sent.items()]
    halves = [round(1000 * np.median(half)) for half in np.array_split(waits, 2)]
    return summary(waits) | {"median_ms_by_half": halves}


def inline(api, query):
    chat, started = next(CHATS), time.monotonic()
    api.update(
        inline_query={
            "id": str(chat),
            "from": api.message(chat, "")["from"],
            "query": query,
            "offset": "",
        }
    )
    return (
        until(lambda: [c for c in api.calls if c.params.get("inline_query_id") == str(chat)])[
            0
        ].time
        - started
    )


def crowd(client, users, pairs):
    """Fill Redis as that many users and taught pairs would."""
    with client.pipeline(transaction=False) as writes:
        for user in range(10**6, 10**6 + users):
            writes.hset(keys.of_member(user, user, "talk"), "chat", '{"recent": ["Hello there!"]}')
            writes.hset(keys.of_user(user, "settings"), "length", "short")
        for n in range(pairs):
            question = f"{next(REQUESTS['chat'])} {n}"
            writes.hset(keys.key("taught"), question, json.dumps([n, question, f"Answer {n}"]))
        writes.execute()


def other_paths(api, client):
    for size in (400, 4000):
        opening = " ".join(line.split("\t")[0] for line in lines("openings.tsv"))[:size]
        report(
            f"/story, opening of {size}",
            **summary([timed(api, f"/story {opening}") for _ in range(3)]),
        )
    report(
        "/check",
        **summary(
            [
                timed(api, "/check 白日依山尽，黄河入海流。欲穷千里目，更上一层楼。")
                for _ in range(3)
            ]
        ),
    )
    timed(api, "/poem 七律", chat := next(CHATS))
    report("/card, first and later", ms=[round(1000 * timed(api, "/card", chat)) for _ in range(2)])
    for query in ("秋", "fox"):
        report(
            f"inline {query}", **summary([time.sleep(1) or inline(api, query) for _ in range(3)])
        )
    for users, pairs in ((10_000, 1000), (100_000, 10_000)):
        crowd(client, users, pairs)
        steps = (
            ("/teach", "/teach q | a", OPERATOR),
            ("next chat", "hello", None),
            ("chat", "hello", None),
            ("/forget", "/forget", None),
        )
        report(
            f"{users} users, {pairs} pairs",
            **{name: round(1000 * timed(api, text, chat)) for name, text, chat in steps},
        )


def main():
    mirror = settings.load().corpus_mirror
    with tempfile.TemporaryDirectory() as home, closing(BotApi(hurry=1)) as api:
        api.say(first := next(CHATS), "/poem")
        started, more = time.monotonic(), {"corpus_mirror": mirror} if mirror else {}
        with Nightquill.run(home, api, admins=OPERATOR, local_worker="true", **more) as bot:
            report("start to first reply", ms=round(1000 * (api.post(first, 0).time - started)))
            time.sleep(4)
            for kind, texts in REQUESTS.items():
                report(f"lone {kind}", **summary([timed(api, next(texts)) for _ in range(20)]))
            for rate in (25, 30):
                report(f"{rate} a second", **load(api, rate, 20))
            if mirror:
                api.say(OPERATOR, "/retrain story")
                until(
                    lambda: any(
                        re.search(r"[1-9]\d*% done", post.text) for post in api.posts[OPERATOR]
                    ),
                    300,
                )
                report("25 a second while retraining", **load(api, 25, 20))
                api.say(OPERATOR, "/retrain cancel")
                until(lambda: any("was cancelled" in post.text for post in api.posts[OPERATOR]))
            with redis.Redis.from_url(PrivateServer(Path(home)).url) as client:
                other_paths(api, client)
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{bot.child.pid}/status").read_text())
            report(
                "peak memory",
                megabytes=int(peak[1]) // 1024,
                rate_limits_broken=len(api.violations),
            )


if __name__ == "__main__":
    main()
