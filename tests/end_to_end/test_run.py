"""`nightquill run` from start to stop, with its private Redis and the shipped models."""

import re
import socket
from pathlib import Path

import pytest
import redis

from bot.state.redis_server import PrivateServer, ping
from engines.poem.check import check
from engines.poem.request import han_runs
from tests.support.bot_api import ME, TOKEN, Failure, until
from tests.support.processes import Nightquill, free_port, nightquill


def test_a_whole_visit_survives_a_kill(api, tmp_path):
    home = tmp_path / ("a long path for a socket " * 4)
    with Nightquill.run(home, api, log_level="DEBUG") as bot:
        tale = api.ask(1, "/story The old miller had a secret").text
        assert tale.startswith("The old miller had a secret") and len(tale) > 500
        title, verse = api.ask(2, "/poem 七绝 秋").text.split("\n\n")
        assert "七绝" in title and "秋" in verse and check(han_runs(verse), merged=True).regular
        assert "bot" in api.ask(3, "Are you a human?").text
        ours = api.message(-4, "earlier") | {"from": ME}
        assert "夜羽" in api.ask(-4, "你叫什么名字", user=1, reply_to_message=ours).text
        assert "Saved" in api.ask(5, "/prime story Zinnia kept bees").text
        assert "tensorflow" not in Path(f"/proc/{bot.child.pid}/maps").read_text()

        shown = nightquill(home, "console", stdin="/poem 五绝 月\n")
        assert "月" in shown.stdout and shown.returncode == 0
        assert api.ask(6, "/help").text.startswith("/story")

        assert api.ask(1, "/prime").text.startswith("You have no")
        bot.kill()
        bot.start()
        assert api.ask(7, "/start").buttons
        until(
            lambda: (
                not redis.Redis.from_url(PrivateServer(home).url).exists("nightquill:1:inbox:ready")
            )
        )
        more = api.ask(1, "/more").text
        assert len(more) > 500 and more not in tale and re.match(r'"?[A-Z]', more)
        assert api.ask(5, "/story").text.startswith("Zinnia kept bees")
        assert "Zinnia" not in api.ask(-4, "/story", user=5).text
        assert bot.stop() == 0
        with pytest.raises(redis.ConnectionError):
            ping(PrivateServer(home).url)

        bot.start()
        assert "Zinnia kept bees" in api.ask(5, "/prime").text
    for secret in (TOKEN.split(":")[1], "miller", "Zinnia", "名字", "Traceback"):
        assert secret not in bot.log


def test_the_private_redis_is_started_again_if_it_dies(api, tmp_path):
    with Nightquill.run(tmp_path, api):
        api.ask(1, "/prime poem 春眠不觉晓")
        with redis.Redis.from_url(PrivateServer(tmp_path).url, retry=None) as client:
            client.shutdown(nosave=True, now=True)
        assert "春眠不觉晓" in api.ask(2, "/poem 春眠不觉晓").text
        assert "春眠不觉晓" in api.ask(1, "/poem").text


def test_sigterm_answers_what_has_arrived(api, tmp_path):
    with Nightquill.run(tmp_path, api) as bot:
        api.ask(1, "/start")
        for n in range(3):
            api.say(1, f"/prime story Opening {n}")
        until(lambda: not api.pending)
        assert bot.stop() == 0
    assert len(api.posts[1]) == 4


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (Failure(401, "Unauthorized"), "@BotFather"),
        (Failure(404, "Not Found"), "@BotFather"),
        (Failure(409, "Conflict"), "Another program"),
    ],
)
def test_it_does_not_live_on_deaf(api, tmp_path, failure, advice):
    def refuse(method, params):
        if method == "getUpdates":
            raise failure

    api.sabotage = refuse
    with Nightquill.run(tmp_path, api) as bot:
        assert bot.child.wait(60) == 1
    assert advice in bot.log.splitlines()[-1]
    assert "Traceback" not in bot.log and TOKEN not in bot.log


@pytest.mark.parametrize("setting", ["metrics_port", "webhook_port"])
def test_a_port_in_use_ends_the_bot_with_its_name(api, tmp_path, setting):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = {"webhook_url": "http://127.0.0.1:1/hook", "webhook_port": free_port()}
        with Nightquill.run(tmp_path, api, **settings | {setting: taken.getsockname()[1]}) as bot:
            assert bot.child.wait(60) == 1
    assert f"NIGHTQUILL_{setting.upper()}" in bot.log.splitlines()[-1]


def test_a_wrong_token_gets_one_line(api, tmp_path):
    result = nightquill(tmp_path, "run", token="99:wrong-secret", api_url=api.url)
    (line,) = [line for line in result.stderr.splitlines() if " INFO " not in line]
    assert result.returncode == 1 and "NIGHTQUILL_TOKEN" in line and "wrong-secret" not in line
