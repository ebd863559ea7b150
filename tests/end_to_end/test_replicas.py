import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from bot.ops import health
from bot.platforms.telegram import polling
from tests.support import in_process
from tests.support.bot_api import Failure, until
from tests.support.processes import Nightquill, free_port


def fetch(url, body=None, **headers):
    try:
        with urlopen(Request(url, body, headers), timeout=60) as answer:
            return answer.status, answer.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


def test_webhook_and_monitoring(api, redis_server, tmp_path):
    port, metrics_port = free_port(), free_port()
    hook, watch = f"http://127.0.0.1:{port}/hook", f"http://127.0.0.1:{metrics_port}"
    settings = {
        "webhook_url": hook,
        "webhook_port": port,
        "metrics_port": metrics_port,
        "allowed": "1,-5",
    }
    with Nightquill.run(tmp_path, api, redis_url=redis_server.url, **settings):
        assert api.ask(1, "/poem").text.startswith("《")
        assert api.ask(-5, "/poem", user=3).text.startswith("《")
        assert api.ask(2, "/poem").text == "Sorry, this bot is private."
        assert api.webhook["max_connections"] > 1
        forged = json.dumps({"update_id": 1, "message": api.message(1, "/start")}).encode()
        secret = {"X-Telegram-Bot-Api-Secret-Token": api.webhook["secret_token"]}
        assert (
            fetch(hook, forged)[0] == fetch(hook, forged, **dict.fromkeys(secret, "no"))[0] == 403
        )
        assert fetch(hook, b"{", **secret)[0] == 400
        assert [fetch(hook, forged, **secret)[0] for _ in range(2)] == [200, 200]
        until(lambda: fetch(f"{watch}/readyz")[0] == 200)
        assert "cleared" in (api.say(1, "/reset") and api.post(1, 2)).text  # so /start came once
        until(lambda: 'seconds_count{engine="poem"} 2.0' in fetch(f"{watch}/metrics")[1])
        metrics = fetch(f"{watch}/metrics")[1]
        assert 'nightquill_live_model{engine="story",version="starter"} 1.0' in metrics

        redis_server.kill()
        api.say(1, "/reset")
        assert fetch(f"{watch}/readyz") == (503, "Redis does not answer\n")
        assert fetch(f"{watch}/healthz")[0] == 200 and api.pending
        redis_server.start()
        assert api.post(1, 3).text


def test_health_fails_while_the_poller_hears_nothing(api, redis_server, tmp_path, monkeypatch):
    def refuse(method, params):
        if method == "getUpdates":
            raise Failure(502)

    monkeypatch.setattr(health, "DEAF", 2)
    monkeypatch.setattr(polling, "POLL", 1)
    port = free_port()
    url = f"http://127.0.0.1:{port}/healthz"
    with in_process.running(tmp_path, api, redis_server.url, metrics_port=port):
        api.sabotage = refuse
        until(lambda: fetch(url) == (503, "no updates are being received\n"))
        api.sabotage = None
        until(lambda: fetch(url)[0] == 200)
        assert api.ask(1, "/start").buttons


def test_a_full_backlog_gets_a_short_message_and_loses_nothing(api, redis_server, tmp_path):
    for chat in range(1, 9):
        api.say(chat, "/poem 五绝 月")
    with in_process.running(tmp_path, api, redis_server.url, backlog=2):
        answers = [api.post(chat, 0).text for chat in range(1, 9)]
    assert "月" in answers[0] and any("very busy" in answer for answer in answers)
