"""Each way in which training can go wrong leaves the live model serving and the next job free."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from bot.training import jobs
from checkpoints.store import STARTER, Store
from engines import registry
from engines.protocol import LazyText, UserError
from tests.support import in_process
from tests.support.bot_api import OPERATOR, until
from tests.support.preludes import SCRIPTED_JOBS
from tests.support.processes import ROOT, Nightquill


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_run_that_diverges_or_gets_worse_changes_nothing(tmp_path, monkeypatch):
    from trainers import job
    from trainers.data.manifest import CorpusCache

    def train(trouble):
        Path("trouble").write_text(trouble)
        return job.run(job.Job("motto", 10, tmp_path / "work"), store, CorpusCache(tmp_path))

    motto = registry.Spec("mottoes:MottoEngine", "mottoes:MottoRecipe", {"motto": LazyText("")})
    monkeypatch.setitem(registry.ENGINES, "motto", motto)
    monkeypatch.setattr(job, "Progress", job.Progress)  # the recipe replaces it
    monkeypatch.syspath_prepend(ROOT / "tests" / "support" / "site")
    monkeypatch.chdir(tmp_path)
    store = Store(str(tmp_path))
    first = train("")["version"]
    assert "worse on the old text" in train("worse")["reason"]
    with pytest.raises(UserError, match="became nan"):
        train("nan")
    assert store.pointer("motto").version == first


def test_a_job_that_fails_is_cancelled_or_is_killed(api, redis_server, tmp_path, monkeypatch):
    store, started = Store(str(tmp_path)), tmp_path / "jobs"

    def retrain():
        started.unlink(missing_ok=True)
        seen = len(api.posts[OPERATOR])
        api.say(OPERATOR, "/retrain poem")
        until(started.exists)
        return api.told("Training\n", seen)

    far = {"redis_url": redis_server.url, "prelude": SCRIPTED_JOBS}
    with (
        Nightquill(tmp_path, "worker", **far) as worker,
        in_process.running(tmp_path, api, redis_server.url, admins=OPERATOR),
    ):
        retrain()
        (tmp_path / "outcome").write_text("full")
        api.told("No space left")

        api.press(retrain(), "Cancel")
        api.told("was cancelled")

        retrain()
        worker.kill()
        with monkeypatch.context() as impatient:
            impatient.setattr(jobs, "SILENCE", 0)
            impatient.setattr(jobs, "GRACE", 0)
            api.told("worker was killed")
        assert store.pointer("poem").version == STARTER

        worker.start()
        retrain()
        redis_server.kill()
        until(lambda: "Redis is not working" in worker.log)
        redis_server.start()
        (tmp_path / "outcome").write_text("no chart")
        version = api.told("is live:").text.split()[1]
        status = api.ask(OPERATOR, "/status").text
        assert f"● poem {version}" in status and "CPU" in status
        assert len(started.read_text().split()) == 1 and "cannot be drawn" in worker.log

        retrain()
        job = int(started.read_text())
        worker.child.send_signal(signal.SIGSTOP)
        with monkeypatch.context() as impatient:
            impatient.setattr(jobs, "SILENCE", 0)
            impatient.setattr(jobs, "GRACE", 0)
            seen = len(api.posts[OPERATOR])
            api.say(OPERATOR, "/retrain poem")
            api.told("already has a job", seen)  # a silent worker is still connected
            with redis_server.client() as redis:
                redis.client_kill_filter(_type="pubsub")
            api.told("worker was killed", seen)
        worker.child.send_signal(signal.SIGCONT)
        until(lambda: not is_running(job))  # a job that was called failed does not go on
        assert store.pointer("poem").version == version


def is_running(process):
    with suppress(ProcessLookupError):
        os.kill(process, 0)
        return True
