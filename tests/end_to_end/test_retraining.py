"""The night's work, on a fourth engine that no code of the bot names: real Redis, real workers."""

import io
import json
from itertools import count, product

from PIL import Image

from bot.state import keys
from checkpoints.store import Store
from engines import registry
from tests.support.bot_api import OPERATOR, until
from tests.support.preludes import FOURTH_ENGINE
from tests.support.processes import Nightquill, nightquill

FOURTH = {"prelude": FOURTH_ENGINE}
NEW_STYLE = "\n".join(map(" ".join, product(("ZAP", "ZIP", "POP", "FIZZ"), repeat=3)))


def serving(api, chats=count(1000)):  # noqa: B008
    return api.ask(next(chats), "/motto").text.split()[1]


def test_it_learns_overnight_swaps_rolls_back_and_forgets(api, redis_server, tmp_path):
    trained = nightquill(tmp_path, "train", "motto", "--json", **FOURTH)
    assert trained.returncode == 0, trained.stderr
    first, store = json.loads(trained.stdout)["version"], Store(str(tmp_path))
    store.add_corpus("motto", "new.txt", NEW_STYLE.encode())
    for engine in registry.ENGINES:  # the real engines are held, as after a rollback
        (tmp_path / "models" / engine).mkdir()
        (tmp_path / "models" / engine / "live.json").write_text(json.dumps({"held": {}}))
    with redis_server.client() as redis:
        redis.set(keys.key("schedule"), 1)
    settings = {
        "redis_url": redis_server.url,
        "admins": OPERATOR,
        "retrain_cron": "0 3 29 2 *",  # it has fallen due since 1970, and will hardly do so again
        **FOURTH,
    }
    with (
        Nightquill.run(tmp_path, api, **settings) as one,
        Nightquill.run(tmp_path, api, name="two", **settings) as two,
        # The bot's own worker gets only idle time, of which a busy machine may have none.
        Nightquill(tmp_path, "worker", name="worker", **settings),
    ):
        report = api.told("is live")
        second = report.text.split()[1]
        assert "new.txt: read 64 mottoes" in report.text and "on new text" in report.text
        assert Image.open(io.BytesIO(report.params["photo"])).width > 300
        until(lambda: one.log.count(f"motto {second}\n") and two.log.count(f"motto {second}\n"))
        assert serving(api) == second != first
        assert (one.log + two.log).count(
            "motto is queued"
        ) == 1 and "story is skipped" in one.log + two.log
        assert [api.ask(1, "/motto").text.split()[0] for _ in range(2)] == ["1", "2"]
        assert "Z" in store.load("motto").tables["vocabulary"]["symbols"]

        assert first in api.ask(OPERATOR, "/rollback motto").text
        assert not store.is_due("motto")
        store.promote("motto", second)

        api.ask(OPERATOR, "/corpora remove motto new.txt")
        seen = len(api.posts[OPERATOR])
        api.say(OPERATOR, "/retrain motto")
        api.say(OPERATOR, "/retrain motto")
        api.told("already has a job", seen)
        api.told("Bits per character", seen)
        assert any(post.method == "editMessageText" for post in api.posts[OPERATOR][seen:])
        assert len(store.versions("motto")) == 3
        assert "Z" not in store.load("motto").tables["vocabulary"]["symbols"]
    assert "Traceback" not in one.log + two.log
