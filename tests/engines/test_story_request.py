"""Reading a request, casting it and filling a scene. None of it needs the network."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.story.plots.casting import Cast
from engines.story.plots.english import in_the_past
from engines.story.plots.filling import Filler
from engines.story.plots.joins import kindred, splices
from engines.story.plots.planner import Planner
from engines.story.plots.request import read

MIA = Cast("Mia", "girl", True, "Bo", "an owl", "in a green valley", thing="old key")


@pytest.fixture(scope="module")
def plan(starter):
    engine = starter("story")
    planner = Planner(engine.library)
    return lambda typed: planner.plan(read(typed, engine.is_word), Random(1), [], {})


@pytest.mark.parametrize(
    ("typed", "cast"),
    [
        ("My 5-year-old daughter Lily", {"hero": "Lily", "hero_kind": "girl", "pronoun": "she"}),
        ("about Lily", {"hero": "Lily", "pronoun": "she"}),
        ("noah and his puppy", {"hero": "Noah", "pronoun": "he", "companion_kind": "a puppy"}),
        ("two sisters", {"hero_kind": "girl", "companion_kind": "sister"}),
        ("my twins Ava and Leo", {"hero": "Ava", "companion": "Leo"}),
        ("Gus the garbage truck", {"hero": "Gus", "hero_kind": "garbage truck"}),
        ("Little Yuki and Grandpa", {"hero": "Yuki", "companion": "Grandpa"}),
        ("a teapot that dreams of the stage", {"hero_kind": "teapot"}),
        ("Lucas and the big bad wolf", {"hero": "Lucas", "foe": "big bad wolf"}),
        ("tell my son Ben a story about a fox in the jungle", {"place": "in the jungle"}),
        ("The miller's daughter found a ring.", {"hero_kind": "girl", "thing": "ring"}),
        ("Chloe, she's 6 and loves horses", {"hero": "Chloe", "passion": "horses"}),
        ("a zebra without stripes", {"quirk": "had no stripes"}),
        ("a lost lamb", {"hero_kind": "lamb", "wish": "find his way home"}),
        ("going to the dentist", {"fear": "the dentist"}),
        ("给我儿子乐乐讲一个关于狐狸的故事", {"hero": "乐乐", "companion_kind": "a fox"}),
    ],
)
def test_a_request_is_cast(plan, typed, cast):
    assert cast.items() <= plan(typed).cast.by_role().items()


@pytest.mark.parametrize(
    ("typed", "opens"),
    [
        ("Zinnia kept bees", True),
        ('"Stop," said the king', True),
        ("About noon the king woke", True),
        ("Lily goes to the moon", False),
        ("a fox who lost his hat", False),
        ("My daughter lost her tooth today", False),
        ("a boy named Sam", False),
    ],
)
def test_an_opening_is_told_from_a_subject(starter, typed, opens):
    assert read(typed, starter("story").is_word).opening == typed * opens


def test_a_frames_own_character_is_not_doubled(plan):
    assert plan("a brave dragon").frame.name != "dragon-cold"
    assert "dragon" not in plan("Mia and a dragon").cast.friend_kind


def test_a_predicate_goes_into_the_past():
    said = "is shy and loves to run and jump but can't swim".split()
    assert " ".join(in_the_past(said)) == "was shy and loved to run and jump but could not swim"


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("He met a dormouse called Pip.", "She met an owl called Bo."),
        ("Hans had a keepsake, and it was his.", "Mia had an old key, and it was hers."),
        ("He hugged his dear keepsake.", "She hugged her dear key."),
        ("In Greenwood, all in Greenwood.", "In a green valley, all in the valley."),
        ("His mother came, and she kissed him.", "Her mother came, and she kissed Mia."),
    ],
)
def test_the_cast_takes_the_stand_ins_places(written, filled):
    assert Filler(MIA, introduced=False).fill(written, linking=True) == filled


def test_a_grown_up_is_not_mothered():
    king = Cast("Tom", "old king", False, "Bo", "an owl", "in a wood")
    assert Filler(king, True).fill("His mother came.") == "His old friend came."


def test_a_name_that_is_a_stand_in_stays_text():
    cast = Cast("Pip", "boy", False, "Hans", "a troll", "in a wood")
    assert Filler(cast, True).fill("Hans and Pip ran.") == "Pip and Hans ran."


def test_a_second_part_that_leans_on_its_first_stays_there():
    firsts = ("Hans ran,", "Hans saw a clue,", "Hans sang,", "Hans sat,", "Hans called,")
    seconds = (
        "and Pip hid.",
        "and the clue shone.",
        "and Pip did too.",
        "and Pip slept.",
        "but no.",
    )
    assert kindred(firsts, seconds)[0] == [3]


def test_a_splice_needs_a_shared_phrase():
    parts = ["Hans ran to the hill,", "Pip flew to the moon,"]
    assert splices(parts, 6) == ["Hans ran to the moon,", "Pip flew to the hill,"]
    assert not splices(parts, 9)


WORDS = (
    "a the my her and who whose is wants to be of for named with without two Lily Hans fox sisters "
    "troll key afraid loves lost learning lives in can't story about 5 , . \" 's 🦊 小美 É Mr."
).split()


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join))
def test_any_request_is_cast_in_full(plan, typed):
    found = plan(typed)
    roles = found.cast.by_role()
    assert {"hero", "hero_kind", "companion", "place", *found.frame.cast} - {"friend"} <= {*roles}
    assert not any(re.search(r"\n|^ | $", words) for words in roles.values())
