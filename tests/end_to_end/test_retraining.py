"""The night's work, on a fourth engine that no code of the bot names: real Redis, real workers."""

import io
import json
import time
from itertools import count

from PIL import Image

from bot.state import keys
from checkpoints.store import Store
from engines import registry
from tests.support.bot_api import until
from tests.support.mottoes import FOURTH, MINUTES, NEW_STYLE, train_first
from tests.support.processes import Nightquill, nightquill

OPERATOR = 7


def told(api, words, after=0):
    return until(lambda: [post for post in api.posts[OPERATOR][after:] if words in post.text], 180)[
        0
    ]


def serving(api, chats=count(1000)):  # noqa: B008
    return api.ask(next(chats), "/motto").text.split()[1]


def test_it_learns_overnight_swaps_rolls_back_and_forgets(api, redis_server, tmp_path):
    first, store = train_first(tmp_path), Store(str(tmp_path))
    store.add_corpus("motto", "new.txt", NEW_STYLE.encode())
    for engine in registry.ENGINES:  # the real engines are held, as after a rollback
        (tmp_path / "models" / engine).mkdir()
        (tmp_path / "models" / engine / "live.json").write_text(json.dumps({"held": {}}))
    with redis_server.client() as redis:
        redis.set(keys.key("schedule"), time.time() - 3 * 86400)
    settings = {
        "redis_url": redis_server.url,
        "admins": OPERATOR,
        "retrain_cron": "0 3 * * *",
        "retrain_minutes": MINUTES,
        **FOURTH,
    }
    with (
        Nightquill.run(tmp_path, api, local_worker="true", **settings) as one,
        Nightquill.run(tmp_path, api, name="two", **settings) as two,
    ):
        versions = []
        while not api.posts[OPERATOR]:
            versions.append(serving(api))
            time.sleep(0.3)
        report = told(api, "is live")
        second = report.text.split()[1]
        assert "new.txt: read 64 mottoes" in report.text and "on new text" in report.text
        assert Image.open(io.BytesIO(report.params["photo"])).width > 300
        until(lambda: one.log.count(f"motto {second}\n") and two.log.count(f"motto {second}\n"))
        assert versions[0] == first and set(versions) <= {first, second} and serving(api) == second
        assert (one.log + two.log).count(
            "motto is queued"
        ) == 1 and "story is skipped" in one.log + two.log
        assert [api.ask(1, "/motto").text.split()[0] for _ in range(2)] == ["1", "2"]
        assert "Z" in store.load("motto").tables["vocabulary"]["symbols"]

        assert first in api.ask(OPERATOR, "/rollback motto").text
        assert not store.is_due("motto")
        assert nightquill(tmp_path, "models", "promote", "motto", second, **FOURTH).returncode == 0

        api.ask(OPERATOR, "/corpora remove motto new.txt")
        seen = len(api.posts[OPERATOR])
        api.say(OPERATOR, "/retrain motto")
        api.say(OPERATOR, "/retrain motto")
        told(api, "already has a job", seen)
        told(api, "Bits per character", seen)
        assert any(post.method == "editMessageText" for post in api.posts[OPERATOR][seen:])
        assert len(store.versions("motto")) == 3
        assert "Z" not in store.load("motto").tables["vocabulary"]["symbols"]
    assert "Traceback" not in one.log + two.log
