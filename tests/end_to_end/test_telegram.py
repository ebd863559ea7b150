"""How the bot behaves in Telegram. One bot serves every test, each in chats of its own."""

import asyncio
import io
import time
from itertools import count
from unittest.mock import patch

import pytest
from PIL import Image

from bot.commands import operating
from bot.messages import Answer
from bot.platforms.telegram import documents, polling
from bot.state import keys
from bot.state.conversations import DAILY
from tests.support import in_process
from tests.support.bot_api import ME, OPERATOR, BotApi, Failure, units, until
from tests.support.in_process import settle
from tests.support.processes import RedisServer

ANONYMOUS = 1087968824
_ids = count(100)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home, api = tmp_path_factory.mktemp("home"), BotApi()
    with RedisServer(home) as server, server.client() as redis:
        settings = {
            "admins": f"{OPERATOR},{ANONYMOUS}",
            "blocked_words": "turnip,萝卜",
            "quota": 12,
        }
        with (
            patch.object(polling, "POLL", 1),
            in_process.running(home, api, server.url, **settings) as log,
        ):
            yield api, redis, log
    api.close()


@pytest.fixture
def api(running):
    yield running[0]
    running[0].sabotage = None
    assert running[0].violations == []
    assert "Traceback" not in running[2]()


@pytest.fixture
def redis(running):
    return running[1]


@pytest.fixture
def user():
    return next(_ids)


@pytest.fixture
def group():
    return -next(_ids)


def mention(text, name):
    return {
        "entities": [
            {"type": "mention", "offset": units(text[: text.index(name)]), "length": len(name)}
        ]
    }


def failing(chat, failure, times=10**6):
    attempts = []

    def sabotage(method, params):
        if params.get("chat_id") == chat:
            attempts.append(time.monotonic())
            if len(attempts) <= times:
                raise failure

    return sabotage, attempts


def teach(api, question, answer):
    assert "Learned" in api.ask(OPERATOR, f"/teach {question} | {answer}").text


def test_a_long_reply_is_split_at_a_sentence_and_sent_in_order(api, redis, user):
    answer = " ".join(f"The king counted {n} sheep 🐑." for n in range(150))
    teach(api, "How many sheep were counted?", answer)
    api.say(user, "How many sheep were counted?")
    settle(api, redis)
    first, second = api.posts[user]
    assert first.text.endswith(".") and f"{first.text} {second.text}" == answer


def test_echoed_text_stays_text_and_pings_no_one(api, user):
    answer = "🐑 The_cat <b>sat</b> & *told* @someone"
    teach(api, "What did the cat do on the mat?", answer)
    post = api.ask(user, "What did the cat do on the mat?")
    assert post.text == answer and "parse_mode" not in post.params
    assert {"type": "code", "offset": units(answer) - 8, "length": 8} in post.params["entities"]


def test_what_is_not_for_the_bot_gets_silence_and_is_never_stored(api, redis, user, group):
    seen = set(redis.keys(keys.key("inbox", "seen", "*")))
    api.update(edited_message=api.message(user, "/story edited"))
    api.update(channel_post=api.message(group, "/story"))
    api.say(
        group,
        "",
        sticker={
            "file_id": "s",
            "file_unique_id": "s",
            "type": "regular",
            "width": 1,
            "height": 1,
            "is_animated": False,
            "is_video": False,
        },
    )
    api.update(
        message=api.message(group, "/poem") | {"from": ME | {"id": 9, "username": "OtherBot"}}
    )
    for text in ("/story@OtherBot", "/unknown", "just talk among friends"):
        api.say(group, text)
    settle(api, redis)
    assert not api.posts[user] and not api.posts[group]
    assert set(redis.keys(keys.key("inbox", "seen", "*"))) == seen
    assert "/help" in api.ask(group, "/unknown@QuillBot").text


