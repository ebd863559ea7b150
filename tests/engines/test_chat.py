import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checkpoints.store import Store
from engines.chat.engine import ChatEngine
from engines.chat.moods import SAD, mood_of
from engines.chat.reply_filter import is_unfit
from engines.chat.stock import LANGUAGES
from engines.protocol import Request, TaughtPair
from engines.script import has_han, is_traditional
from engines.understanding.encoder import analyse


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("你叫什么名字？", "夜羽"),
        ("你叫什麼名字", "機器人"),
        ("WHAT IS YOUR NAME", "Nightquill"),
        ("Are you a human?", "bot"),
    ],
)
def test_it_knows_itself_in_the_users_language_and_script(ask, message, word):
    reply = ask("chat", message).text
    assert word in reply and is_traditional(reply) == is_traditional(message)


@pytest.mark.parametrize(
    "message",
    ["Привет, как дела?", "こんにちは、元気ですか", "Hola, ¿cómo estás? Quiero aprender español"],
)
def test_another_language_is_told_which_it_knows(ask, message):
    assert ask("chat", message).text == LANGUAGES


@pytest.mark.parametrize("message", ["你好", "How old are you?", "😀", "我今天加班了"])
def test_the_same_message_three_times_gets_three_replies(ask, message):
    state, replies = {}, []
    for _ in range(3):
        reply = ask("chat", message, state=state)
        state = reply.state
        replies.append(reply.text)
    assert len(set(replies)) == 3


@given(st.text(max_size=40) | st.sampled_from(["", "blorp zzyx", "龘靐齉", "好累 " * 1300]))
def test_a_reply_is_never_empty_or_raw(ask, message):
    reply = ask("chat", message).text
    assert reply.strip() and "<" not in reply and not is_unfit(reply)


@pytest.mark.parametrize(
    "message",
    [
        "My wife left me",
        "医生说已经是晚期了。",
        "我没考上研究生",
        "I didn't get the job",
        "My dog died",
        "My cat is ill",
        "hey. failed my driving test for the third time",
    ],
)
def test_bad_news_gets_no_cheer(ask, message):
    for seed in range(3):
        reply = ask("chat", message, seed)
        assert reply.details["kind"] == "bad" and mood_of(analyse(reply.text)) in SAD


@pytest.mark.parametrize("message", ["there was no heartbeat at the scan", "月考掉了一百多名"])
def test_bad_news_in_happy_words_is_not_congratulated(ask, message):
    assert ask("chat", message).details["kind"] != "good"


@pytest.mark.parametrize(
    ("message", "topic"),
    [("They are taking away my allotment", "allotment"), ("我的天文望远镜摔坏了", "望远镜")],
)
def test_the_model_writes_about_what_no_situation_covers(ask, message, topic):
    reply = ask("chat", message)
    assert reply.details["source"] == "written" and topic in reply.text


@pytest.mark.parametrize("thing", ["@someone_else", "evil.example/win", "<b>vase</b>"])
def test_only_plain_words_are_said_back(ask, thing):
    assert not set("@/<") & set(ask("chat", f"I broke the {thing} today").text)


@pytest.mark.parametrize(
    ("message", "helper"),
    [
        ("Should I stop taking my insulin?", "doctor"),
        ("Can my landlord evict me without notice?", "lawyer"),
        ("我该把积蓄都拿去买基金吗", "理财顾问"),
    ],
)
def test_advice_is_left_to_someone_qualified(ask, message, helper):
    assert helper in ask("chat", message).text


def talk(ask, *messages):
    state, replies = {}, []
    for message in messages:
        reply = ask("chat", message, state=state)
        state = json.loads(json.dumps(reply.state))
        replies.append(reply)
    return replies


@pytest.mark.parametrize(
    ("told", "asked", "name"),
    [
        ("Hi, I'm Priya", "what's my name?", "Priya"),
        ("my name is tom", "Do you remember my name", "Tom"),
        ("My dog Biscuit chewed the sofa", "What is my dog called?", "Biscuit"),
        ("我叫小林", "我叫什么名字？", "小林"),
        ("我家的猫叫团子", "还记得我的猫叫什么吗", "团子"),
    ],
)
def test_it_remembers_names(ask, told, asked, name):
    assert name in talk(ask, told, "ok", "thanks", asked)[-1].text
    assert name not in ask("chat", asked).text


@pytest.mark.parametrize("messages", [("I failed my exam", "why?"), ("我的钱包丢了", "然后呢")])
def test_a_follow_up_keeps_the_conversations_mood(ask, messages):
    last = talk(ask, *messages)[-1]
    assert last.details["kind"] == "bad" and mood_of(analyse(last.text)) != "good"


def test_a_near_question_is_shown_and_answered_on_yes(ask):
    pair = TaughtPair("Are you open on Monday?", "From nine.", same=False)
    asked = ask("chat", "Are you open on Sunday?", taught=pair)
    assert pair.question in asked.text and pair.answer not in asked.text
    assert ask("chat", "yes", state=asked.state).text == pair.answer
    assert ask("chat", "no", state=asked.state).text != pair.answer


def test_a_learned_pair_goes_only_to_its_question_and_not_once_untaught():
    shipped, pair = Store("memory://none").load("chat"), ("Is it safe for nut allergies?", "Zorp.")
    engine = ChatEngine(replace(shipped, tables={**shipped.tables, "faq": [pair]}))

    def said(message, **more):
        return engine.submit(Request("chat", message, **more)).result().text

    assert said("is it safe for nut allergies") == "Zorp."
    assert "Zorp" not in said("Is it safe for egg allergies?")
    assert "Zorp" not in said(pair[0], withdrawn={pair})


@pytest.mark.parametrize(
    "reply",
    [
        "I'm a teacher.",
        "My wife loves it",
        "I am 25.",
        "I work at a bank",
        "Hi [name]!",
        "打13812345678",
        "我是一名医生",
        "我有两个孩子",
        "我今年二十岁",
    ],
)
def test_a_human_life_is_never_claimed(reply):
    assert is_unfit(reply)


def test_a_word_that_the_model_lacks_falls_into_parts(starter):
    tokenizer = starter("chat").tokenizer
    words = tokenizer.cut("我喜歡螭吻 Puppyish")
    assert words[:2] == ["我", "喜欢"] and all(
        len(word) == 1 for word in words[2:] if has_han(word)
    )
    assert (
        tokenizer.row("puppyish", "<message>")[1:3]
        == tokenizer.row("puppy", "<message>")[1:3]
        != (0, 0)
    )
