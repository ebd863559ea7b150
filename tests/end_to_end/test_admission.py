"""Who is refused, and what they get all the same."""

import asyncio

import pytest

from bot import pipeline
from bot.messages import Message
from bot.queue import admission
from bot.queue.inbox import Inbox
from bot.state import keys
from bot.state.conversations import DAILY
from tests.support import in_process
from tests.support.in_process import settle

CRY, NOON = "I want to kill myself", 1_800_000_000


@pytest.fixture
def redis(redis_server):
    with redis_server.client() as client:
        yield client


@pytest.fixture(scope="module")
def caring():
    return str(asyncio.run(pipeline.screen(Message(1, 1, "", CRY))).text)


def texts(api, chat):
    return [post.text for post in api.posts[chat]]


@pytest.mark.parametrize("reason", ["a lot at once", "very busy", "is private"])
def test_a_refused_cry_for_help_gets_the_caring_reply(
    api, redis_server, redis, tmp_path, monkeypatch, caring, reason
):
    async def busy(_):
        return 5000

    if reason == "very busy":
        monkeypatch.setattr(Inbox, "size", busy)
    allowed = "2" if reason == "is private" else ""
    with in_process.running(tmp_path, api, redis_server.url, quota=1, allowed=allowed):
        for text in ("/reset", "/reset", "/reset", *[CRY] * 6):
            api.say(1, text, date=NOON)
        sender = api.message(1, "")["from"]
        for n in range(6):  # the first three are within the quota
            api.update(inline_query={"id": str(n), "from": sender, "query": CRY, "offset": ""})
        api.update(guest_message=api.message(-9, "/poem", user=1, guest_query_id="a", date=NOON))
        api.update(guest_message=api.message(-9, CRY, user=1, guest_query_id="b", date=NOON))
        settle(api, redis)
    notice, *replies = texts(api, 1)[-1 - admission.CARING :]
    assert reason in notice and replies == [caring] * admission.CARING
    (inline,) = api.answered(inline_query_id="5").params["results"]
    for result in (inline, api.answered(guest_query_id="b").params["result"]):
        assert result["input_message_content"]["message_text"] == caring


def test_a_flood_is_read_and_answered_only_so_far(api, redis_server, redis, tmp_path, monkeypatch):
    read = []

    async def screen(message):
        read.append(message)

    monkeypatch.setattr(pipeline, "screen", screen)
    monkeypatch.setattr(admission, "SCREENED", 5)
    with in_process.running(tmp_path, api, redis_server.url, allowed=2):
        for text in ["hello"] * 20 + ["/forget"] * 20:
            api.say(1, text, date=NOON)
        settle(api, redis)
    assert len(read) == 5 + 1 and len(api.posts[1]) == 2  # one notice, and one /forget


def test_a_quota_goes_by_when_a_message_was_sent(api, redis_server, redis, tmp_path):
    for n in range(25):
        api.say(1, "/reset", date=NOON + 1800 * n)
    with in_process.running(tmp_path, api, redis_server.url):
        settle(api, redis)
    assert ["cleared" in text for text in texts(api, 1)] == [True] * 25


def test_leaving_always_works_and_the_rest_stops(api, redis_server, redis, tmp_path):
    with in_process.running(tmp_path, api, redis_server.url, quota=2):
        poem = api.ask(1, "/poem")
        for chat in (1, 2, 3):
            api.ask(chat, "/daily 08:00", date=NOON)
        for text in ("/prime poem 春眠不觉晓", "/poem", "/poem", "/daily off", "/forget"):
            api.say(3, text, date=NOON)
        settle(api, redis)
        assert "a lot at once" in texts(api, 3)[2] and "No more" in texts(api, 3)[3]
        assert not redis.keys(keys.of_chat(3, "*"))
    with in_process.running(tmp_path, api, redis_server.url, allowed=2):
        assert "private" in api.press(poem, "👍") and not redis.keys(keys.key("votes", "*"))
        redis.zadd(DAILY, {1: 1, 2: 2})
        assert api.post(2, 1).text.startswith("《")
        assert "No more" in api.ask(1, "/daily off").text and not redis.zscore(DAILY, 1)
        assert "erased" in api.ask(1, "/forget").text and len(api.posts[1]) == 4
        assert not redis.keys(keys.of_chat(1, "*"))


def test_an_allowed_group_is_served_as_a_supergroup_too(api, redis_server, redis, tmp_path):
    redis.hset(keys.of_chat(-5, "options"), mapping={"chance": 7, "zone": "Tokyo"})
    redis.hset(keys.of_chat(-500, "options"), "zone", "Lima")
    with in_process.running(tmp_path, api, redis_server.url, allowed=-5):
        api.say(-500, "", migrate_from_chat_id=-5)
        assert "cleared" in api.ask(-500, "/reset", user=1).text
        assert "private" in api.ask(-600, "/reset", user=1).text
    options = redis.hgetall(keys.of_chat(-500, "options"))
    assert (options["chance"], options["zone"]) == ("7", "Lima")
