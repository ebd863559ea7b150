"""`nightquill run` from start to stop, with its private Redis and the shipped models."""

import socket
from pathlib import Path

import pytest
import redis

from bot.state.redis_server import PrivateServer, ping
from engines.poem.check import check
from engines.poem.request import han_runs
from tests.support import in_process
from tests.support.bot_api import ME, TOKEN, Failure, until
from tests.support.processes import Nightquill, free_port, nightquill


def test_a_whole_visit_survives_a_kill(api, tmp_path):
    home = tmp_path / ("a long path for a socket " * 4)
    with Nightquill.run(home, api, log_level="DEBUG") as bot:
        assert len(api.ask(8, "/story The old miller had a secret").text) > 200
        title, verse = api.ask(2, "/poem 七绝 秋").text.split("\n\n")
        assert "七绝" in title and "秋" in verse and check(han_runs(verse), merged=True).regular
        assert api.ask(3, "Are you a human?").text
        ours = api.message(-4, "earlier") | {"from": ME}
        assert api.ask(-4, "你叫什么名字", user=1, reply_to_message=ours).text
        assert "Saved" in api.ask(5, "/prime poem 鹦鹉洲前水").text
        assert "tensorflow" not in Path(f"/proc/{bot.child.pid}/maps").read_text()

        shown = nightquill(home, "console", stdin="/poem 五绝 月\n")
        assert "月" in shown.stdout and shown.returncode == 0
        assert api.ask(6, "/help").text.startswith("/story")

        assert api.ask(1, "/prime").text.startswith("You have no")
        bot.kill()
        bot.start()
        assert api.ask(7, "/start").buttons
        with redis.Redis.from_url(PrivateServer(home).url) as client:
            until(lambda: not client.exists("nightquill:1:inbox:ready"))
        assert api.ask(2, "/card").method == "sendPhoto"
        assert "鹦鹉洲前水" in api.ask(5, "/poem").text
        assert "鹦鹉洲前水" not in api.ask(-4, "/poem", user=5).text
        assert bot.stop() == 0
        with pytest.raises(redis.ConnectionError):
            ping(PrivateServer(home).url)

        bot.start()
        assert "鹦鹉洲前水" in api.ask(5, "/prime").text

        with redis.Redis.from_url(PrivateServer(home).url, retry=None) as client:
            client.shutdown(nosave=True, now=True)
        assert api.ask(9, "/start").buttons  # so the private Redis was started again

        for n in range(3):
            api.say(10, f"/poem 五绝 藏头 {'一二三'[n]}")
        until(lambda: not api.pending)
        assert bot.stop() == 0 and len(api.posts[10]) == 3  # SIGTERM answers what has arrived
    for secret in (TOKEN.split(":")[1], "miller", "鹦鹉", "名字", "Traceback"):
        assert secret not in bot.log


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (Failure(401, "Unauthorized"), "@BotFather"),
        (Failure(404, "Not Found"), "@BotFather"),
        (Failure(409, "Conflict"), "Another program"),
    ],
)
def test_it_does_not_live_on_deaf(api, redis_server, tmp_path, failure, advice):
    def refuse(method, params):
        if method == "getUpdates":
            raise failure

    api.sabotage = refuse
    assert advice in in_process.refusal(tmp_path, api, redis_server.url)


@pytest.mark.parametrize("setting", ["metrics_port", "webhook_port"])
def test_a_port_in_use_ends_the_bot_with_its_name(api, redis_server, tmp_path, setting):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = {"webhook_url": "http://127.0.0.1:1/hook", "webhook_port": free_port()}
        settings[setting] = taken.getsockname()[1]
        said = in_process.refusal(tmp_path, api, redis_server.url, **settings)
    assert f"NIGHTQUILL_{setting.upper()}" in said


def test_a_wrong_token_gets_one_line(api, tmp_path):
    result = nightquill(tmp_path, "run", token="99:wrong-secret", api_url=api.url)
    (line,) = [line for line in result.stderr.splitlines() if " INFO " not in line]
    assert result.returncode == 1 and "NIGHTQUILL_TOKEN" in line and "wrong-secret" not in line
