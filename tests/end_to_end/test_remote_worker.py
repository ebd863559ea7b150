"""A worker that shares no folder with the bot, on S3 and as a Redis user with little access."""

import re
import sys
from urllib.request import Request, urlopen

import pytest
import redis
import s3fs

from bot.state.models import Models
from checkpoints.store import STARTER, Store
from tests.support import in_process
from tests.support.bot_api import OPERATOR, until
from tests.support.preludes import SCRIPTED_JOBS
from tests.support.processes import ROOT, Nightquill, Process, free_port

BUCKET = "s3://quill/store"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    port, monkeypatch = free_port(), pytest.MonkeyPatch()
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
        tmp_path_factory.mktemp("s3") / "log",
    ) as server:
        until(lambda: "Running on" in server.log)
        urlopen(Request(f"{endpoint}/quill", method="PUT")).close()
        yield server
    monkeypatch.undo()


def test_a_worker_needs_only_two_urls(api, redis_server, s3, tmp_path):
    with redis_server.client() as client:
        rules = (ROOT / "deploy" / "worker.acl").read_text().split()
        client.execute_command("ACL", "SETUSER", "worker", "on", ">secret", *rules)
    limited, home = redis_server.url.replace("//", "//worker:secret@"), tmp_path / "bot"
    (home / "corpora" / "poem").mkdir(parents=True)
    (home / "corpora" / "poem" / "dropped.txt").write_text("白日依山尽")
    far = {"redis_url": limited, "store_url": BUCKET, "prelude": SCRIPTED_JOBS}
    with (
        Nightquill(tmp_path / "far", "worker", **far) as worker,
        in_process.running(home, api, redis_server.url, store_url=BUCKET, admins=OPERATOR),
    ):
        api.ask(1, "/prime poem 春眠不觉晓")
        (tmp_path / "far" / "outcome").write_text("promote")
        api.say(OPERATOR, "/retrain poem")
        report = api.told("is live").text
        assert "dropped.txt" in report and not (home / "models").exists()
        assert f"● poem {report.split()[1]}" in api.ask(OPERATOR, "/status").text
    assert worker.child.returncode == 0 and "Traceback" not in worker.log, worker.log
    with redis.Redis.from_url(limited) as client:
        for command in (
            ("HGETALL", "nightquill:1:chat:1:prime:user:1"),
            ("SCAN", 0),
            ("KEYS", "*"),
            ("CLIENT", "TRACKING", "on", "BCAST"),
            ("SUBSCRIBE", "__redis__:invalidate"),
            ("PSUBSCRIBE", "*"),
            ("EVAL", "return redis.call('SCAN', 0)", 0),
        ):
            with pytest.raises(redis.ResponseError, match=r"permissions|can't run"):
                client.execute_command(*command)


def test_a_write_and_a_poll_are_one_request_each_and_touch_no_bucket(s3):
    def requests():
        return re.findall(r"([A-Z]+) (/\S*) HTTP", s3.log[before:])

    store, before = Store("s3://quill/counted"), len(s3.log)
    store.add_corpus("poem", "a", b"text")
    assert store.corpus("poem", "a") == b"text" and store.pointer("poem").version == STARTER
    until(lambda: "live.json" in s3.log[before:])
    assert [method for method, _ in requests()] == ["PUT", "GET", "GET"]
    assert all(path.startswith("/quill/counted/") for _, path in requests())


def test_a_mistyped_bucket_is_an_error_and_is_not_made(s3):
    store = Store("s3://quil/store")
    for attempt in (store.probe, lambda: store.pointer("poem")):
        with pytest.raises(OSError, match="There is no bucket quil"):
            attempt()


def test_the_starters_serve_while_s3_is_out_of_reach(s3, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    s3fs.S3FileSystem.clear_instance_cache()
    models = Models(Store(BUCKET))
    s3fs.S3FileSystem.clear_instance_cache()
    assert models.get("poem").version == STARTER
    assert "The store cannot be reached" in models.complaints[0]
