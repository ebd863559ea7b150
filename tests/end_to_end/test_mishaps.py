"""Each way in which training can go wrong leaves the live model serving and the next job free."""

from checkpoints.store import Store
from tests.end_to_end.test_retraining import OPERATOR, serving, told
from tests.support.bot_api import until
from tests.support.mottoes import FOURTH, MINUTES, NEW_STYLE, train_first
from tests.support.processes import Nightquill


def test_mishaps(api, redis_server, tmp_path):
    first, store = train_first(tmp_path), Store(str(tmp_path))
    store.add_corpus("motto", "new.txt", NEW_STYLE.encode())
    settings = {
        "redis_url": redis_server.url,
        "admins": OPERATOR,
        "retrain_minutes": MINUTES,
        **FOURTH,
    }

    def retrain(trouble=""):
        (tmp_path / "trouble").write_text(trouble)
        seen = len(api.posts[OPERATOR])
        api.say(OPERATOR, "/retrain motto")
        return told(api, "Training\n", seen), seen

    with (
        Nightquill.run(tmp_path, api, **settings),
        Nightquill(tmp_path, "worker", name="worker", **settings) as worker,
        redis_server.client() as redis,
    ):

        def is_training():
            return any(
                redis.hget(job, "status") == "started"
                for job in redis.keys("rq:job:*-*")
                if redis.type(job) == "hash"
            )

        for trouble, words in (
            ("worse", "worse on the old text"),
            ("nan", "became nan"),
            ("full", "too large"),
        ):
            told(api, words, retrain(trouble)[1])
            assert serving(api) == first

        progress, seen = retrain()
        until(is_training)
        api.press(progress, "Cancel")
        told(api, "was cancelled", seen)

        _, seen = retrain()
        until(is_training)
        worker.kill()
        told(api, "worker was killed", seen)
        assert serving(api) == first

        rejected = list(store.versions("motto"))[-1]
        weights = tmp_path / "models" / "motto" / rejected / "weights.safetensors"
        weights.write_bytes(weights.read_bytes()[:1000])
        (weights.parents[1] / "live.json").write_text(
            f'{{"version": "{rejected}", "earlier": ["{first}"]}}'
        )
        told(api, "does not match its checksum")
        assert serving(api) == first

        worker.start()
        report = told(api, "is live:", retrain()[1])
        assert serving(api) == report.text.split()[1] != first
        assert "Workers: CPU" in api.ask(OPERATOR, "/status").text
