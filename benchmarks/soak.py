"""Sends mixed updates to two replicas while killing them, restarting Redis and failing calls.

Each request carries its chat's secret name and a number, which its answer must give back.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from bot.state import keys
from tests.support.bot_api import BotApi, Failure, until
from tests.support.processes import Nightquill, RedisServer

HEADS = "山水风云花月江天"


def memory(process):
    status = Path(f"/proc/{process.child.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) // 1024


def name(chat):
    return "Qu" + "".join("bdfgklmnpr"[int(digit)] + "a" for digit in f"{abs(chat):04}")


def request(chat, number, chance):
    """Return a message, and a pattern that its answer must match."""
    mark = f"{name(chat)} had {number} geese."
    heads = "".join(HEADS[(abs(chat) * 64 + number) // 8**n % 8] for n in range(4))
    return chance.choice(
        [
            (f"/story {mark}", mark),
            (f"/poem 五绝 藏头 {heads}", f"^《{heads}》"),
            (f"/poem 五绝 月 {name(chat)}_{number}", f"{name(chat).lower()}.*_{number}”"),
        ]
    )


def saboteur(chance, injected):
    async def hang_up():
        await asyncio.sleep(16)  # longer than the bot waits
        raise Failure(504)

    def sabotage(method, params):
        roll = chance.random()
        if roll < 0.02 and method == "sendMessage":
            injected["429"] += 1
            raise Failure(429, "Too Many Requests", retry_after=chance.randint(1, 3))
        if 0.02 <= roll < 0.05:
            injected["5xx"] += 1
            raise Failure(chance.choice((500, 502)))
        if 0.05 <= roll < 0.052 and method == "sendMessage":
            injected["time-outs"] += 1
            return hang_up()

    return sabotage


def audit(api, expected):
    found = Counter(lost=0, out_of_order=0, crossed=0, repeats=0)
    for chat, patterns in expected.items():
        answered = []
        for post in api.posts[chat]:
            numbers = [n for n, pattern in enumerate(patterns) if re.search(pattern, post.text)]
            names = {word.lower() for word in re.findall(r"[Qq]u(?:[bdfgklmnpr]a){4}", post.text)}
            found["crossed"] += not numbers or bool(names - {name(chat).lower()})
            answered += numbers[:1]
        found["lost"] += len(patterns) - len(set(answered))
        found["repeats"] += len(answered) - len(set(answered))
        found["out_of_order"] += answered != sorted(answered)
    return dict(found)


def soak(folder, updates, chats, rate, every):
    """Run at `rate` updates a second, with a disaster after `every` updates."""
    chance, injected, api = random.Random(7), Counter(), BotApi(hurry=1)
    with ExitStack() as stack:
        stack.callback(api.close)
        server = stack.enter_context(RedisServer(folder))
        settings = {"redis_url": server.url, "quota": 1000}
        replicas = [
            stack.enter_context(Nightquill.run(folder, api, name=n, **settings)) for n in "ab"
        ]
        until(lambda: all("is running" in replica.log for replica in replicas))
        api.sabotage = saboteur(random.Random(8), injected)
        expected = {n if n % 5 else -n: [] for n in range(1, chats + 1)}
        sizes, started = [], time.monotonic()
        for sent in range(1, updates + 1):
            chat = chance.choice(list(expected))
            text, pattern = request(chat, len(expected[chat]), chance)
            expected[chat].append(pattern)
            api.say(chat, text)
            time.sleep(max(0, started + sent / rate - time.monotonic()))
            if sent % every == 0 and sent < updates:
                # Replica b is killed once, early, so that its memory can be followed from then on.
                turn = sent // every
                victim = server if turn % 2 == 0 else replicas[turn == 3]
                injected["Redis restarts" if victim is server else "replica kills"] += 1
                victim.kill()
                victim.start()
            if sent % (updates // 10) == 0:
                sizes.append(memory(replicas[1]))
        with server.client() as redis:
            until(lambda: not api.pending and not redis.exists(keys.key("inbox", "ready")), 900)
            aside = len(redis.keys(keys.of_chat("*", "aside", "*")))
        return audit(api, expected) | {
            "set_aside": aside,
            "rate_limits_broken": len(api.violations),
            "injected": dict(injected),
            "megabytes": [*sizes, memory(replicas[1])],
            "seconds": round(time.monotonic() - started),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("updates", 5000), ("chats", 500), ("rate", 20), ("every", 400)):
        parser.add_argument(f"--{option}", type=int, default=default)
    with tempfile.TemporaryDirectory() as scratch:
        result = soak(Path(scratch), **vars(parser.parse_args()))
    print(json.dumps(result))
    raise SystemExit(any(result[fault] for fault in ("lost", "out_of_order", "crossed")))
