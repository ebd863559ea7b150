import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkpoints.store import Store
from engines.poem.check import check
from engines.poem.metre import FORMS, form_of
from engines.poem.request import han_runs
from engines.protocol import UserError
from engines.runtime.fingerprints import Known
from engines.script import simplified


def lines(reply):
    return han_runs(reply.details["traditional"])


@pytest.fixture(scope="module")
def corpus_lines():
    return Known(Store("memory://none").load("poem").tables, "lines")


@settings(max_examples=30)
@given(
    st.sampled_from(FORMS),
    st.sampled_from(["", "月", "梅花", "rain", "韵 江", "故乡 酒"]),
    st.sampled_from(["none", "medium", "wild"]),
    st.integers(0, 10**6),
    st.sampled_from([1, 0.1]),
)
def test_every_poem_is_regular_and_new(ask, corpus_lines, form, topic, creativity, seed, effort):
    reply = ask(
        "poem", f"{form.name} {topic}", seed, settings={"creativity": creativity}, effort=effort
    )
    assert form_of(lines(reply)) == form and check(lines(reply)).faults == () and not reply.notes
    assert check(han_runs(reply.text), merged=True).regular
    singles = re.sub(
        r"(\w)\1", r"\1", "".join(f"{line}," for line in han_runs(reply.text))
    ).replace(",", "")
    assert len(singles) == len(set(singles))
    assert not any(simplified(line) in corpus_lines for line in lines(reply))


def test_the_corpus_lines_are_known(corpus_lines):
    assert "黄河入海流" in corpus_lines


@pytest.mark.parametrize(
    ("topic", "pattern"),
    [
        ("长安", "长安"),
        ("春風", "春風"),
        ("月亮", "月"),
        ("下雨", "雨"),
        ("想家", "乡|故园|归梦"),
        ("Autumn moons", "秋.*月|月.*秋"),
        ("farewell", "别|送君"),
    ],
)
def test_topics_reach_the_poem(ask, topic, pattern):
    assert re.search(pattern, ask("poem", topic).text, re.S)


def test_a_topic_that_cannot_be_used_is_named(ask):
    reply = ask("poem", "雪 blorp 😀")
    assert "雪" in reply.text and "“blorp”, “😀”" in str(reply.notes[0])


@settings(max_examples=20)
@given(
    st.text("生日快乐李王小明后发干台云里着鑫喆爱", min_size=1, max_size=8),
    st.sampled_from(["藏头", "acrostic"]),
)
def test_acrostics_are_spelled_as_typed(ask, heads, word):
    reply = ask("poem", f"{word} {heads}")
    assert "".join(line[0] for line in han_runs(reply.text)).startswith(heads)
    assert check(lines(reply)).regular


@pytest.mark.parametrize(
    "text", ["春眠不觉晓", "七律 起 秋风", "start 白日依山尽, 黄河入海流. 欲", "朝辭白帝彩雲間"]
)
def test_an_opening_stands(ask, text):
    opening = "".join(han_runs(re.sub("七律 起", "", text)))
    assert "".join(han_runs(ask("poem", text).text)).startswith(opening)


def test_an_irregular_opening_stands_and_the_rest_is_regular(ask):
    reply = ask("poem", "天天天天天")
    assert {fault.line for fault in check(lines(reply)).faults} == {0}
    assert reply.text.startswith("天天天天天") and "no regular pattern" in str(reply.notes[0])


def test_prime_text_opens_a_poem_only_when_there_is_no_other(ask):
    assert ask("poem", "七绝", prime="秋水").text.startswith("秋水")
    assert not ask("poem", "雪", prime="秋水").text.startswith("秋水")


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("七律梅花", "七律"),
        ("五言绝句 梅花", "五绝"),
        ("梅花 七言", "七绝 七律"),
        ("a quatrain about plum blossom", "五绝 七绝"),
        ("五律 送给 梅花 东韵", "五律"),
        ("五律 韵东 梅花", "五律"),
    ],
)
def test_forms_and_rhymes_are_read_as_people_type_them(ask, text, forms):
    reply = ask("poem", text)
    assert reply.details["form"] in forms and len(reply.details["keywords"]) == 1
    assert not reply.notes and ("韵" not in text or reply.details["rhyme"] == "一東")


def test_rhyme_and_script(ask):
    reply = ask("poem", "五絕 韻 風 馬")
    assert reply.details["rhyme"] == "一東" and reply.text == reply.details["traditional"]
    assert "马" in ask("poem", "馬", settings={"script": "simplified"}).text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("藏头 一二三四五六七八九", "up to 8"),
        ("五绝 藏头 一二三四五", "up to 4"),
        ("藏头 ab😀", "ab😀"),
        ("韵 月", "level-tone"),
        ("五绝 朝辞白帝彩云间", "7 characters"),
        ("月" * 400, "300"),
        ("藏头", "Put the"),
    ],
)
def test_refusals_say_why(ask, text, reason):
    with pytest.raises(UserError, match=reason):
        ask("poem", text)
