"""A worker that shares no folder with the bot, on S3 and as a Redis user with little access."""

import sys
from urllib.request import Request, urlopen

import pytest
import redis

from tests.support import in_process
from tests.support.bot_api import OPERATOR, until
from tests.support.preludes import SCRIPTED_JOBS
from tests.support.processes import ROOT, Nightquill, Process, free_port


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
    (home / "corpora" / "poem").mkdir(parents=True)
    (home / "corpora" / "poem" / "dropped.txt").write_text("白日依山尽")
    far = {"redis_url": limited, "store_url": bucket, "prelude": SCRIPTED_JOBS}
    with (
        Nightquill(tmp_path / "far", "worker", **far),
        in_process.running(home, api, redis_server.url, store_url=bucket, admins=OPERATOR),
    ):
        api.ask(1, "/prime poem 春眠不觉晓")
        (tmp_path / "far" / "outcome").write_text("promote")
        api.say(OPERATOR, "/retrain poem")
        report = api.told("is live").text
        assert "dropped.txt" in report and not (home / "models").exists()
        assert f"● poem {report.split()[1]}" in api.ask(OPERATOR, "/status").text
    with redis.Redis.from_url(limited) as client:
        for command in (
            ("HGETALL", "nightquill:1:chat:1:prime:user:1"),
            ("SCAN", 0),
            ("KEYS", "*"),
        ):
            with pytest.raises(redis.exceptions.NoPermissionError):
                client.execute_command(*command)
