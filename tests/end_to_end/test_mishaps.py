"""Each way in which training can go wrong leaves the live model serving and the next job free."""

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
            impatient.setattr(jobs, "SILENCE", 1)
            api.told("worker was killed")
        assert store.pointer("poem").version == STARTER

        worker.start()
        retrain()
        (tmp_path / "outcome").write_text("promote")
        version = api.told("is live:").text.split()[1]
        status = api.ask(OPERATOR, "/status").text
        assert f"● poem {version}" in status and "CPU" in status

        (tmp_path / "models/poem/live.json").write_text('{"version": "lost"}')
        api.told("lost cannot be opened")
        assert api.ask(1, "/poem").text.startswith("《")
