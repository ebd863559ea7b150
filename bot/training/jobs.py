"""Queues training jobs on RQ, at most one for each engine, and finds out how they ended.

These calls block, so the bot makes them off its event loop.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from rq import Queue, Worker
from rq.command import PUBSUB_CHANNEL_TEMPLATE, send_stop_job_command
from rq.exceptions import InvalidJobOperation, NoSuchJobError
from rq.job import Job
from rq.job import JobStatus as RQStatus
from rq.serializers import JSONSerializer

from bot.state import keys
from bot.state.redis_clients import connect_briefly

CPU, GPU = "nightquill-any", "nightquill-gpu"
HEARTBEAT = 3  # seconds between a busy worker's signs of life
IDLE_HEARTBEAT = 5
SILENCE = 20  # seconds without one, after which a worker that has hung up may be dead
GRACE = 10  # seconds more in which it may come back, as after an outage of Redis itself
OVERHEAD = 3600  # seconds allowed besides the budget, for downloads, export and the gate
_ACTIVE = keys.key("jobs")  # the engine of each job that has not been reported on
_KEPT = 7 * 86400


@dataclass(frozen=True)
class JobStatus:
    id: str
    engine: str
    status: str  # queued, running, or one of the ends: finished, cancelled, failed
    progress: float = 0.0
    report: dict[str, Any] | None = None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


def closed_key(job_id: str) -> str:
    """It is among RQ's keys, since a worker may read no others."""
    return f"rq:closed:{job_id}"


def _is_recent(moment: datetime | None) -> bool:
    return (
        moment is not None
        and (datetime.now(UTC) - moment.replace(tzinfo=UTC)).total_seconds() < SILENCE
    )


class Jobs:
    def __init__(self, url: str) -> None:
        self.redis: Any = connect_briefly(url)
        self._queues = {
            name: Queue(name, self.redis, serializer=JSONSerializer) for name in (CPU, GPU)
        }

    def _lock(self) -> Any:
        return self.redis.lock(keys.key("jobs", "lock"), timeout=10, sleep=0.01)

    def workers(self, queue: str = CPU) -> list[str]:
        """Return the device of each live worker that takes from a queue. All take from `CPU`."""
        found = Worker.all(queue=self._queues[queue], serializer=JSONSerializer)
        return [
            worker.name.rpartition("@")[2] for worker in found if _is_recent(worker.last_heartbeat)
        ]

    def _best_queue(self) -> Queue:
        return self._queues[GPU if self.workers(GPU) else CPU]

    def submit(self, engine: str, minutes: float) -> bool:
        """Queue a job, unless the engine has one that has not ended."""
        with self._lock():
            if any(job.engine == engine and not job.ended for job in self.statuses()):
                return False
            with self.redis.pipeline() as writes:
                job = self._best_queue().enqueue_call(
                    "bot.training.worker.work",
                    (engine, minutes),
                    timeout=int(minutes * 60) + OVERHEAD,
                    result_ttl=_KEPT,
                    failure_ttl=_KEPT,
                    pipeline=writes,
                )
                writes.hset(_ACTIVE, job.id, engine)
                writes.execute()
            return True

    def _fetch(self, job_id: str) -> Job:
        return Job.fetch(job_id, self.redis, serializer=JSONSerializer)

    def statuses(self) -> list[JobStatus]:
        active = self.redis.hgetall(_ACTIVE).items()
        return [self._status(job_id.decode(), engine.decode()) for job_id, engine in active]

    def _status(self, job_id: str, engine: str) -> JobStatus:
        try:
            job = self._fetch(job_id)
        except NoSuchJobError:
            return JobStatus(
                job_id, engine, "failed", report={"error": "The job is gone from Redis."}
            )
        status = job.get_status(refresh=False)
        if status == RQStatus.QUEUED:
            return JobStatus(job_id, engine, "queued")
        if status in (RQStatus.CANCELED, RQStatus.STOPPED):
            return JobStatus(job_id, engine, "cancelled")
        if status == RQStatus.STARTED and self._is_alive(job):
            return JobStatus(job_id, engine, "running", job.meta.get("progress", 0.0))
        report = job.return_value() or {
            "error": "Its worker was killed, or ran out of time or memory."
        }
        return JobStatus(
            job_id, engine, "failed" if "error" in report else "finished", report=report
        )

    def _is_alive(self, job: Job) -> bool:
        """A worker that is starved or paused sends no heartbeat, but it keeps its connection."""
        if _is_recent(job.last_heartbeat or job.started_at):
            return True
        if self.redis.pubsub_numsub(PUBSUB_CHANNEL_TEMPLATE % job.worker_name)[0][1]:
            return True
        missed = keys.key("jobs", "missed", job.id, job.last_heartbeat)
        self.redis.set(missed, time.time(), nx=True, ex=_KEPT)
        return time.time() < float(self.redis.get(missed)) + GRACE

    def reroute(self) -> None:
        """Move waiting jobs to the GPU workers if any is alive, and away from them if none is."""
        with self._lock():
            best = self._best_queue()
            other = self._queues[CPU if best.name == GPU else GPU]
            for job in other.get_jobs():
                if other.remove(job):
                    best.enqueue_job(job)

    def cancel(self) -> bool:
        going = [status for status in self.statuses() if not status.ended]
        for status in going:
            with suppress(InvalidJobOperation, NoSuchJobError):
                job = self._fetch(status.id)
                if status.status == "queued" or not _is_recent(job.last_heartbeat):
                    job.cancel()
                else:
                    send_stop_job_command(self.redis, status.id, serializer=JSONSerializer)
        return bool(going)

    def close(self, job_id: str) -> None:
        """Forget a job that has been reported on. Any worker that is still at it will stop."""
        self.redis.pipeline().set(closed_key(job_id), 1, ex=_KEPT).hdel(_ACTIVE, job_id).execute()
