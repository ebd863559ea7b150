"""When Redis, Telegram or the store is in trouble, the bot says so in a line, and carries on."""

import asyncio
import os
import signal
from dataclasses import replace

import pytest
import redis

from bot.platforms.telegram import client, sender
from bot.state import keys, redis_clients
from bot.state.models import Models
from bot.state.redis_server import PrivateServer
from checkpoints.store import STARTER, Store
from tests.support import in_process
from tests.support.bot_api import OPERATOR, Failure, until
from tests.support.processes import Nightquill
from tests.support.proxies import Relay


def test_silent_connections_are_replaced(api, redis_server, tmp_path, monkeypatch):
    monkeypatch.setattr(redis_clients, "SILENCE", 1)
    with (
        Relay(redis_server.port) as relay,
        in_process.running(tmp_path, api, f"redis://127.0.0.1:{relay.port}") as log,
    ):
        api.ask(1, "/reset")
        relay.silence()
        assert api.ask(2, "/poem").text.startswith("《")
    assert "no answer in 1 seconds" in log() and len(api.posts[1]) == 1


def test_a_full_redis_is_waited_for(api, redis_server, tmp_path):
    with redis_server.client() as admin, in_process.running(tmp_path, api, redis_server.url) as log:
        admin.config_set("maxmemory", 1)
        api.say(1, "/reset")
        until(lambda: "maxmemory" in log())
        admin.config_set("maxmemory", 0)
        assert "cleared" in api.post(1, 0).text

        (redis_server.folder / "dump.rdb").mkdir()  # so a snapshot fails, as on a full disk
        admin.config_set("save", "3600 1")
        admin.bgsave()
        until(lambda: admin.info()["rdb_last_bgsave_status"] == "err")
        api.say(1, "/reset")
        until(lambda: "errorstat_MISCONF" in admin.info("errorstats"))
        admin.config_set("save", "")
        assert "cleared" in api.post(1, 1).text
    assert 'File "' not in log()


def test_sigterm_stops_the_bot_cleanly_while_redis_is_frozen(api, tmp_path):
    prelude = (
        "from bot.platforms.telegram import service; service.DRAIN = 1\n"
        "from bot.state import redis_clients; redis_clients.SILENCE = 1\n"
    )
    with Nightquill.run(tmp_path, api, prelude) as bot:
        api.ask(1, "/reset")
        with redis.Redis.from_url(PrivateServer(tmp_path).url) as private:
            server = private.info()["process_id"]
        os.kill(server, signal.SIGSTOP)
        try:
            until(lambda: "no answer" in bot.log)
            assert bot.stop() == 0
        finally:
            os.kill(server, signal.SIGKILL)
    assert 'File "' not in bot.log


def test_a_send_that_the_server_holds_arrives_once(api, redis_server, tmp_path, monkeypatch):
    sends = []

    def hold(method, params):
        if method == "sendMessage":
            sends.append(params)
            return asyncio.sleep(2)

    monkeypatch.setattr(client, "READ_TIMEOUT", 0.5)
    api.sabotage = hold
    with in_process.running(tmp_path, api, redis_server.url):
        assert "cleared" in api.ask(1, "/reset").text
    assert len(sends) == 1


def test_it_waits_while_telegram_is_away(api, redis_server, tmp_path, monkeypatch):
    def go_away(method, params):
        if method == "sendMessage":
            api.sabotage, api.down = None, True
            raise Failure(502, "Bad Gateway")

    monkeypatch.setattr(sender, "PROBE", 0.1)
    monkeypatch.setattr(sender, "PATIENCE", 1)
    api.sabotage = go_away
    with in_process.running(tmp_path, api, redis_server.url) as log:
        api.say(1, "/reset")
        until(lambda: "Bad Gateway" in log())
        api.down = False
        assert "cleared" in api.post(1, 0).text
    assert len(api.posts[1]) == 1 and log().count("Telegram does not answer") == 1


@pytest.mark.parametrize(
    "content", ["", "null", '"v1"', '{"version": "v1", "extra": 1}', '{"version": 1}']
)
def test_a_damaged_pointer_falls_back_and_can_be_mended(tmp_path, content):
    store = Store(str(tmp_path))
    store.add(replace(store.load("poem"), version="v1"))
    (tmp_path / "models/poem/live.json").write_text(content)
    models = Models(store)
    assert models.get("poem").version == STARTER
    models.refresh()
    (complaint,) = models.complaints
    assert "models promote poem" in complaint
    store.promote("poem", "v1")
    assert store.pointer("poem").version == "v1"


def test_one_engines_trouble_stops_no_other(api, redis_server, tmp_path):
    store = Store(str(tmp_path))
    store.add(replace(store.load("poem"), version="v1"))
    store.promote("poem", "v1")
    graph = tmp_path / "models/poem/v1/step.onnx"
    graph.rename(tmp_path / "aside")
    (tmp_path / "models/story").mkdir()
    (tmp_path / "models/story/live.json").write_text("null")
    with redis_server.client() as admin:
        admin.set(keys.key("schedule"), 1)
    settings = {"admins": OPERATOR, "retrain_cron": "0 3 * * *"}
    with in_process.running(tmp_path, api, redis_server.url, **settings) as log:
        api.told("Nightly training of story cannot start")
        api.told("story serves the last model that opened")
        api.told("step.onnx is missing")
        until(lambda: "chat is queued" in log())
        assert "live.json" not in api.ask(1, "/story").text

        (tmp_path / "aside").rename(graph)
        store.promote("poem", "v1")
        until(lambda: "Serving poem v1" in log())
    assert 'File "' not in log()
