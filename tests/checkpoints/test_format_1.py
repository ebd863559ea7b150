"""What the first release stored must open in every later one. Never make this fixture again.

It is a backup of a data folder: a Redis 7.0 dump, and a tiny checkpoint of each engine.
"""

import json
from pathlib import Path

import pytest

from tests.support.processes import Nightquill, nightquill

BACKUP = Path(__file__).parents[1] / "fixtures" / "format-1.zip"


@pytest.fixture
def home(tmp_path):
    assert nightquill(tmp_path, "restore", BACKUP).returncode == 0
    return tmp_path


@pytest.mark.parametrize(
    ("engine", "text", "perplexity"),
    [
        ("story", "The king saw the ring.", 3.4),
        ("poem", "白日依山盡，黃河入海流。欲窮千里目，更上一層樓。", 1.318),
        ("chat", "你好|好的。", 1.063),
    ],
)
def test_its_checkpoints_give_the_same_figures(home, engine, text, perplexity):
    (home / "text").write_text(text)
    figures = json.loads(nightquill(home, "evaluate", engine, "text", "--json").stdout)
    assert figures["version"] == "20270102-000000"
    assert figures["perplexity"] == pytest.approx(perplexity, rel=0.02)


def test_its_redis_data_is_whole(api, home):
    for pointer in home.glob("models/*/live.json"):
        pointer.unlink()  # the tiny models can be scored, but write nothing worth checking
    said = nightquill(
        home, "console", stdin="/prime\n/settings\nsecret word\n/card\n/more\n"
    ).stdout
    for kept in ("story: Zinnia kept bees", "Chinese script: 繁體", "plum", "card.jpg"):
        assert kept in said
    assert "Zinnia" in said.partition("card.jpg")[2]  # the stored tale goes on
    with Nightquill.run(home, api):
        assert api.post(5, 0).text.startswith("/story")  # the request that was waiting
