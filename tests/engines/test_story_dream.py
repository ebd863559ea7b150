import re
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.protocol import UserError
from engines.story.cast import Cast
from engines.story.gentle import GRIM
from engines.story.reranker import Reranker
from engines.story.text import RUN, STRIDE, WORD


def is_well_formed(text):
    return bool(re.search(r'[.!?]"?$', text)) and all(
        p.count('"') % 2 == 0 for p in text.split("\n")
    )


@pytest.mark.parametrize(
    "opening",
    [
        "The king had a dog",
        "The king had a dogs",
        "A queen sat down.",
        'He said, "Come',
        "Zorblax and Zoë went out",
        "I",
    ],
)
def test_a_dream_keeps_its_opening_and_uses_real_words(ask, starter, opening):
    effort = 1 if "Zorblax" in opening else 0.1
    text = ask("dream", opening, seed=len(opening), effort=effort).text
    assert text.startswith(opening) and not text[len(opening)].isalpha()
    assert 600 <= len(text) <= 900 and is_well_formed(text)
    words = re.findall(r"[^\W\d]+(?:'\w+)?", text)
    assert all(
        starter("story").words.knows(word) or word.removesuffix("'s") in opening for word in words
    )


def test_an_opening_that_stops_inside_a_word_is_completed(ask):
    assert re.match(
        r"There was once a beautiful princ(e|ess)\b",
        ask("dream", "There was once a beautiful princ").text,
    )


@pytest.mark.parametrize(
    ("typed", "pattern"),
    [
        ("a clever fox", r".* was( once.*)? a clever fox"),
        ("dragons", r".* were .*dragons"),
        ("owl", r".* an owl"),
        ("ugly duckling", r".* an ugly duckling"),
        ("3 pigs", r".*were (once (on a time )?)?3 pigs"),
        ("About a fox", r".* was( once.*)? a fox"),
        ("About noon the king woke", "About noon the king woke"),
        ("the cat 's hat", r".*the cat 's hat.*"),
        ("about the moon", r"This is the tale of the moon\. The moon"),
        ("a girl who loved the sea", r".* a girl who loved the sea"),
        ("friendship", r"This is a tale of friendship\. .*"),
        ("tell me a story about a fox", r".* was( once.*)? a fox"),
        ("about how the bear lost his tail", r"This is the tale of how the bear lost his tail\."),
        ("A clever fox", "A clever fox once"),
        ("the cat sat on the mat", "the cat sat on the mat"),
        ("once upon a time", "once upon a time"),
    ],
)
def test_a_bare_subject_gets_a_proper_start(starter, typed, pattern):
    assert re.fullmatch(pattern, starter("story").words.begin(typed, Random(1)))


def test_the_hero_stays_and_the_tale_goes_on_to_an_end(ask):
    replies = [ask("dream", "Zorblax lived in a wood")]
    for command in ("more", "end"):
        replies.append(ask(command, state=replies[-1].state))
    assert all("Zorblax" in reply.text and is_well_formed(reply.text) for reply in replies)
    for state in (replies[-1].state, {}):
        with pytest.raises(UserError, match="no tale"):
            ask("more", state=state)


@pytest.mark.parametrize("seed", range(4))
def test_an_instalment_after_a_speech_begins_a_sentence(ask, seed):
    state = {
        "text": 'A fox met a wolf. "Who are you?"',
        "asked": "",
        "cast": ["fox"],
        "own": {},
        "ended": False,
    }
    assert re.match(r'"?[A-Z]', ask("more", seed=seed, state=state, effort=0.1).text)


def test_untidy_typing_gives_the_same_tale(ask):
    assert (
        ask("dream", "  “Ｇo，”   said the king’s son ").text
        == ask("dream", '"Go," said the king\'s son').text
    )


def test_what_the_model_cannot_read_is_named(ask):
    reply = ask("dream", "The fox 🦊 met Иван and")
    assert reply.text.startswith("The fox 🦊 met Иван and") and "🦊 Иван" in str(reply.notes[0])
    with pytest.raises(UserError, match="从前"):
        ask("dream", "从前")
    with pytest.raises(UserError, match="20000"):
        ask("dream", "word " * 5000)


@pytest.mark.parametrize(
    ("setting", "least", "most"),
    [
        ({"creativity": "none"}, 600, 900),
        ({"creativity": "wild"}, 600, 900),
        ({"length": "short"}, 250, 500),
        ({"length": "long"}, 1400, 1800),
    ],
)
def test_settings(ask, setting, least, most):
    text = ask("dream", settings=setting, effort=0.4).text
    words = WORD.findall(text.lower())
    runs = list(zip(*(words[n:] for n in range(6)), strict=False))
    assert least <= len(text) <= most and is_well_formed(text) and len(runs) == len(set(runs))


@settings(max_examples=12)
@given(st.text(st.sampled_from("aeThkings  ,.'\"!-\n1é😀(\x02"), max_size=30))
def test_any_opening_gets_a_tale_or_a_reason(ask, opening):
    try:
        text = ask("dream", opening, settings={"length": "short"}, effort=0.4).text
    except UserError as error:
        assert not re.search("[a-zA-Zé]", opening), error
    else:
        assert (
            len(text) > 200 and re.search(r'[.!?]"?$', text) and not re.search("[\x02\x03<]", text)
        )


@given(st.integers(0, 18))
def test_twelve_words_of_the_corpus_are_always_caught(starter, start):
    words = [f"w{a}{b}" for a in "abcde" for b in "fghijk"]
    corpus = {" ".join(words[n : n + RUN]) for n in range(0, len(words) - RUN + 1, STRIDE)}
    reranker = Reranker(
        text := f"It began. So {' '.join(words[start : start + 2])} ",
        Cast(starter("story").words, text, []),
        replace(starter("story").words, runs=corpus),
    )
    assert reranker.forbids(" ".join(words[start + 2 : start + 12]) + ". ")
    assert not reranker.forbids(" ".join(words[start + 2 : start + 8]) + ". ")


@pytest.mark.parametrize(
    ("told", "hero", "drafted", "recast"),
    [
        ("A fox ran. ", "fox", "Then the old king sat down. ", "Then the fox sat down. "),
        ("Mia ran. ", "Mia", "The princess took his hat. ", "Mia took her hat. "),
        (
            "Mia met a wolf. ",
            "Mia",
            '"Stop," said the door, and he sat. ',
            '"Stop," said Mia, and he sat. ',
        ),
        ("A fox ran. ", "fox", "A king saw the fox. ", "A king saw the fox. "),
    ],
)
def test_strangers_give_way_to_the_cast(starter, told, hero, drafted, recast):
    assert Cast(starter("story").words, told, [hero]).recast(drafted) == recast


def test_only_the_user_can_bring_in_a_grim_word(ask, starter):
    lexicon = starter("story").words.lexicon
    assert "king" in lexicon and not any(map(GRIM.match, lexicon.completions("")))
    reply = ask("dream", "The wedding was at noon.", effort=0.1)
    assert set(reply.state["own"]) == {"wedding"}
    assert {found[0] for found in GRIM.finditer(reply.text)} == {"wedding"}
