import json
import zipfile

import pytest

from bot.cli import serving
from engines.protocol import UserError
from tests.support.bot_api import TOKEN
from tests.support.processes import environment, nightquill


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_generate_answers_lines_in_order_and_repeats_by_seed(tmp_path):
    result = nightquill(
        tmp_path,
        "generate",
        "poem",
        "-",
        "--seed",
        5,
        "--json",
        stdin="\ufeff七律 月\r\n藏头 abc\n五绝 雪\n",
    )
    first, refused, last = records(result)
    assert (first["form"], last["form"], last["seed"], last["version"]) == (
        "七律",
        "五绝",
        7,
        "starter",
    )
    assert {"traditional", "title", "rhyme"} < set(first) and "abc" in refused["error"]
    assert result.returncode == 1 and not (tmp_path / "redis").exists()
    again = records(
        nightquill(tmp_path, "generate", "poem", "五绝", "雪", "--seed", 6, "--count", 2, "--json")
    )
    assert again[1] == last != again[0]


def test_with_no_token_run_opens_the_console(tmp_path):
    result = nightquill(
        tmp_path,
        "run",
        stdin="/prime poem 鹦鹉洲前水\n/poem\n/poem 雪\n/card\n/status\n",
    )
    assert "鹦鹉洲前水" in result.stdout
    assert (
        "雪" in result.stdout
        and "story starter" in result.stdout
        and (tmp_path / "card.jpg").exists()
    )
    assert len(result.stderr.splitlines()) == 1 and "@BotFather" in result.stderr


@pytest.mark.parametrize(
    "setting",
    [
        {"token": "oops"},
        {"admins": "@me"},
        {"timezone": "Mars/Base"},
        {"retrain_cron": "nightly"},
        {"retrain_minutes": "0"},
        {"api_url": "127.0.0.1"},
        {"redis_url": "redis://127.0.0.1:1"},
        {"store_url": "nosuch://x"},
    ],
)
def test_a_wrong_setting_is_named(tmp_path, monkeypatch, setting):
    monkeypatch.chdir(tmp_path)
    for name, value in environment(tmp_path, **setting).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=f"NIGHTQUILL_{next(iter(setting)).upper()}"):
        serving.console()


def test_evaluate_reads_your_text(tmp_path):
    figures = {}
    for name, text in (
        ("good", "The king had a daughter, and she was fair."),
        ("bad", "Eht gnik dah a rethguad, dna ehs saw riaf."),
    ):
        (tmp_path / name).write_text(text)
        (figures[name],) = records(nightquill(tmp_path, "evaluate", "story", name, "--json"))
    assert figures["good"]["characters"] == 42
    assert figures["good"]["bits_per_char"] < figures["bad"]["bits_per_char"] / 2
    assert "NIGHTQUILL_CORPUS_MIRROR" in nightquill(tmp_path, "evaluate", "story").stderr


def test_models_and_a_damaged_one(api, tmp_path):
    assert [
        (r["engine"], r["live"]) for r in records(nightquill(tmp_path, "models", "--json"))
    ] == [("story", True), ("poem", True), ("chat", True)]
    healthy = nightquill(tmp_path, "doctor", token=TOKEN, api_url=api.url, corpus_mirror=tmp_path)
    assert (
        healthy.returncode == 0
        and "@QuillBot" in healthy.stdout
        and "/setprivacy" in healthy.stdout
    )

    (tmp_path / "models" / "poem").mkdir(parents=True)
    (tmp_path / "models" / "poem" / "live.json").write_text('{"version": "lost"}')
    ill = nightquill(tmp_path, "doctor", token="1:wrong", api_url=api.url, admin="7")
    for advice in (
        "Did you mean NIGHTQUILL_ADMINS",
        "Copy the current token",
        "models rollback poem",
        "Mend NIGHTQUILL_CORPUS_MIRROR",
    ):
        assert advice in ill.stdout and ill.returncode == 1
    assert records(nightquill(tmp_path, "generate", "poem", "--json"))[0]["version"] == "starter"
    assert "back at starter" in nightquill(tmp_path, "models", "rollback", "poem").stdout


def test_a_worker_can_refuse_to_run_without_a_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "no GPU" in nightquill(tmp_path, "worker", "--require-gpu").stderr


def test_backup_and_restore(tmp_path):
    old, new, archive = tmp_path / "old", tmp_path / "new", tmp_path / "backup.zip"
    nightquill(old, "console", stdin="/prime story Zinnia kept bees\n/teach secret word | plum\n")
    (tmp_path / "shelf").mkdir()
    (tmp_path / "shelf/tale.txt").write_text("Once")
    (tmp_path / "shelf/loop").symlink_to(tmp_path / "shelf")
    (old / "corpora/story").symlink_to(tmp_path / "shelf")
    assert nightquill(old, "backup", archive).returncode == 0
    assert "holds data" in nightquill(old, "restore", archive).stderr
    (tmp_path / "cut.zip").write_bytes(archive.read_bytes()[:200])
    assert "not a whole backup" in nightquill(new, "restore", tmp_path / "cut.zip").stderr
    with zipfile.ZipFile(other := tmp_path / "other.zip", "w") as packed:
        packed.writestr("notes.txt", "")
    assert "not made by" in nightquill(new, "restore", other).stderr
    nightquill(new, "doctor")
    assert nightquill(new, "restore", archive).returncode == 0
    assert (new / "corpora/story/tale.txt").read_text() == "Once"
    said = nightquill(new, "console", stdin="/prime\nsecret word\n/corpora\n").stdout
    assert "Zinnia" in said and "plum" in said and "taught.jsonl" in said
