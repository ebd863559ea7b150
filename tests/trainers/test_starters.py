"""`make starters` on a tiny recipe, and a night's job on the poem model that is shipped."""

import keras
import numpy as np
import pytest

from checkpoints.store import STARTER, Store
from engines import registry
from engines.poem.check import check
from engines.poem.request import han_runs
from engines.protocol import LazyText
from trainers import job, starters
from trainers.data.manifest import CorpusCache
from trainers.data.split import Split
from trainers.model import loop
from trainers.poem.corpus import Poem
from trainers.poem.recipe import PoemRecipe
from trainers.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

BATCH = 1024  # tokens, at most, in a step of the example engine
SMALL = {"units": 24, "muon": False}  # Adam alone compiles sooner
STAGES = [
    {"name": "first", "seed": 1, "tokens": 30_000, "config": SMALL},
    {"name": "second", "seed": 2, "tokens": 5_000, "learning_rate": 0.5, "config": SMALL},
]
TANG = [
    "白日依山盡，黃河入海流。欲窮千里目，更上一層樓。",
    "紅豆生南國，春來發幾枝。願君多采擷，此物最相思。",
    "床前明月光，疑是地上霜。舉頭望明月，低頭思故鄉。",
    "千山鳥飛絕，萬徑人蹤滅。孤舟蓑笠翁，獨釣寒江雪。",
    "空山不見人，但聞人語響。返景入深林，復照青苔上。",
    "移舟泊煙渚，日暮客愁新。野曠天低樹，江清月近人。",
]
OWN = """地鐵穿城過，咖啡伴夜長。鍵盤敲未歇，屏幕映晨光。
快遞敲門早，冰箱剩菜多。手機才放下，外賣又經過。"""


@pytest.fixture
def cache(tmp_path):
    """Hold no public corpus, and download none."""
    return CorpusCache(tmp_path, mirror=tmp_path)


@pytest.fixture
def build(monkeypatch, cache, tmp_path):
    """Build the example engine's starter, and list the stages that had to be trained for it."""
    module = "tests.support.site.mottoes"
    spec = registry.Spec(f"{module}:MottoEngine", f"{module}:MottoRecipe", {"motto": LazyText("")})
    monkeypatch.setitem(registry.ENGINES, "motto", spec)
    # The example's own method fixes the seed and the budget, which here are the stage's to set.
    monkeypatch.setattr(f"{module}.MottoRecipe.network", Recipe.network)
    train = job.train

    def build(stages, work="work"):
        trained = []

        def counted(*arguments, stage):
            trained.append(stage.name)
            return train(*arguments, stage=stage)

        monkeypatch.setattr(job, "train", counted)
        return starters.build("motto", stages, cache, tmp_path / work, False), trained

    return build


def same_weights(one, other):
    return all(np.array_equal(one.weights[name], other.weights[name]) for name in one.weights)


def test_a_starter_is_built_by_stages_from_seeds_and_token_budgets(build, monkeypatch, tmp_path):
    model, trained = build(STAGES)
    assert trained == [run["name"] for run in model.facts["stages"]] == ["first", "second"]
    for stage, run in zip(STAGES, model.facts["stages"], strict=True):
        assert 0 <= run["tokens"] - stage["tokens"] < BATCH <= run["tokens"] / run["steps"] * 2
    assert (model.version, model.facts["recipe"]) == (STARTER, STAGES)
    assert model.facts["promoted"] and model.facts["design"]["units"] == 24
    # Five steps from random weights would leave about four bits a character.
    assert model.facts["after"]["old"] < 3

    again, trained = build(STAGES)
    assert trained == [] and same_weights(again, model)

    reseeded, trained = build([STAGES[0], STAGES[1] | {"seed": 3}])
    assert trained == ["second"] and not same_weights(reseeded, model)

    # The same seed and the same start give the same weights, in a folder that holds no earlier run.
    first = starters._opened(tmp_path / "work" / "0-first")
    monkeypatch.setattr(starters, "released", lambda name, commit: {"abc": first}[commit])
    continued, trained = build([STAGES[0], STAGES[1] | {"start": "abc"}], "elsewhere")
    assert trained == ["second"] and same_weights(continued, model)
    assert continued.facts["stages"][0] == {"name": "first", "tokens": 30_000, "from": "abc"}


def test_the_poem_starter_matches_its_recipe():
    built = Store("memory://none").versions("poem")[STARTER]["stages"]
    assert [(run["name"], run["tokens"]) for run in built] == [
        (stage["name"], stage["tokens"]) for stage in starters.stages_of("poem")
    ]


def test_the_poem_starter_learns_an_operators_poems_and_passes_the_gate(
    monkeypatch, cache, tmp_path
):
    poems = [Poem(tuple(han_runs(text)), "", "tang") for text in TANG]
    monkeypatch.setattr(PoemRecipe, "base", lambda _: Split(poems[:3], poems[3:]))
    # Four steps at a night's pace would move the weights by less than rounding to int8 does.
    monkeypatch.setattr(loop, "WARM_UP", 2)
    monkeypatch.setattr(job, "GENTLE", 0.12)
    keras.utils.set_random_seed(1)
    store = Store(str(tmp_path))
    store.add_corpus("poem", "city.txt", OWN.encode())

    def four_steps(progress):
        progress.seconds = progress.budget * progress.steps / 4

    report = job.run(job.Job("poem", 10, tmp_path / "job"), store, cache, four_steps)

    assert report["promoted"], report["reason"]
    assert (report["parent"], report["steps"]) == (STARTER, 4)
    assert report["after"]["new"] < 0.95 * report["before"]["new"]
    assert report["after"]["old"] == pytest.approx(report["before"]["old"], rel=0.03)
    assert any("city.txt: read 2 poems" in note for note in report["notes"])
    assert len(report["samples"]) == len(PoemRecipe.probes)
    assert all(check(han_runs(sample), merged=True).regular for sample in report["samples"])
    live, starter = store.load("poem"), store.load("poem", STARTER)
    assert live.version == report["version"]
    assert "啡" in set(live.tables["vocabulary"]["symbols"]) - set(
        starter.tables["vocabulary"]["symbols"]
    )
