"""A worker that shares no folder with the bot, on S3 and as a Redis user with little access."""

import json
import sys
from urllib.request import Request, urlopen

import pytest
import redis

from tests.end_to_end.test_retraining import OPERATOR, serving, told
from tests.support.bot_api import until
from tests.support.mottoes import FOURTH, MINUTES, NEW_STYLE
from tests.support.processes import ROOT, Nightquill, Process, free_port, nightquill


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    # With keys given, the S3 client asks no metadata service for them.
    access = {
        "ENDPOINT_URL": endpoint,
        "ACCESS_KEY_ID": "a",
        "SECRET_ACCESS_KEY": "b",
        "EC2_METADATA_DISABLED": "true",
        "DEFAULT_REGION": "us-east-1",
    }
    for name, value in access.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    with Process(
        [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)],
        tmp_path / "s3.log",
    ) as server:
        until(lambda: "Running on" in server.log)
        urlopen(Request(f"{endpoint}/quill", method="PUT")).close()
        yield "s3://quill/store"


def test_a_worker_needs_only_two_urls(api, redis_server, bucket, tmp_path):
    with redis_server.client() as client:
        rules = (ROOT / "deploy" / "worker.acl").read_text().split()
        client.execute_command("ACL", "SETUSER", "worker", "on", ">secret", *rules)
    limited, home = redis_server.url.replace("//", "//worker:secret@"), tmp_path / "bot"
    (home / "corpora" / "motto").mkdir(parents=True)
    (home / "corpora" / "motto" / "dropped.txt").write_text(NEW_STYLE)
    settings = {"redis_url": redis_server.url, "admins": OPERATOR, "retrain_minutes": MINUTES}
    with (
        Nightquill.run(home, api, store_url=bucket, **settings, **FOURTH),
        Nightquill(tmp_path / "far", "worker", redis_url=limited, store_url=bucket, **FOURTH),
    ):
        assert "nightquill train motto" in api.ask(1, "/motto").text
        api.ask(1, "/prime story A private matter")
        api.say(OPERATOR, "/retrain motto")
        report = told(api, "is live")
        assert "dropped.txt: read 64" in report.text and serving(api) == report.text.split()[1]
    listed = nightquill(tmp_path / "third", "models", "--json", store_url=bucket, **FOURTH).stdout
    assert json.loads(listed.splitlines()[-1])["live"] and not (home / "models").exists()
    with redis.Redis.from_url(limited) as client:
        for command in (
            ("HGETALL", "nightquill:1:chat:1:prime:user:1"),
            ("SCAN", 0),
            ("KEYS", "*"),
        ):
            with pytest.raises(redis.exceptions.NoPermissionError):
                client.execute_command(*command)
