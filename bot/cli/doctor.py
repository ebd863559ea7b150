"""`nightquill doctor`: finds the usual mistakes, and says how to mend each."""

import asyncio
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer
from dotenv import dotenv_values

from bot import settings
from bot.settings import Settings
from bot.training import worker
from checkpoints.format import Damaged
from engines import registry
from engines.protocol import UserError

OK, NOTE, FAULT = "ok", "note", "FAULT"
Finding = tuple[str, str]
_ROOM = 500 * 2**20  # a job needs this much for its downloads, its progress and the new model


def _settings(chosen: Settings) -> Iterator[Finding]:
    known = [f"NIGHTQUILL_{name.upper()}" for name in Settings.model_fields]
    for name in {*os.environ, *dotenv_values(".env", encoding="utf-8-sig")}:
        if name.startswith("NIGHTQUILL_") and name not in known:
            yield (
                FAULT,
                f"{name} is no setting. Did you mean {get_close_matches(name, known, 1, 0)[0]}?",
            )
    if chosen.corpus_mirror and not chosen.corpus_mirror.is_dir():
        yield (
            FAULT,
            f"There is no {chosen.corpus_mirror}. Mend NIGHTQUILL_CORPUS_MIRROR, or unset it.",
        )
    if chosen.admins:
        yield OK, f"{len(chosen.admins)} operator(s)"
    else:
        yield NOTE, "Nobody may use /retrain or /status. Put your user id in NIGHTQUILL_ADMINS."


def _telegram(chosen: Settings) -> Iterator[Finding]:
    if not chosen.token:
        yield (
            FAULT,
            "There is no token. Get one from @BotFather, and put NIGHTQUILL_TOKEN=... in .env.",
        )
        return
    from bot.platforms.telegram.client import identity

    me = asyncio.run(identity(chosen))
    yield OK, f"the token is @{me.username}'s"
    if not me.can_read_all_group_messages:
        yield (
            NOTE,
            f"Privacy mode is on. In groups, only replies and commands such as /chat@{me.username} "
            "are sure to arrive. To change that, send /setprivacy to @BotFather and add the bot "
            "to the group again.",
        )
    if not me.supports_inline_queries:
        yield NOTE, "Inline mode is off. To turn it on, send /setinline to @BotFather."
    if not me.supports_guest_queries:
        yield NOTE, "Guest mode is off. To turn it on, open the bot's settings in @BotFather."


def _redis(chosen: Settings) -> Iterator[Finding]:
    from redis import ResponseError

    from bot.state import redis_server
    from bot.training.jobs import Jobs

    with ExitStack() as stack:
        if not (chosen.home / "redis").exists():  # a new folder stays empty, for a restore
            scratch = Path(stack.enter_context(TemporaryDirectory()))
            chosen = chosen.model_copy(update={"home": scratch})
        url, private = stack.enter_context(redis_server.running(chosen))
        jobs = Jobs(url)
        info: dict[str, Any] = stack.enter_context(jobs.redis).info()
        yield OK, f"{'private Redis' if private else 'Redis'} {info['redis_version']}"
        if not info["aof_enabled"]:
            yield (
                FAULT,
                "Redis would lose messages in a restart. Set appendonly yes in its configuration.",
            )
        if info["maxmemory"] and info["maxmemory_policy"] != "noeviction":
            yield FAULT, "Redis may evict users' data. Set maxmemory-policy noeviction."
        try:
            devices = jobs.workers()
        except ResponseError:
            devices = []
        if devices:
            yield OK, f"workers on: {', '.join(devices)}"
        elif not worker.can_train():
            yield NOTE, f"No worker is running, and none can run here. {worker.NEEDS_TRAIN}"
        else:
            yield (
                NOTE,
                "No worker is running. nightquill run starts one; so does nightquill worker.",
            )


def _store(chosen: Settings) -> Iterator[Finding]:
    store = chosen.store()
    store.probe()
    yield OK, "the store can be written"
    if chosen.home.exists() and shutil.disk_usage(chosen.home).free < _ROOM:
        yield FAULT, f"Training needs {_ROOM >> 20} MB of free disk in {chosen.home}. Make room."
    for name, spec in registry.ENGINES.items():
        try:
            yield OK, f"{name} model {spec.load(store.load(name)).version}"
        except Damaged as error:
            said = str(error).rstrip(".")
            yield (
                FAULT,
                f"{said}. To go back, run: nightquill models rollback {name}",
            )


def _gpu(chosen: Settings) -> Iterator[Finding]:
    device = worker.find_device()
    if device == "CPU" and shutil.which("nvidia-smi"):
        yield NOTE, "There is an NVIDIA driver, but TensorFlow finds no GPU. Install the gpu extra."
    else:
        yield OK, f"training here would use: {device}"


def doctor() -> None:
    """Check the token, privacy mode, Redis, the store, the models, workers and the GPU."""
    chosen, faults = settings.load(), 0
    for check in (_settings, _telegram, _redis, _store, _gpu):
        findings: list[Finding] = []
        try:
            findings.extend(check(chosen))
        except UserError as error:
            findings.append((FAULT, str(error)))
        except OSError as error:
            findings.append(
                (
                    FAULT,
                    f"{str(error).rstrip('.')}. Check NIGHTQUILL_HOME, NIGHTQUILL_STORE_URL "
                    "and their permissions.",
                )
            )
        for level, words in findings:
            faults += level == FAULT
            print(f"{level:5} {words}")
    raise typer.Exit(bool(faults))
