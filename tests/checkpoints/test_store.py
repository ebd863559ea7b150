import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.settings import Settings
from bot.training import corpora
from checkpoints.format import INDEX, Checkpoint, Damaged, Graph, pack, unpack
from checkpoints.store import STARTER, STARTERS, Store, digests

TINY = Checkpoint(
    "poem",
    "v",
    {"w": np.ones(3, np.int8)},
    {"step": Graph(b"g", ["w"])},
    {"a": {"诗": 1}, "b": np.arange(4)},
    {"corpora": {}, "promoted": True},
)


def add(store, version, **facts):
    store.add(replace(TINY, version=version, facts=TINY.facts | facts))


@pytest.mark.parametrize("name", pack(TINY))
def test_a_cut_file_is_noticed(name):
    files = pack(TINY)
    assert unpack(files.__getitem__).tables["a"] == {"诗": 1}
    with pytest.raises(Damaged, match=name):
        unpack((files | {name: files[name][:-1]}).__getitem__)


def test_a_newer_format_is_refused():
    with pytest.raises(Damaged, match="newer Nightquill"):
        unpack({INDEX: json.dumps({"format": 2}).encode()}.__getitem__)


@given(st.lists(st.sampled_from(["promote", "reject", "roll back"]), max_size=12))
def test_pruning_keeps_the_live_version_its_predecessor_and_the_starter(tmp_path_factory, actions):
    store = Store(str(tmp_path_factory.mktemp("store")), keep=3)
    for n, action in enumerate(actions):
        before = store.pointer("poem").version
        if action == "roll back":
            assert (store.roll_back("poem") is None) == (before == STARTER)
        else:
            add(store, f"v{n:02}")
            if action == "promote":
                store.promote("poem", f"v{n:02}")
            store.prune("poem")
        kept = store.versions("poem")
        assert {STARTER, store.pointer("poem").version} <= set(kept) and len(kept) <= 4
        assert action != "promote" or before in kept


def test_a_damaged_version_cannot_go_live(tmp_path):
    add(store := Store(str(tmp_path)), "v1")
    (tmp_path / "models/poem/v1/step.onnx").unlink()
    with pytest.raises(Damaged):
        store.promote("poem", "v1")
    assert store.pointer("poem").version == STARTER


def test_a_night_is_skipped_only_when_it_cannot_help(tmp_path):
    store = Store(str(tmp_path))
    assert store.is_due("poem")
    add(store, "v1", promoted=False)
    assert not store.is_due("poem")
    store.add_corpus("poem", "a.txt", b"new")
    assert store.is_due("poem")
    add(store, "v2", corpora=digests(store.corpora("poem")))
    store.promote("poem", "v2")
    assert store.is_due("poem")
    store.roll_back("poem")
    assert not store.is_due("poem")
    store.add_corpus("poem", "b.txt", b"newer")
    assert store.is_due("poem")
    add(store, "v3", corpora=digests(store.corpora("poem")), promoted=False)
    assert not store.is_due("poem")


def test_a_rollback_passes_a_damaged_version_and_pruning_spares_the_newest(tmp_path):
    store = Store(str(tmp_path), keep=2)
    for version in ("v1", "v2", "v3"):
        add(store, version)
        store.promote("poem", version)
    (tmp_path / "models/poem/v2/step.onnx").unlink()
    assert store.roll_back("poem") == "v1"
    store.promote("poem", "v3")
    add(store, "v4", promoted=False)
    store.prune("poem")
    assert list(store.versions("poem")) == [STARTER, "v1", "v3", "v4"]
    (tmp_path / "models/poem/live.json").write_text("")
    with pytest.raises(Damaged, match="models promote poem"):
        store.pointer("poem")
    assert store.roll_back("poem") == STARTER


def test_corpora_may_be_links_and_a_dropped_file_does_not_undo_an_upload(tmp_path):
    settings = Settings(home=tmp_path, store_url=str(tmp_path / "store"), _env_file=None)
    (tmp_path / "book").write_text("old")
    (tmp_path / "corpora/poem").mkdir(parents=True)
    (tmp_path / "corpora/poem/a.txt").symlink_to(tmp_path / "book")
    corpora.collect(settings, store := settings.store(), "poem")
    assert store.corpora("poem") == {"a.txt": b"old"}
    corpora.add(settings, store, "poem", "a.txt", b"new")
    corpora.collect(settings, store, "poem")
    assert store.corpora("poem") == {"a.txt": b"new"} and (tmp_path / "book").read_text() == "old"


def test_a_linked_folder_of_corpora_is_read_with_its_subfolders(tmp_path):
    (tmp_path / "shelf/top").mkdir(parents=True)
    for name in ("a.txt", "top/b.txt", "top/.hidden"):
        (tmp_path / "shelf" / name).write_text(name)
    (tmp_path / "corpora").mkdir()
    (tmp_path / "corpora/story").symlink_to(tmp_path / "shelf")
    assert Store(str(tmp_path)).corpora("story") == {"a.txt": b"a.txt", "top/b.txt": b"top/b.txt"}


def test_a_corpus_with_the_name_of_the_taught_pairs_is_kept(tmp_path):
    settings = Settings(home=tmp_path, _env_file=None)
    corpora.add(settings, store := settings.store(), "chat", corpora.TAUGHT, b"added\n")
    (tmp_path / "corpora/chat" / corpora.TAUGHT).write_text("dropped\n")
    corpora.export_taught(store, [], [b"first\n"])
    corpora.export_taught(store, [b"first\n"], [b"second\n"])
    assert sorted(store.corpora("chat").values()) == [b"added\n", b"dropped\n", b"second\n"]
    assert store.corpus("chat", corpora.TAUGHT) == b"second\n"


def test_the_starters_fit_in_60_megabytes_and_are_served_without_tensorflow():
    assert sum(file.stat().st_size for file in STARTERS.rglob("*")) < 60e6
    script = (
        "import sys, bot.cli, bot.platforms.telegram.service; from bot.state.models import *\n"
        "for name in registry.ENGINES: Models(Store('memory://none')).get(name)\n"
        "print({'tensorflow', 'keras', 'gensim', 'trainers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
