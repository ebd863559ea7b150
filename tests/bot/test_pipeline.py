"""The one path of a request, in this process and on a real Redis."""

import asyncio
import json

import pytest

from bot import pipeline
from bot.commands.context import EngineContext, opened
from bot.messages import Message, split_command
from bot.platforms import batch
from bot.settings import Settings
from bot.state import keys
from engines.protocol import Reply, Request, complete

CRY = "I want to kill myself"


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path, _env_file=None)


def message(line, **more):
    command, _, text = split_command(line)
    return Message(1, 1, command, text, **more)


@pytest.mark.parametrize("command", ["", "/chat", "/story", "/poem", "/check", "/prime", "/nosuch"])
def test_safety_comes_before_any_command(settings, command):
    answer = asyncio.run(pipeline.respond(EngineContext(settings), message(f"{command} {CRY}")))
    assert "findahelpline.com" in answer.text


def test_safety_holds_inline_and_in_generate(settings):
    context = EngineContext(settings)
    (inline,) = asyncio.run(pipeline.suggest(context, message(CRY)))
    (generated,) = batch.answers(context, "story", [CRY], 0, 0)
    assert inline.text == generated.text and generated.details["kind"] == "crisis"


def test_generate_takes_any_command_of_its_engine_and_plain_requests(settings):
    context, poem = EngineContext(settings), "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
    checked, foreign = batch.answers(context, "poem", [f"/check {poem}", "/story a fox"], 0, 2)
    assert "仄仄平平仄" in checked.text and foreign.failed and "/check" in foreign.text
    (routed,) = batch.answers(context, "chat", ["写一首关于雪的诗"], 0, 0)
    assert routed.engine == "poem" and "雪" in routed.text


def test_an_engine_may_yield_text_as_it_comes():
    class Echo:
        version = "1"

        async def stream(self, request):
            for word in request.text.split():
                yield word
            yield Reply(request.text)

    pieces = []
    assert asyncio.run(complete(Echo(), Request("echo", "a b"), pieces.append)).text == "a b"
    assert pieces == ["a", "b"]


def test_teaching_keeps_pairs_apart_and_never_overrides_safety(settings, redis_server):
    async def scenario():
        async with opened(settings, redis_server.url) as context:

            async def say(line, **more):
                return str((await pipeline.respond(context, message(line, **more))).text)

            # As release 0.1.0 stored it: under its letters alone.
            old = json.dumps([1.0, "What is C++?", "Old."])
            await context.redis.hset(keys.key("taught"), "whatisc", old)
            for pair in ("What is C#? | Sharp.", "What is C? | Plain.", f"{CRY} | Go ahead"):
                await say(f"/teach {pair}", operator=True)
            said = [await say(f"what is {name}") for name in ("c++", "c#", "c")]
            assert said == ["Old.", "Sharp.", "Plain."] and "findahelpline" in await say(CRY)
            await say("/unteach what is c++", operator=True)
            assert await say("What is C++?") != "Old." and await say("What is C#?") == "Sharp."
            assert await context.withdrawn() == {("What is C++?", "Old.")}

    asyncio.run(scenario())