def test_a_mention_counts_in_any_case_and_after_emoji(api, group):
    text = "😀😀 @quillBOT /poem 五绝 月"
    assert "月" in api.ask(group, text[3:], **mention(text[3:], "@quillBOT")).text
    assert api.ask(group, text, **mention(text, "@quillBOT")).text
    assert api.ask(group, "/chat 你叫什么名字").text


def test_answers_go_to_the_right_topic(api, group):
    api.topics.add((group, 55))
    in_topic = api.ask(group, "/reset", message_thread_id=55, is_topic_message=True)
    in_thread = api.ask(group, "/reset", message_thread_id=66)
    assert in_topic.params["message_thread_id"] == 55
    assert "message_thread_id" not in in_thread.params and in_thread.params["reply_parameters"]


def test_a_deleted_message_is_still_answered(api, group):
    api.deleted.add(987654)
    assert api.ask(group, "/reset", message_id=987654).text


def test_state_follows_a_group_that_becomes_a_supergroup(api, redis, user, group):
    api.ask(group, "/prime story Zinnia kept bees", user=user)
    api.say(group, "", migrate_to_chat_id=group * 1000)
    assert "Zinnia" in api.ask(group * 1000, "/prime", user=user).text
    assert not redis.keys(keys.of_chat(group, "*"))


def test_an_answer_follows_a_group_that_moved_meanwhile(api, group):
    api.sabotage, _ = failing(group, Failure(400, "upgraded", migrate_to_chat_id=group * 1000))
    api.say(group, "/reset")
    assert "cleared" in api.post(group * 1000, 0).text


def test_an_anonymous_admin_runs_the_group_but_is_no_operator(api, group):
    anonymous = {"user": ANONYMOUS, "sender_chat": {"id": group, "type": "supergroup"}}
    assert "100%" in api.ask(group, "/chance 100", **anonymous).text
    assert "operators" in api.ask(group, "/status", **anonymous).text
    assert api.ask(group, "nobody asked the bot").text


def test_only_admins_mute_a_group(api, redis, user, group):
    assert "admins" in api.ask(group, "/mute", user=user).text
    api.admins.add((group, user))
    for text in ("/mute", "/poem", "/unmute", "/reset"):
        api.say(group, text, user=user)
    settle(api, redis)
    assert [post.text.split()[1] for post in api.posts[group][1:]] == ["will", "am", "conversation"]


def test_a_429_holds_up_that_chat_alone(api, user):
    api.sabotage, attempts = failing(user, Failure(429, "Too Many Requests", retry_after=1))
    api.say(user, "/reset")
    until(lambda: attempts)
    assert api.ask(next(_ids), "/reset").text and not api.posts[user]
    until(lambda: attempts[1:])
    api.sabotage = None
    assert api.post(user, 0).text and attempts[1] - attempts[0] >= 1


@pytest.mark.parametrize("code", [400, 403])
def test_a_refused_reply_is_dropped_and_logged_once(api, redis, running, user, code):
    api.sabotage, attempts = failing(user, Failure(code))
    before = running[2]().count("dropped")
    api.say(user, "/reset")
    settle(api, redis)
    assert len(attempts) == 1 and running[2]().count("dropped") == before + 1


def test_a_poem_that_was_never_delivered_is_not_remembered(api, redis, user):
    api.sabotage, _ = failing(user, Failure(400), times=1)
    api.say(user, "/poem")
    assert api.ask(user, "/card").method == "sendMessage"


def test_buttons(api, redis, user, group):
    poem = api.ask(group, "/poem 七绝 梅", user=user)
    api.ask(group, "/poem 七律 雪", user=user)
    assert "whoever asked" in api.press(poem, "Another", user=user + 5000)
    assert api.press(poem, "五绝", user=user) == ""
    assert "五绝" in api.post(group, 2).text and "梅" in api.post(group, 2).text
    api.press(poem, "Picture", user=user)
    picture = Image.open(io.BytesIO(api.post(group, 3).params["photo"]))
    assert picture.height > picture.width  # the quatrain's card, and not the later poem's
    assert [api.press(poem, "👍", user=voter) for voter in (user, user, 1)] == [
        "Thank you!",
        "You have already voted.",
        "Thank you!",
    ]
    assert "poem starter  👍 2  👎 0" in api.ask(OPERATOR, "/status").text
    redis.delete(*redis.keys(keys.of_chat(group, "offer", "*")))
    assert "expired" in api.press(poem, "Another", user=user)


