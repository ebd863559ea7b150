"""Plotted tales, from the shipped model."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkpoints.store import STARTER, Store
from engines.protocol import Request, UserError
from engines.story.engine import StoryEngine
from engines.story.gentle import GRIM

STAND_IN = re.compile(
    r"\b(Greenwood|Gretel|keepsake|dormouse called|dawdled|gallivant|drudge|whatnot|bugbear)\b",
    re.I,
)


def is_well_formed(text):
    paragraphs = text.split("\n\n")
    return all(re.search(r'[.!?]"?$', p) and p.count('"') % 2 == 0 for p in paragraphs)


def frame_of(reply):
    return reply.state["recent"][-1][0]


def stored(reply):
    return json.loads(json.dumps(reply.state))


def buttons(reply):
    return {str(label): line for row in reply.offers for label, line in row}


def test_a_tale_is_whole_and_about_its_hero(ask):
    reply = ask("story", "My 5-year-old daughter Lily")
    assert 1400 < len(reply.text) < 2300 and is_well_formed(reply.text)
    assert "Lily" in reply.title == reply.details["title"] and str(reply.notes[-1]) == "The end."
    assert reply.details["cast"]["hero"] == "Lily" and "a girl" in reply.text
    assert all("Lily" in reply.text[n : n + 700] for n in range(0, len(reply.text) - 700, 300))
    assert not re.search(r"\b(he|his|him|Hans)\b", reply.text, re.I)
    assert not STAND_IN.search(reply.text) and not GRIM.search(reply.text)


@pytest.mark.parametrize(
    ("typed", "frame", "words"),
    [
        ("a shy dragon", "shy-voice", ["a shy dragon"]),
        ("dragons", "dragon-cold", []),
        ("a lonely whale", "reef-song", ["a lonely whale"]),
        ("an owl who wants to swim", "learning", ["an owl", "swim"]),
        ("Ben is scared of spiders", "little-worry", ["spiders"]),
        ("Ava won't brush her teeth", "great-no", ["brush her teeth", "brush my teeth"]),
        ("volcanoes", "grand-show", ["volcanoes"]),
        ("Noah and his puppy go to the zoo", "golden-leaf", ["a puppy", "go to the zoo"]),
        ("a fox who lost his umbrella", "lost-keepsake", ["umbrella"]),
    ],
)
def test_the_frame_fits_the_request(ask, typed, frame, words):
    reply = ask("story", typed, settings={"length": "short"})
    assert frame_of(reply) == frame and all(phrase in reply.text for phrase in words)
    assert not STAND_IN.search(reply.text) and len(reply.notes) == 1


def test_a_note_says_when_no_plot_fits(ask):
    assert "no plot" in str(ask("story", "why quarks decay").notes[0])


def test_an_opening_starts_the_tale_and_its_things_stay(ask):
    opening = "Mia found a key under the old oak."
    text = ask("story", opening).text
    assert text.startswith(f"{opening} ") and "key" in text[len(text) // 2 :]
    assert ask("story", prime="Zinnia kept bees").text.startswith("Zinnia kept bees. ")
    finished = ask("story", "A hedgehog lost his way in the").text
    assert re.match(r"A hedgehog lost his way in the \w", finished) and is_well_formed(finished)


def test_a_button_corrects_the_pronoun_and_is_remembered(ask):
    first = ask("story", "Alex")
    command, choice = buttons(first)["Alex is a she"].split()
    second = ask(command[1:], choice, seed=9, state=stored(first))
    was, now = (re.findall(r"\w+", reply.text.lower()) for reply in (first, second))
    masculine = {"he", "his", "him", "himself", "boy"}
    assert {old for old, new in zip(was, now, strict=True) if old != new} == masculine & {*was}
    assert ask("story", "Alex", state=stored(second)).details["cast"]["pronoun"] == "she"


def test_more_tells_the_same_heros_next_adventure_until_the_end(ask):
    first = ask("story", "Noah and his puppy")
    second = ask("more", seed=1, state=stored(first))
    for role in ("hero", "companion", "place"):
        assert second.details["cast"][role] == first.details["cast"][role]
    assert frame_of(second) != frame_of(first) and len(second.text) > 1200
    last = ask("end", state=stored(second))
    assert "Noah" in last.text and list(buttons(last)) == ["Another"]
    for state in (stored(last), {}):
        with pytest.raises(UserError, match="no tale"):
            ask("more", state=state)


def test_recent_plots_are_not_told_again(ask, starter):
    frames = [plot.name for plot in starter("story").library.frames]
    state = {"recent": [[frame] for frame in frames[:20]]}
    dream = ask("dream", state=state, effort=0.1, settings={"length": "short"})
    for seed in range(3):
        reply = ask("story", seed=seed, state=stored(dream), settings={"length": "short"})
        assert frame_of(reply) in frames[20:] and len(reply.state["recent"]) == 20


def test_an_adventures_choices_pay_off(ask, starter):
    reply, chosen, told = ask("adventure", "Mia"), [], []
    with pytest.raises(UserError, match="/more 1"):
        ask("more", "3", state=stored(reply))
    ended = ask("end", state=stored(reply))
    assert ended.details["plot"][-1].startswith(frame_of(reply)) and len(ended.text) > 500
    for choice in ("2", "1", ""):
        chosen += [
            label for label, line in buttons(reply).items() if choice and line == f"/more {choice}"
        ]
        reply = ask("more", choice, state=stored(reply))
        told += reply.details["plot"]
    plots = starter("story").library.plots
    for scene in ("meet", "reward"):
        met = [plots[s.partition("/")[0]].choice for s in told if s.endswith(f"/{scene}")]
        assert met == chosen and len(chosen) == 2
    assert "Next adventure" in buttons(reply)


@pytest.mark.parametrize("typed", ["给我女儿小美讲个故事", "給小美講一個故事吧"])
def test_a_chinese_request_keeps_the_name(ask, typed):
    reply = ask("story", typed, in_plain_words=True)
    assert reply.details["cast"]["hero"] == "小美" and "in English" in str(reply.notes[0])
    assert set(re.findall(r"[^ -~\n]+", reply.text)) == {"小美"}


def test_creativity_sets_how_much_is_new(ask, starter):
    library = starter("story").library

    def new(creativity):
        told = ask("story", "a fox", settings={"creativity": creativity}).state["tale"]["told"]
        return sum(
            not any(sentence in " ".join(row) for row in library.tellings(scene))
            for scene, text in told
            for sentence in re.split(r"(?<=[a-z]\.) ", text)
        )

    assert 0 == new("none") < new("medium") < new("wild")


def test_length_sets_how_many_episodes_there_are(ask):
    sizes = [len(ask("story", "pirates", settings={"length": n}).text) for n in ("short", "long")]
    assert sizes[0] < 1800 and sizes[1] > 2500


def test_a_model_without_a_library_words_the_starters():
    checkpoint = Store("memory://none").load("story", STARTER)
    tables = {name: table for name, table in checkpoint.tables.items() if name != "scenes"}
    engine = StoryEngine(replace(checkpoint, tables=tables))
    assert len(engine.submit(Request("story", "a fox")).result().details["plot"]) > 6


def test_a_long_request_is_refused(ask):
    with pytest.raises(UserError, match="20000"):
        ask("story", "word " * 5000)


WORDS = (
    "a the my her and who is wants to of for named two Lily Hans fox sisters troll key afraid "
    "loves lost learning not story about 5 , . \" 's 🦊 小美 {x} \\1 É"
).split()


@settings(max_examples=12)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_any_request_gets_a_whole_tale(ask, typed):
    reply = ask("story", typed, settings={"length": "short"})
    assert len(reply.text) > 1000 and reply.details["cast"]["hero"] in reply.text
    assert not STAND_IN.search(reply.text)
