"""Scene files, and an operator's prose as it is served."""

from dataclasses import replace
from random import Random

import pytest

from checkpoints.store import STARTER, Store
from engines.protocol import Request, UserError
from engines.story.engine import StoryEngine
from engines.story.text import WORD
from trainers.data.manifest import CorpusCache
from trainers.data.split import Split
from trainers.dataset import build_vocabulary, read_file, recipe_for
from trainers.recipe import Corpus
from trainers.story import library, served
from trainers.story.corpus import Tale

FRAME = """
titles = ["Hans and the Kazoo"]
about = ["a kazoo"]
keywords = "kazoo"
plan = ["hum"]

[scenes]
hum = '''
Hans blew a kazoo, | and Pip danced.
Hans played a kazoo, | and Pip clapped.
'''
"""
RECIPE = recipe_for("story", CorpusCache(None))


@pytest.fixture(scope="module")
def checkpoint():
    return Store("memory://none").load("story", STARTER)


def grown(checkpoint, text, base=()):
    """Serve the starter's weights with the tables that a night's job would make."""
    items, _ = read_file(RECIPE, "mine.txt", text.encode())
    corpus = Corpus(Split([*base]), [], Split(items, items))
    _, tables = build_vocabulary(RECIPE, corpus, checkpoint)
    tables = {**tables, "vocabulary": checkpoint.tables["vocabulary"]}
    return StoryEngine(replace(checkpoint, tables=tables)), corpus


def test_the_starter_holds_the_scene_files_and_an_operators_frame_joins_them(checkpoint):
    shipped = library.shipped()
    assert library.table(shipped) == checkpoint.tables["scenes"]
    engine, _ = grown(checkpoint, FRAME, shipped)
    reply = engine.submit(Request("story", "Mia and her kazoo")).result()
    assert reply.title == "Mia and the Kazoo" and "a kazoo, and " in reply.text
    frames, episodes = engine.library.frames[:-1], engine.library.episodes
    assert len(frames) >= 30 and len(episodes) >= 40 and len({f.shape for f in frames}) >= 6
    assert all(len(rows) >= 30 for plot in frames + episodes for rows in plot.scenes.values())


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('["hum"]', '["hum", "toot"]', "plan and its scenes differ"),
        ('["hum"]', '["hum", "@help"]', "@meet and then @help"),
        ('["hum"]', "3", "plan must be a list"),
        ('["hum"]', "[", "not valid TOML"),
        ("keywords", "colour", "no key colour"),
        ("kazoo, | and Pip clapped", "kazoo.", "telling 2 of hum has not as many parts"),
        ("danced", "died", "“died”"),
        ("blew a kazoo", "met the troll", "cast.foe"),
        ("Hans blew a kazoo, | and Pip danced.", '"Go, | go on."', "quote crosses"),
        ('plan = ["hum"]', "", "needs a plan"),
    ],
)
def test_a_faulty_scene_file_is_refused_with_its_fault(old, new, fault):
    with pytest.raises(UserError, match=fault):
        RECIPE.read(FRAME.replace(old, new))


def test_an_operators_prose_shows_in_what_is_served(checkpoint):
    random = Random(1)
    log = " ".join(
        f"Captain Orlo {random.choice(('docked at', 'left', 'sealed'))} bay {random.randint(1, 9)} "
        f"and {random.choice(('checked', 'loaded', 'logged'))} the "
        f"{random.choice(('cargo', 'reactor', 'airlock', 'hull'))}."
        for _ in range(60)
    )
    grimm = [Tale("", "The king said to the maiden that he was old.", "grimm")]
    engine, _ = grown(checkpoint, log, grimm)
    settings = {"length": "short"}
    near = engine.submit(Request("story", "Captain Orlo docked at bay 4 and", settings=settings))
    words = WORD.findall(near.result().text)
    assert {word for word in words if word.lower() in engine.words.nouns} <= {*WORD.findall(log)}
    assert not near.result().title
    assert engine.submit(Request("story", "Mia found a key.", settings=settings)).result().title


def test_the_gate_refuses_free_writing_that_ignores_the_operators_prose(starter, monkeypatch):
    monkeypatch.setattr(served, "SAMPLES", 1)
    prose = [Tale("", "Captain Orlo docked at bay four and logged the cargo. " * 50, "own")]
    old = "He said that it was in the house, and he had to go, but she did not, so I will be king."
    grimm = [Tale("", old, "grimm")]
    corpus = Corpus(Split(grimm), [], Split(prose, prose))
    assert "style" in served.check(starter("story"), corpus).fault
