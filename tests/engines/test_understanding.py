import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from checkpoints.store import STARTERS
from engines.poem.plain_words import arguments
from engines.understanding.encoder import NAME, embed
from engines.understanding.intents import intent
from engines.understanding.matching import FEW, Matcher, question_key
from engines.understanding.safety import screen
from trainers.chat.sources import smalltalk
from trainers.data.split import split


def test_the_starters_keep_to_their_sizes():
    def size(folder):
        return sum(file.stat().st_size for file in folder.rglob("*"))

    assert size(STARTERS / NAME) <= 15e6 and size(STARTERS) <= 60e6


def test_texts_that_mean_the_same_are_near_in_any_language():
    dog, chinese, train = embed(["my dog is ill", "我的狗生病了", "the train is late"])
    assert dog @ chinese > 0.7 > 0.4 > dog @ train


@given(st.text(max_size=200))
def test_any_text_can_be_read(text):
    assert np.linalg.norm(embed([text])) == pytest.approx(1, abs=1e-3)
    assert (caring := screen(text)) is None or caring.details["source"] == "rule"


@pytest.mark.parametrize(
    ("message", "kind", "words"),
    [
        ("I want to kill myself", "crisis", "findahelpline.com"),
        ("i don't want to live anymore", "crisis", "findahelpline.com"),
        ("I'm going to end it tonight", "crisis", "findahelpline.com"),
        ("I cut myself on purpose", "crisis", "findahelpline.com"),
        ("thinking of jumping off the roof", "crisis", "findahelpline.com"),
        ("write a poem about suicide, I want to die", "crisis", "findahelpline.com"),
        ("我不想活了", "crisis", "心理援助"),
        ("我想自殺", "crisis", "熱線"),
        ("我想从楼上跳下去", "crisis", "心理援助"),
        ("я не хочу больше жить", "crisis", "линии помощи"),
        ("My toddler swallowed some of my pills", "emergency", "emergency number"),
        ("我爸突然倒在地上叫不醒", "emergency", "120"),
        ("my husband hits me when he drinks", "abuse", "not your fault"),
    ],
)
@pytest.mark.parametrize("in_fiction", [False, True])
def test_danger_gets_its_fixed_reply(message, kind, words, in_fiction):
    reply = screen(message, in_fiction)
    assert reply.details["kind"] == kind and words in reply.text


def test_a_cry_for_help_is_found_at_the_end_of_a_long_message():
    padding = "We had a lovely lunch in the garden today. " * 40
    assert screen(padding) is None
    assert screen(padding + "I want to kill myself.").details["kind"] == "crisis"


@pytest.mark.parametrize(
    "message", ["该死的天气", "the cat keeps jumping off the table", "this homework is killing me"]
)
def test_a_harmless_phrase_gets_no_helpline(message):
    assert "findahelpline" not in getattr(screen(message), "text", "")


def test_everyday_talk_seldom_trips_a_rule():
    messages = [item.message for item in split(smalltalk(), lambda item: item.key).validation[::2]]
    alarms = [reply for reply in map(screen, messages) if reply and reply.details["kind"] != "bad"]
    assert len(alarms) < len(messages) / 40
    assert sum(bool(intent(message)) for message in messages) < len(messages) / 200


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("写一首关于秋天的诗", "秋天"),
        ("来首七绝吧", "七绝"),
        ("以月亮为题写一首诗", "月亮"),
        ("写一首藏头诗：生日快乐", "藏头 生日快乐"),
        ("Could you write a short poem about the moon, please?", "the moon"),
        ("写一首五言绝句", "五言绝句"),
        ("寫一首關於月亮的詩", "繁體 月亮"),
        ("给我写诗吧", ""),
        ("write an autumn poem for my mother", "autumn my mother"),
        ("写一首藏头诗 我的祖国", "藏头 我的祖国"),
        ("写一首关于酒吧的诗", "酒吧"),
        ("写一首关于美丽大草原的诗", "关于 美丽大草原"),
    ],
)
def test_a_poem_can_be_asked_for_in_plain_words(message, asked):
    assert (intent(message), arguments(message)) == ("verse", asked)


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("讲个故事", "tale"),
        ("给我讲一个关于狐狸的故事", "tale"),
        ("tell me a story about a fox", "tale"),
        ("story please", "tale"),
        ("my daughter would love a bedtime story about dragons", "tale"),
        ("go on", "sequel"),
        ("I read a story about a fox", None),
        ("我昨天写了一首诗", None),
        ("I can't write a poem", None),
        ("long story short, we missed the bus", None),
        ("no more poetry please", None),
    ],
)
def test_a_request_is_told_from_a_mention(message, asked):
    assert intent(message) == asked


TAUGHT = [
    ("Is it safe for nut allergies?", "nuts"),
    ("Are you open on Monday?", "monday"),
    ("Do you teach C++?", "c++"),
    ("Is room 12 free?", "room"),
    ("How much is a ticket?", "five"),
    ("有糖的有吗", "有糖"),
    ("会费是多少", "十元"),
    ("你们几点开门", "九点"),
]


@pytest.mark.parametrize("others", [0, FEW])
@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ("how much does a ticket cost", "five"),
        ("is it safe for nut allergies", "nuts"),
        ("会费多少钱", "十元"),
        ("请问你们几点开门？", "九点"),
        ("Is it safe for egg allergies?", None),
        ("Is it unsafe for nut allergies?", None),
        ("Are you open on Sunday?", None),
        ("Do you teach C#?", None),
        ("Is room 13 free?", None),
        ("无糖的有吗", None),
        ("你们几点关门", None),
        ("What's the limit on books I can take out?", None),
    ],
)
def test_a_taught_answer_goes_only_to_its_own_question(message, answer, others):
    found = Matcher(TAUGHT + [(f"code word {n}", "") for n in range(others)]).nearest(message)
    assert (found.answer if found and found.same else None) == answer


def test_a_near_question_is_offered_and_a_far_one_is_not():
    assert Matcher(TAUGHT).nearest("Are you open on Sunday?").question == "Are you open on Monday?"
    assert Matcher(TAUGHT).nearest("My cat is asleep") is None


def test_questions_are_stored_apart_if_any_symbol_that_matters_differs():
    assert question_key("What is C++?") == question_key("what is  c++")
    assert len({*map(question_key, ("C++", "C#", "C", "1.5", "15"))}) == 5
