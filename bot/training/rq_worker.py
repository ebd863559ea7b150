"""RQ's worker, as far as Nightquill changes it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from redis import RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Worker
from rq.job import Job

from bot.training import jobs


def only(work: Callable[..., Any]) -> type[Job]:
    """Return a kind of job that runs `work` whatever it names, and nothing else."""

    class Only(Job):
        success_callback = failure_callback = stopped_callback = None

        @property
        def func(self) -> Callable[..., Any]:
            return work

    return Only


class TrainingWorker(Worker):
    def maintain_heartbeats(self, job: Job, *more: Any) -> None:
        if self.connection.exists(jobs.closed_key(job.id)):
            # While this worker was out of reach, the operators were told that its job had ended.
            self.kill_horse()
        else:
            super().maintain_heartbeats(job, *more)

    def unsubscribe(self) -> None:
        """Leave it to the exit. RQ can wait a minute for its listening thread."""

    def teardown(self) -> None:
        """Stop even if Redis is away."""
        self.connection.set_retry(Retry(NoBackoff(), 0))
        with suppress(RedisError):
            super().teardown()  # type: ignore[no-untyped-call]
