"""The inbox, the dispatcher and the job queue, in this process and on a real Redis."""

import asyncio
import logging
import time
from dataclasses import replace

import pytest
from rq import Worker
from rq.serializers import JSONSerializer

from bot import commands
from bot.commands.context import opened
from bot.messages import Answer, Message
from bot.ops import logs
from bot.platforms.telegram import client
from bot.platforms.telegram.delivery import Telegram
from bot.platforms.telegram.sender import Sender
from bot.queue.dispatcher import TRIES, Dispatcher
from bot.queue.inbox import Inbox
from bot.queue.tasks import Task
from bot.settings import Settings
from bot.state import fencing, keys
from bot.state.conversations import CONVERSATION, PURGES, Conversations
from bot.state.redis_clients import connect
from bot.state.redis_server import PrivateServer
from bot.training import jobs
from checkpoints.store import STARTER, Store
from tests.support import in_process
from tests.support.bot_api import OPERATOR, TOKEN, until


def task(name, chat, command="reset"):
    return Task(name, "request", Message(chat, chat, command, "private words"))


async def lapse(redis, claim):
    await redis.zadd(keys.key("inbox", "ready"), {claim.queue: 0})


def test_a_chat_queue_is_one_replicas_until_its_lease_runs_out(redis_server):
    async def scenario():
        async with connect(redis_server.url) as redis:
            inbox = Inbox(redis)
            for name, chat in (("a", 1), ("b", 1), ("a", 1), ("c", 2)):
                await inbox.put(task(name, chat))
            first, other = await inbox.claim(10)
            assert (first.task.id, other.task.id, await inbox.size()) == ("a", "c", 3)
            await inbox.renew([first, other], 1000)
            assert await inbox.claim(10) == []
            await inbox.record(first, sent=1)
            await inbox.renew([first], 0)
            assert await inbox.claim(10) == []  # its holder gets one more term
            await lapse(redis, first)
            (again,) = await inbox.claim(10)
            assert (again.task.id, again.tries, again.sent) == ("a", 2, 1)
            with pytest.raises(fencing.LeaseLost):
                await inbox.finish(first)
            assert await inbox.renew([first]) == 0 and await inbox.size() == 3
            await inbox.finish(again)
            assert [claim.task.id for claim in await inbox.claim(10)] == ["b"]

    asyncio.run(scenario())


def test_a_replica_that_lost_its_lease_writes_nothing(redis_server):
    async def scenario():
        async with connect(redis_server.url) as redis:
            inbox, conversations = Inbox(redis), Conversations(redis)
            await inbox.put(task("a", 1))
            (stale,) = await inbox.claim(1)
            await inbox.release(stale, 0)
            (current,) = await inbox.claim(1)

            async def finish(claim, text):
                conversations.remember(writes := redis.pipeline(), 1, 1, "poem", {"text": text})
                await inbox.finish(claim, writes)

            await finish(current, "newer")
            with pytest.raises(fencing.LeaseLost):
                await finish(stale, "older")
            fencing.lease.set(stale.lease)
            with pytest.raises(fencing.LeaseLost):
                await conversations.set_prime(1, 1, "poem", "older")
            known = await conversations.recall(1, 1)
            assert known.states == {"poem": {"text": "newer"}} and not known.primes

    asyncio.run(scenario())


def test_a_rollback_that_is_interrupted_does_not_happen_twice(
    api, redis_server, tmp_path, monkeypatch
):
    store, roll_back = Store(str(tmp_path)), Store.roll_back
    for version in ("v1", "v2"):
        store.add(replace(store.load("poem", STARTER), version=version))
        store.promote("poem", version)

    def then_lose_the_lease(self, engine):
        version = roll_back(self, engine)
        with redis_server.client() as redis:
            redis.pipeline().delete(fencing.HOLDERS).zadd(
                keys.key("inbox", "ready"), {OPERATOR: 0}
            ).execute()
        return version

    monkeypatch.setattr(Store, "roll_back", then_lose_the_lease)
    with in_process.running(tmp_path, api, redis_server.url, admins=OPERATOR):
        assert "may have taken effect" in api.ask(OPERATOR, "/rollback poem").text
    assert store.pointer("poem").version == "v1" and len(api.posts[OPERATOR]) == 1


def test_an_update_that_keeps_failing_is_set_aside(
    api, redis_server, tmp_path, monkeypatch, capsys
):
    tries = []

    async def broken(context, message):
        tries.append(message)
        raise ValueError(f"{message.text} {TOKEN}")

    async def scenario():
        settings = Settings(token=TOKEN, api_url=api.url, home=tmp_path, _env_file=None)
        async with opened(settings, redis_server.url) as context, client.make(settings) as bot:
            inbox = Inbox(context.redis)
            await inbox.put(task("bad", 1, "broken"))
            await inbox.put(task("good", 1))
            dispatcher = asyncio.create_task(
                Dispatcher(
                    context, inbox, Telegram(context, bot, inbox, Sender(context.redis, bot))
                ).run()
            )
            await asyncio.to_thread(until, lambda: len(api.posts[1]) == 2)
            dispatcher.cancel()
            return await context.redis.keys(keys.of_chat(1, "aside", "*"))

    monkeypatch.setitem(commands._OWN, "broken", commands.Command(broken, ""))
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.configure("DEBUG")
    assert len(asyncio.run(scenario())) == 1 and len(tries) == TRIES
    assert "cleared" in api.posts[1][0].text and "went wrong" in api.posts[1][1].text
    log = capsys.readouterr().err
    assert "ValueError" in log and "private words" not in log and TOKEN not in log


