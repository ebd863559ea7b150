"""The operators' commands."""

import asyncio
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE, STDOUT

from bot.commands.context import Context
from bot.messages import Answer, Button, Message, Text
from bot.training import corpora as files
from bot.training import worker
from bot.training.jobs import JobStatus
from engines import registry
from engines.protocol import LazyText, UserError


def queue_training(context: Context, engine: str, only_if_due: bool = False) -> bool:
    files.collect(context.settings, context.store, engine)
    if only_if_due and not context.store.is_due(engine):
        return False
    return context.jobs.submit(engine, context.settings.retrain_minutes)


def _job_line(job: JobStatus) -> LazyText:
    if job.status == "queued":
        return LazyText("{engine}: waiting for a worker", engine=job.engine)
    return LazyText(
        "{engine}: training, {percent}% done", engine=job.engine, percent=round(100 * job.progress)
    )


async def _going(context: Context) -> list[Text]:
    return [
        _job_line(job) for job in await asyncio.to_thread(context.jobs.statuses) if not job.ended
    ]


async def retrain(context: Context, message: Message) -> Answer:
    word = message.text.lower()
    notes: list[Text] = []
    if word == "cancel":
        found = await asyncio.to_thread(context.jobs.cancel)
        return Answer(
            LazyText("Training is cancelled.") if found else LazyText("Nothing is training.")
        )
    if word != "progress":
        if word:
            registry.spec(word)
        for engine in [word] if word else registry.ENGINES:
            if not await asyncio.to_thread(queue_training, context, engine):
                notes.append(LazyText("{engine} already has a job.", engine=engine))
    if not (going := await _going(context)):
        return Answer(LazyText("Nothing is training."))
    if not await asyncio.to_thread(context.jobs.workers):
        notes.append(LazyText("No worker is running. Start one with: nightquill worker"))
        notes += [] if worker.can_train() else [worker.NEEDS_TRAIN]
    cancel: list[list[Button]] = [[(LazyText("Cancel"), "/retrain cancel")]]
    return Answer(
        title=LazyText("Training"), notes=(*going, *notes), buttons=cancel, menu=True, watching=True
    )


async def status(context: Context, message: Message) -> Answer:
    lines = []
    for name in registry.ENGINES:
        stored = await asyncio.to_thread(context.store.versions, name)
        live = (await context.engine(name)).version if stored else None
        for version in stored:
            up, down = await context.conversations.votes(name, version)
            if version == live or up or down:
                lines.append(
                    f"{'●' if version == live else '○'} {name} {version}  👍 {up}  👎 {down}"
                )
    devices = await asyncio.to_thread(context.jobs.workers)
    workers = LazyText("Workers: {devices}", devices=", ".join(devices) or "0")
    return Answer(
        "\n".join(lines), LazyText("Models (● is live)"), (workers, *await _going(context))
    )


async def rollback(context: Context, message: Message) -> Answer:
    engine = message.text.lower()
    registry.spec(engine)
    done = await asyncio.to_thread(files.roll_back, context.settings, context.store, engine)
    await asyncio.to_thread(context.models.refresh)
    return Answer(done)


async def corpora(context: Context, message: Message) -> Answer:
    words = message.text.split(None, 2)
    if message.file:
        return await _add(words[-1].lower() if words else "", *message.file)
    if len(words) == 3 and words[0] == "remove":
        _, engine, name = words
        registry.spec(engine)
        await asyncio.to_thread(files.remove, context.settings, context.store, engine, name)
        return Answer(
            LazyText("Removed. The next {engine} model will have no trace of it.", engine=engine)
        )
    listed = map(" ".join, await asyncio.to_thread(files.listing, context.settings, context.store))
    usage = LazyText(
        "To add one, send a file with one of these as its caption: {engines}. "
        "To remove one: /corpora remove ENGINE NAME.",
        engines=", ".join(registry.ENGINES),
    )
    return Answer("\n".join(listed) or LazyText("You have added no corpora."), notes=(usage,))


async def _add(engine: str, name: str, content: bytes) -> Answer:
    """Have the CLI read the file, which keeps the trainers and their memory out of the bot."""
    if engine not in registry.ENGINES:
        raise UserError(
            "Send the file again, with one of these as its caption: {engines}.",
            engines=", ".join(registry.ENGINES),
        )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, Path(name).name.lstrip(".")[-80:] or "corpus.txt")
        await asyncio.to_thread(file.write_bytes, content)
        command = (sys.executable, "-P", "-m", "bot", "corpora", "add", engine, str(file))
        child = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=STDOUT)
        return Answer((await child.communicate())[0].decode().strip())