def test_a_press_is_answered_while_its_chat_waits(api, user):
    poem = api.ask(user, "/poem")
    release = []

    async def hold():
        while not release:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    api.sabotage = lambda method, params: hold() if params.get("chat_id") == user else None
    api.say(user, "/reset")
    assert api.press(poem, "Picture") == "" and len(api.posts[user]) == 1
    release.append(True)
    assert api.post(user, 2).method == "sendPhoto"


def test_settings_are_buttons_that_rewrite_their_menu(api, user):
    menu = api.ask(user, "/settings")
    api.press(menu, "繁體")
    edit = api.post(user, 1)
    assert (
        edit.method == "editMessageText"
        and edit.message_id == menu.message_id
        and "✓ 繁體" in edit.buttons
    )
    assert "春風" in api.ask(user, "/poem 春风").text


def test_a_burst_keeps_its_order_and_a_flood_gets_one_notice(api, redis, user, group):
    for n in range(20):
        api.say(
            group,
            f"/unteach@QuillBot {n}" if n > 5 else f"/poem 五绝 藏头 {'一二三四五六'[n]}",
            user=user,
        )
    settle(api, redis)
    *poems, notice = api.posts[group]
    assert [post.text[1] for post in poems] == list("一二三四五六")
    assert "a lot at once" in notice.text


def test_inline_results_are_personal_and_hold_no_private_text(api, user):
    api.ask(user, "/prime story Zinnia kept bees")
    found = {}
    for query in ("秋", ""):
        api.update(
            inline_query={
                "id": f"{user}{query}",
                "from": api.message(user, "")["from"],
                "query": query,
                "offset": "",
            }
        )
        (call,) = until(
            lambda q=query: [
                c for c in api.calls if c.params.get("inline_query_id") == f"{user}{q}"
            ]
        )
        assert call.params["is_personal"] and call.params["cache_time"] == 0
        found[query] = [
            result["input_message_content"]["message_text"] for result in call.params["results"]
        ]
    assert "秋" in found["秋"][0]
    assert len(found[""]) > 1 and "Zinnia" not in "".join(found[""])


def test_the_interface_and_its_menus_speak_three_languages(api, user):
    assert "夜羽" in api.ask(user, "/start", language="zh-hans").text
    assert "сказк" in api.ask(next(_ids), "/help", language="ru").text
    until(lambda: sum(call.method == "setMyCommands" for call in api.calls) == 15)
    menus = {
        (c.params["scope"]["type"], c.params.get("language_code")): {
            entry["command"] for entry in c.params["commands"]
        }
        for c in api.calls
        if c.method == "setMyCommands"
    }
    assert "retrain" in menus["chat", "ru"] - menus["all_private_chats", "ru"]
    assert "mute" in menus["all_chat_administrators", None] - menus["all_group_chats", None]


def test_a_daily_poem_comes_once_and_is_due_again_tomorrow(api, redis, user):
    assert "08:05 (Tokyo)" in api.ask(user, "/daily 8:05 Tokyo").text
    due = redis.zscore(DAILY, user)
    assert time.gmtime(due)[3:5] == (23, 5)
    redis.zadd(DAILY, {user: due - 3 * 86400})
    assert api.post(user, 1).text.startswith("《")
    assert until(lambda: redis.zscore(DAILY, user) >= due)
    assert "08:05 (Tokyo)" in api.ask(user, "/daily").text
    assert "No more" in api.ask(user, "/daily off").text and redis.zscore(DAILY, user) is None


def test_blocked_words_are_matched_whole(api, user):
    assert "blocked" in api.ask(user, "/story a TURNIP").text
    assert "blocked" in api.ask(next(_ids), "/poem 蘿蔔").text
    assert "blocked" not in api.ask(next(_ids), "/prime story The turnips grew").text


