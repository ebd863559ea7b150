"""Sends mixed updates to two replicas while killing them, upsetting Redis and failing calls.

Each request carries its chat's secret name and a number, which its answer must give back. A
scripted training job runs throughout, and must end once, as promoted.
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
from itertools import cycle
from pathlib import Path

from bot.state import keys
from bot.state.fencing import HOLDERS
from tests.support.bot_api import BotApi, Failure, until
from tests.support.preludes import SCRIPTED_JOBS
from tests.support.processes import Nightquill, RedisServer, free_port
from tests.support.proxies import Relay

TRAINER = 10_000  # an operator, with an id that no chat here has
DISASTERS = ("replica_kills", "redis_restarts", "silent_connections", "full_redis")
FAULTS = ("lost", "repeats", "out_of_order", "crossed", "set_aside", "job_lost", "tracebacks")
HEADS = "山水风云花月江天"


def memory(process):
    status = Path(f"/proc/{process.child.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) // 1024


def name(chat):
    return "Qu" + "".join("bdfgklmnpr"[int(digit)] + "a" for digit in f"{abs(chat):04}")


def request(chat, number, chance, tales):
    """Return a message, and a pattern that its answer must match."""
    mark = f"{name(chat)} had {number} geese."
    heads = "".join(HEADS[(abs(chat) * 64 + number) // 8**n % 8] for n in range(4))
    return chance.choice(
        [
            *[(f"/story {mark}", mark)] * tales,
            (f"/poem 五绝 藏头 {heads}", f"^《{heads}》"),
            (f"/poem 五绝 月 {name(chat)}_{number}", f"{name(chat).lower()}.*_{number}”"),
        ]
    )


def saboteur(chance, injected, hold):
    def sabotage(method, params):
        roll = chance.random()
        if roll < 0.02 and method == "sendMessage":
            injected["429"] += 1
            raise Failure(429, "Too Many Requests", retry_after=chance.randint(1, 3))
        if 0.02 <= roll < 0.05:
            injected["5xx"] += 1
            raise Failure(chance.choice((500, 502)))
        if method == "sendMessage" and (0.05 <= roll < 0.052 or not injected["held sends"]):
            injected["held sends"] += 1
            return asyncio.sleep(hold)

    return sabotage


def audit(api, expected, interrupted):
    """Telegram cannot say if a killed replica's last send arrived, so that one may come twice."""
    found = Counter(lost=0, out_of_order=0, crossed=0, repeats=0, repeats_at_kills=0)
    for chat, patterns in expected.items():
        answered = []
        for post in api.posts[chat]:
            numbers = [n for n, pattern in enumerate(patterns) if re.search(pattern, post.text)]
            names = {word.lower() for word in re.findall(r"[Qq]u(?:[bdfgklmnpr]a){4}", post.text)}
            found["crossed"] += not numbers or bool(names - {name(chat).lower()})
            answered += numbers[:1]
        found["lost"] += len(patterns) - len(set(answered))
        repeats = len(answered) - len(set(answered))
        found["repeats_at_kills"] += (excused := min(repeats, interrupted[str(chat)]))
        found["repeats"] += repeats - excused
        found["out_of_order"] += answered != sorted(answered)
    return dict(found)


class Disasters:
    def __init__(self, server, relay, replicas):
        self._server, self._relay, self._replicas = server, relay, replicas
        self.interrupted = Counter()  # the chats that had a request in hand at a kill

    def replica_kills(self):
        victim = self._replicas[0]  # never the other, so that its memory can be followed
        starts = victim.log.count("is running")
        victim.kill()
        with self._server.client() as redis:
            self.interrupted.update(redis.hkeys(HOLDERS))
        victim.start()
        until(lambda: victim.log.count("is running") > starts)  # it cannot start with no Redis

    def redis_restarts(self):
        self._server.kill()
        time.sleep(3)
        self._server.start()

    def silent_connections(self):
        self._relay.silence()

    def full_redis(self):
        with self._server.client() as redis:
            redis.config_set("maxmemory", 1)
            time.sleep(2)
            redis.config_set("maxmemory", 0)


def start_replicas(stack, folder, api, redis_url, webhook):
    replicas = []
    for name in "ab":
        settings = {"redis_url": redis_url, "quota": 1000, "admins": TRAINER}
        if webhook:
            port = free_port()
            api.balanced.append(f"http://127.0.0.1:{port}/")
            settings |= {"webhook_url": api.balanced[0], "webhook_port": port}
        replicas.append(stack.enter_context(Nightquill.run(folder, api, name=name, **settings)))
    until(lambda: all("is running" in replica.log for replica in replicas))
    return replicas


def soak(folder, updates, chats, rate, every, hold, webhook, tales=True):
    """Run at `rate` updates a second, with a disaster after `every`, and hold some sends."""
    chance, injected, api = random.Random(7), Counter(), BotApi(hurry=1)
    with ExitStack() as stack:
        stack.callback(api.close)
        server = stack.enter_context(RedisServer(folder))
        relay = stack.enter_context(Relay(server.port))
        training = {"name": "worker", "redis_url": server.url, "prelude": SCRIPTED_JOBS}
        worker = stack.enter_context(Nightquill(folder, "worker", **training))
        replicas = start_replicas(stack, folder, api, f"redis://127.0.0.1:{relay.port}", webhook)
        api.ask(TRAINER, "/retrain poem")
        until((folder / "jobs").exists)
        api.sabotage = saboteur(random.Random(8), injected, hold)
        disasters, turns = Disasters(server, relay, replicas), cycle(DISASTERS)
        expected = {n if n % 5 else -n: [] for n in range(1, chats + 1)}
        sizes, started = [], time.monotonic()
        for sent in range(1, updates + 1):
            chat = chance.choice(list(expected))
            text, pattern = request(chat, len(expected[chat]), chance, tales)
            expected[chat].append(pattern)
            api.say(chat, text)
            time.sleep(1 / rate)
            if sent % every == 0 and sent < updates:
                injected[disaster := next(turns)] += 1
                getattr(disasters, disaster)()
            if sent % (updates // 10) == 0:
                sizes.append(memory(replicas[1]))
        (folder / "outcome").write_text("promote")
        until(lambda: any("live" in post.text for post in api.posts[TRAINER]), 900)
        with server.client() as redis:
            until(lambda: not api.pending and not redis.exists(keys.key("inbox", "ready")), 900)
            aside = len(redis.keys(keys.of_chat("*", "aside", "*")))
        promoted = sum("is live" in post.text for post in api.posts[TRAINER])
        return audit(api, expected, disasters.interrupted) | {
            "set_aside": aside,
            "job_lost": int(promoted != 1 or len((folder / "jobs").read_text().split()) != 1),
            "tracebacks": sum(each.log.count('  File "') > 0 for each in (*replicas, worker)),
            "rate_limits_broken": len(api.violations),
            "injected": dict(injected),
            "megabytes": [*sizes, memory(replicas[1])],
            "seconds": round(time.monotonic() - started),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"updates": 5000, "chats": 500, "rate": 20, "every": 400, "hold": 215}
    for option, default in defaults.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    options, failed = vars(parser.parse_args()), False
    for mode in ("polling", "webhook"):
        with tempfile.TemporaryDirectory() as scratch:
            result = soak(Path(scratch), **options, webhook=mode == "webhook")
        print(json.dumps({"mode": mode} | result), flush=True)
        failed |= any(result[fault] for fault in FAULTS)
    raise SystemExit(failed)