@pytest.mark.parametrize("mishap", ["the send fails", "the lease lapses"])
def test_a_command_runs_once_however_often_it_is_sent(
    api, redis_server, tmp_path, monkeypatch, mishap
):
    runs, sends, send = [], [], Telegram.send

    async def counted(context, message):
        runs.append(message)
        return Answer(f"run {len(runs)}")

    async def unlucky(self, claim, answers):
        sends.append(claim.holder)
        if len(sends) == 1 and mishap == "the send fails":
            raise ConnectionResetError
        if len(sends) == 1:
            lapse = self._context.redis.pipeline().hdel(keys.key("inbox", "holders"), claim.queue)
            await lapse.zadd(keys.key("inbox", "ready"), {claim.queue: 0}).execute()
        await send(self, claim, answers)

    monkeypatch.setitem(commands._OWN, "count", commands.Command(counted, "count"))
    monkeypatch.setattr(Telegram, "send", unlucky)
    with in_process.running(tmp_path, api, redis_server.url):
        assert api.ask(1, "/count").text == "run 1"
    assert len(runs) == len(api.posts[1]) == 1 and len(set(sends)) == 2


def test_conversations_expire_and_forgetting_reaches_the_files(tmp_path):
    def on_disk():
        files = list((tmp_path / "redis").rglob("*.aof*"))
        return any(b"Zinnia" in file.read_bytes() for file in files if file.exists())

    async def scenario(url):
        async with connect(url) as redis:
            conversations, writes = Conversations(redis), redis.pipeline()
            conversations.remember(writes, -5, 1, "story", {"text": "Zinnia"})
            await writes.execute()
            await conversations.set_prime(1, 1, "story", "Zinnia")
            await conversations.set_prime(11, 11, "story", "Another user's")
            assert await redis.ttl(keys.of_member(-5, 1, "talk")) == pytest.approx(
                CONVERSATION, abs=60
            )
            assert await redis.ttl(keys.of_member(1, 1, "prime")) == -1 and on_disk()
            await conversations.forget(1)
            await conversations.purge(time.time() + 100)
            await asyncio.to_thread(until, lambda: not on_disk())
            assert (await conversations.recall(11, 11)).primes

    server = PrivateServer(tmp_path)
    with server.shared():
        asyncio.run(scenario(server.url))


def test_forgetting_spares_a_group_and_the_quota(redis_server):
    async def scenario():
        async with connect(redis_server.url) as redis:
            conversations, counter = Conversations(redis), keys.of_user(1, "minute", "asked")
            await conversations.set_options(-5, chance=3)
            await redis.set(counter, 19, ex=1000)
            for user in (-5, 1, 2):  # an anonymous admin goes by the group's id
                await conversations.set_prime(-5, user, "story", "Zinnia")
            await conversations.forget(-5)
            await conversations.forget(1)
            kept = {keys.of_chat(-5, "options"), keys.of_member(-5, 2, "prime"), counter, PURGES}
            assert set(await redis.keys()) == kept

    asyncio.run(scenario())


def test_logs_hide_tokens_but_not_the_ids_of_updates(monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.configure("INFO")
    logging.getLogger("bot").info("424242:10000001:sorry /bot%s/ 424242:1234567-abc", TOKEN)
    assert capsys.readouterr().err.endswith("424242:10000001:sorry /bot<token>/ <token>\n")


def test_logs_name_each_cause_unless_it_may_quote_a_user(monkeypatch, capsys, redis_server):
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.configure("INFO")
    secret = "Zin" + "nia"
    try:
        try:
            with redis_server.client() as client:
                client.pipeline().set("a", 1).hset("a", "b", secret).execute()
        except Exception as error:
            raise KeyError(secret) from error
    except KeyError:
        logging.getLogger("bot").exception("It failed")
    log = capsys.readouterr().err
    assert "WRONGTYPE" in log and "KeyError" in log and secret not in log


def test_gpu_workers_get_the_job_while_any_is_alive(redis_server):
    queue = jobs.Jobs(redis_server.url)

    def waiting():
        return [queue.redis.llen(f"rq:queue:{name}") for name in (jobs.CPU, jobs.GPU)]

    with queue.redis:
        assert [queue.submit("poem", 1) for _ in range(2)] == [True, False] and waiting() == [1, 0]
        worker = Worker(
            [jobs.GPU, jobs.CPU], "far@H100", connection=queue.redis, serializer=JSONSerializer
        )
        worker.register_birth()
        queue.reroute()
        assert queue.submit("story", 1) and waiting() == [0, 2] and queue.workers() == ["H100"]
        worker.register_death()
        queue.reroute()
        assert waiting() == [2, 0] and queue.cancel()
        assert {standing.status for standing in queue.statuses()} == {"cancelled"}