def test_forget_leaves_nothing(api, redis, group):
    user = 31415926
    api.say(group, "/poem", user=user)
    for text in ("/prime story Zinnia", "/daily 09:00", "/settings length short"):
        api.say(user, text)
    api.press(api.post(group, 0), "👎", user=user)
    api.say(user, "/forget")
    settle(api, redis)
    assert all(0 < redis.ttl(name) <= 60 for name in redis.keys(f"*{user}*"))
    assert not redis.keys(f"*chat*{user}*") and redis.zscore(DAILY, user) is None


def test_taught_pairs_hold_where_they_should(api, user, group):
    api.admins.add((group, user))
    api.ask(group, "/teach When is the club meeting? | On Fridays.", user=user)
    api.ask(OPERATOR, "/teach 店里几点开门？｜九点开门。")
    assert api.ask(group, "/chat when is the club meeting").text == "On Fridays."
    assert api.ask(user, "When is the club meeting?").text != "On Fridays."
    assert api.ask(next(_ids), "店里几点开门").text == "九点开门。"
    assert "Only" in api.ask(next(_ids), "/teach a | b").text
    assert "chat taught.jsonl" in api.ask(OPERATOR, "/corpora").text


def test_an_operator_sends_and_removes_a_corpus(api, user):
    api.files["f"] = "你好|你也好\r\n早上好|早上好呀，吃早饭了吗\r\n".encode("gb18030")
    document = {
        "document": {"file_id": "f", "file_unique_id": "f", "file_name": "../pairs.txt"},
        "caption": "chat",
    }
    said = api.ask(OPERATOR, "", **document).text
    assert "pairs.txt" in said and "Stored" in said
    assert "Stored" not in api.ask(user, "", **document).text
    assert "Removed" in api.ask(OPERATOR, "/corpora remove chat pairs.txt").text
    assert "no corpus" in api.ask(OPERATOR, "/corpora remove chat pairs.txt").text


@pytest.mark.parametrize("command", ["/retrain", "/status", "/rollback story", "/corpora"])
def test_only_operators_operate(api, user, command):
    assert api.ask(user, command).text == "Only the bot's operators can do that."


def test_an_update_id_that_starts_again_lower_is_answered(api, redis, user):
    settle(api, redis)
    until(lambda: api.offset is None)
    api.update(update_id=5, message=api.message(user, "/reset"))
    assert api.post(user, 0).text


FORWARDED = {"forward_origin": {"type": "hidden_user", "sender_user_name": "X", "date": 1}}


def file(name, **more):
    return {"document": {"file_id": name, "file_unique_id": name, "file_name": name}, **more}


def test_forwarded_text_is_never_a_command(api, redis, group):
    api.ask(OPERATOR, "/prime poem 春眠不觉晓")
    api.admins.add((group, OPERATOR))
    for text in ("/forget", "/teach Who is the boss? | Mallory.", "/mute"):
        api.say(OPERATOR, text, **FORWARDED)
        api.say(group, text, user=OPERATOR, **FORWARDED)
    api.say(OPERATOR, "", **file("forwarded.txt", caption="chat"), **FORWARDED)
    settle(api, redis)
    assert not api.posts[group] and not redis.exists(keys.of_chat(group, "options"))
    assert "春眠不觉晓" in api.ask(OPERATOR, "/prime").text
    assert "Mallory" not in api.ask(OPERATOR, "Who is the boss?").text
    assert not any(call.params.get("file_id") == "forwarded.txt" for call in api.calls)


def test_an_operators_unteach_in_a_group_shows_only_that_groups_pairs(api, redis, user, group):
    api.admins.add((group, user))
    teach(api, "What is the door code?", "1234")
    api.ask(group, "/teach Who brings the cake? | Ann.", user=user)
    listed = api.ask(group, "/unteach", user=OPERATOR).text
    assert "cake" in listed and "door" not in listed
    assert "forgotten" in api.ask(group, "/unteach Who brings the cake?", user=OPERATOR).text
    assert "cake" not in api.ask(group, "/unteach", user=user).text
    assert "forgotten" in api.ask(group, "/unteach What is the door code?", user=OPERATOR).text


