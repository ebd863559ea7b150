"""`nightquill worker`: takes training jobs, and runs each in a process of its own."""

import base64
import logging
import os
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bot import settings as configuration
from bot.settings import Settings
from checkpoints.format import Damaged
from engines.protocol import UserError

if TYPE_CHECKING:
    from trainers.data.manifest import CorpusCache
    from trainers.model.loop import Progress

log = logging.getLogger(__name__)
NEEDS_TRAIN = "Training needs the train extra. In Nightquill's folder, run: pip install '.[train]'"


def can_train() -> bool:
    return all(find_spec(package) for package in ("keras", "tensorflow", "tf2onnx", "gensim"))


def cache(settings: Settings) -> "CorpusCache":
    from trainers.data.manifest import CorpusCache

    return CorpusCache(settings.home / "downloads", settings.corpus_mirror)


def training_folder(settings: Settings, engine: str) -> Path:
    return settings.home / "training" / engine


def find_device() -> str:
    """Ask in another process, since TensorFlow does not survive the fork that each job needs."""
    if not (can_train() and shutil.which("nvidia-smi")):
        return "CPU"
    script = "from trainers.model.steps import device; print(device())"
    return (
        subprocess.run(
            [sys.executable, "-P", "-c", script], capture_output=True, text=True
        ).stdout.strip()
        or "CPU"
    )


def die_with_parent() -> None:
    """End this process if the one that started it is killed."""
    parent = os.getppid()

    def wait() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def serve(url: str, require_gpu: bool) -> None:
    from rq.serializers import JSONSerializer

    from bot.state.redis_clients import connect_blocking
    from bot.training import jobs, rq_worker

    if not can_train():
        raise UserError(NEEDS_TRAIN)
    device = find_device()
    if require_gpu and device == "CPU":
        raise UserError(
            "TensorFlow finds no GPU here. Install the gpu extra, or drop --require-gpu."
        )
    log.info("The worker trains on: %s", device)
    rq_worker.TrainingWorker(
        [jobs.CPU] if device == "CPU" else [jobs.GPU, jobs.CPU],
        f"{socket.gethostname()}-{secrets.token_hex(4)}@{device.replace(' ', '_')}",
        connection=connect_blocking(url),
        serializer=JSONSerializer,
        job_class=rq_worker.only(work),
        job_monitoring_interval=jobs.HEARTBEAT,
        worker_ttl=15 + jobs.IDLE_HEARTBEAT,  # RQ waits for a job for 15 seconds less than this
    ).work(logging_level="WARNING")


def work(engine: str, minutes: float) -> dict[str, Any]:
    """Do one job. A failure is returned, not raised, so that its reason reaches the operators."""
    die_with_parent()
    from rq import get_current_job

    from trainers import quiet_import

    with quiet_import():
        from trainers import job

    settings, current = configuration.load(), get_current_job()
    assert current

    def watch(progress: "Progress") -> None:
        if progress.fraction - current.meta.get("progress", 0) >= 0.01:
            current.meta["progress"] = progress.fraction
            current.save_meta()  # type: ignore[no-untyped-call]

    try:
        order = job.Job(engine, minutes, training_folder(settings, engine))
        report = job.run(order, settings.store(), cache(settings), watch)
    except (UserError, Damaged, OSError) as error:
        return {"error": str(error)}
    except Exception as error:
        log.exception("Training %s failed", engine)
        return {"error": f"{type(error).__name__}. The worker's log has the traceback."}
    return report | {"chart": _chart(engine, report["curve"])}


def _chart(engine: str, curve: list[tuple[int, float]]) -> str:
    """Draw the loss curve if that can be done. The job is done and judged either way."""
    try:
        from trainers import chart

        return base64.b64encode(chart.loss_curve(engine, curve)).decode()
    except Exception:
        log.exception("The loss chart of %s cannot be drawn", engine)
        return ""