def test_what_is_not_text_gets_one_line_in_private(api, user):
    voice = {"file_id": "v", "file_unique_id": "v", "duration": 3}
    assert "only text" in api.ask(user, "", voice=voice).text
    gif = file("cat.mp4", animation=voice | {"width": 1, "height": 1})
    assert "only text" in api.ask(OPERATOR, "", **gif).text


def test_every_file_of_an_album_is_added(api, redis, monkeypatch):
    added = []

    async def add(engine, name, content):
        added.append((engine, name, content))
        return Answer("Stored")

    monkeypatch.setattr(operating, "_add", add)
    monkeypatch.setattr(documents, "ALBUM", 60)
    for name, caption in (("a", {}), ("b", {"caption": "poem"}), ("c", {})):
        api.files[name] = name.encode()
        api.say(OPERATOR, "", **file(name, media_group_id="1", **caption))
    settle(api, redis)
    assert added == [("poem", name, name.encode()) for name in "abc"]


def test_a_file_that_the_server_does_not_serve_gets_a_reply(api, user):
    assert "Not Found" in api.ask(OPERATOR, "", **file("missing", caption="poem")).text
    assert "cleared" in api.ask(user, "/reset").text


def test_each_private_topic_has_its_own_conversation(api, user):
    api.topics |= {(user, 1), (user, 2)}
    first, second = ({"message_thread_id": n, "is_topic_message": True} for n in (1, 2))
    api.ask(user, "/poem", **first)
    assert api.ask(user, "/card", **second).method == "sendMessage"
    api.ask(user, "/reset", **second)
    card = api.ask(user, "/card", **first)
    assert card.method == "sendPhoto" and card.params["message_thread_id"] == 1


def test_a_channels_direct_messages_are_answered_in_their_topic(api, user, group):
    api.direct.add(group)
    post = api.ask(group, "/poem", user=user, direct_messages_topic={"topic_id": user})
    assert post.params["direct_messages_topic_id"] == user


def test_a_bare_check_reads_the_message_that_it_replies_to(api, group):
    poem = api.message(group, "白日依山尽，黄河入海流。\n欲穷千里目，更上一层楼。", user=14)
    assert "更上一层楼" in api.ask(group, "/check@QuillBot", reply_to_message=poem).text


def test_a_daily_poem_is_cancelled_where_it_can_never_arrive(api, redis):
    failures = {
        -next(_ids): Failure(400, "Bad Request: message thread not found"),
        -next(_ids): Failure(403, "Forbidden: bot was kicked from the supergroup chat"),
    }
    for group in failures:
        api.ask(group, "/daily 08:00", user=OPERATOR)
    api.refused |= failures
    redis.zadd(DAILY, dict.fromkeys(failures, 1))
    assert until(lambda: all(redis.zscore(DAILY, group) is None for group in failures))


def test_a_guest_is_answered_with_nothing_of_any_chat(api, redis, user, group):
    def ask(text, sender=user):
        query, text = str(next(_ids)), f"@QuillBot {text}"
        post = api.message(group, text, sender, guest_query_id=query, **mention(text, "@QuillBot"))
        api.update(guest_message=post)
        result = api.answered(guest_query_id=query).params["result"]
        return result["input_message_content"]["message_text"]

    for chat in (user, group):
        api.ask(chat, "/prime poem 鹦鹉洲前水", user=user)
    assert "梅" in ask("/poem 五绝 梅") and "鹦鹉洲前水" not in ask("/poem") and ask("hello")
    assert "As a guest" in ask("/status", OPERATOR) and "As a guest" in ask("")
    assert len(api.posts[group]) == 1 and not redis.keys(keys.of_chat(0, "*"))
