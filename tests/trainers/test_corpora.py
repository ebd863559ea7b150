import functools
import http.server
import json
import os
import re
import threading
from collections import Counter
from hashlib import sha256
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cli import training
from bot.training.reports import summary
from checkpoints.store import Store
from engines.chat.tokenizer import language
from engines.protocol import UserError
from tests.support.in_process import running
from tests.support.preludes import FOURTH_ENGINE
from tests.support.processes import environment, nightquill
from trainers import quiet_import
from trainers.data import manifest
from trainers.data.batches import Example, streamed
from trainers.data.manifest import CorpusCache, Missing
from trainers.data.split import Split
from trainers.dataset import recipe_for
from trainers.poem.corpus import Poem
from trainers.poem.recipe import PoemRecipe
from trainers.story.corpus import Tale


@pytest.fixture
def answers():
    """The statuses and headers that the origin gives, in turn, before it serves its file."""
    return []


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(manifest, "time", SimpleNamespace(sleep=(slept := []).append))
    return slept


@pytest.fixture
def origin(tmp_path, monkeypatch, answers):
    file = tmp_path / "site" / "owner" / "repo" / "abc" / "诗.txt"
    file.parent.mkdir(parents=True)
    file.write_text("verse")
    files = {"诗.txt": sha256(b"verse").hexdigest()}
    monkeypatch.setattr(
        manifest,
        "_MANIFEST",
        [{"corpus": "c", "repository": "owner/repo", "commit": "abc", "files": files}],
    )

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if not answers:
                return super().do_GET()
            status, headers = answers.pop(0)
            if status:  # or else it hangs up
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()

    handler = functools.partial(Handler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", file
        server.shutdown()


def test_a_corpus_is_downloaded_once_and_checked(origin, tmp_path):
    url, file = origin
    assert CorpusCache(tmp_path / "a", origin=url).read("c") == {"诗.txt": "verse"}
    file.write_text("changed")
    assert CorpusCache(tmp_path / "a", origin=url, downloads=False).read("c") == {"诗.txt": "verse"}
    with pytest.raises(Missing, match="NIGHTQUILL_CORPUS_MIRROR"):
        CorpusCache(tmp_path / "b", origin=url).read("c")
    (tmp_path / "a" / "owner" / "repo" / "诗.txt").write_text("changed")
    with pytest.raises(UserError, match="differs"):
        CorpusCache(tmp_path, mirror=tmp_path / "a").read("c")


def test_a_download_backs_off_while_the_host_is_busy(origin, answers, waits, tmp_path, caplog):
    answers += [(None, {}), (429, {"Retry-After": "60"}), (429, {}), (503, {"Retry-After": "x"})]
    assert CorpusCache(tmp_path, origin=origin[0]).read("c") == {"诗.txt": "verse"}
    assert waits == [2, 60, 15, 45]
    assert "Could not download 诗.txt (HTTP 429). Trying again in 60 s." in caplog.messages


@pytest.mark.parametrize(
    ("status", "cause", "tries"), [(429, "HTTP 429", 8), (404, "HTTP 404", 1), (None, "Conn", 3)]
)
def test_a_download_is_given_up_with_its_cause(
    origin, answers, waits, tmp_path, status, cause, tries
):
    answers += [(status, {})] * 10
    with pytest.raises(Missing, match=cause):
        CorpusCache(tmp_path, origin=origin[0]).read("c")
    assert (len(answers), len(waits)) == (10 - tries, tries - 1)


@pytest.fixture
def add(monkeypatch, tmp_path, capsys):
    """Run `corpora add` on files, with no public corpus at hand, and return what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", environment(tmp_path / "home"))

    def add(engine, files, **options):
        for name, text in files.items():
            (file := tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
        training.add(engine, tmp_path / "mine", **options)
        return capsys.readouterr().out

    return add


def test_a_folder_is_added_with_its_subfolders(add, tmp_path):
    files = {"a.txt": "hi|hello", "zh/a.txt": "你好|好", "zh/old/b.txt": "早|早呀"}
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "loop").symlink_to(tmp_path / "mine")
    said = add("chat", files | {".git/HEAD": "ref", "zh/Thumbs.db": "", "zh/~$b.docx": ""})
    stored = Store(str(tmp_path / "home")).corpora("chat")
    assert stored == {name.replace("/", "-"): text.encode() for name, text in files.items()}
    assert "zh-old-b.txt: read 1 pair" in said
    with pytest.raises(UserError, match=r"both be stored as zh-a\.txt"):
        add("chat", {"zh-a.txt": "x|y"})


def test_a_folder_is_stored_whole_or_not_at_all(add, tmp_path):
    with pytest.raises(UserError, match=r"b\.txt is HTML.*\nc\.txt .*\nNothing was stored"):
        add("chat", {"a.txt": "hi|hello", "b.txt": "<html>", "c.txt": "No pairs."})
    assert Store(str(tmp_path / "home")).corpora("chat") == {}


def test_adding_shows_the_first_items_and_names_those_that_training_leaves_out(add):
    calls = "".join(f"Number {n}?|Call 555-123-45{n}.\n" for n in range(10, 35))
    text = f"Frog?|Green.\nCrow?|Black.\nSwan?|White.\nFox?|Red.\n{calls}"
    said = add("chat", {"a.txt": text})
    assert "It begins:\n  Frog? → Green.\n  Crow? → Black.\n  Swan? → White.\nTraining" in said
    assert "as unfit to repeat:\n  Number 10? → Call 555-123-4510.\n" in said
    assert "and 5 more" in said and "Fox" not in said and "may leave out more" in said
    assert add("chat", {}, everything=True).count("→ Call") == 25


def test_adding_names_a_poem_that_is_held_out_and_a_tale_that_loses_a_paragraph(add, monkeypatch):
    held = Poem(("白日依山盡", "黃河入海流", "欲窮千里目", "更上一層樓"), "", "tang")
    monkeypatch.setattr(PoemRecipe, "base", lambda _: Split(test=[held]))
    poems = "红豆生南国，春来发几枝。愿君多采撷，此物最相思。\n登楼：" + "，".join(held.lines)
    assert "tests the model:\n  《登樓》白日依山盡，" in add("poem", {"a.txt": poems})
    said = add("story", {"a.txt": "A clean start was made.\n\nThe gypsy stole it."})
    assert "part of these, as unfit to repeat:\n  A clean start was made." in said


def test_an_operator_who_sends_a_file_sees_how_it_was_read(api, redis_server, tmp_path):
    api.files["f"] = "答复,问题\n绿色,青蛙什么颜色\n打 555-123-4567,电话多少\n".encode("gb18030")
    document = {"file_id": "f", "file_unique_id": "f", "file_name": "pairs.csv"}
    with running(tmp_path, api, redis_server.url, admins=7):
        said = api.ask(7, "", document=document, caption="chat").text
    assert "It begins:\n  青蛙什么颜色 → 绿色\n" in said
    assert "as unfit to repeat:\n  电话多少 → 打 555-123-4567\n" in said


def test_train_prints_labelled_samples_and_none_of_tensorflows_log(tmp_path):
    result = nightquill(tmp_path, "train", "motto", prelude=FOURTH_ENGINE)
    assert result.returncode == 0, result.stderr
    lines = result.stderr.splitlines()
    assert lines and all(re.match(r"training |.* validation perplexity", line) for line in lines)
    _, *samples = result.stdout.strip().split("\n\n")
    assert [sample.split("\n")[0] for sample in samples] == [
        f"Sample {n} from the new model:" for n in (1, 2)
    ]


def test_what_a_failed_import_logged_is_shown(capfd):
    with pytest.raises(ImportError), quiet_import():
        os.write(2, b"libcudart.so is missing")
        raise ImportError
    assert capfd.readouterr().err == "libcudart.so is missing"


def test_a_report_says_what_each_sample_answers():
    report = {"engine": "chat", "version": "v", "promoted": True, "reason": "it is the first"}
    report |= {"after": {}, "tokens": 1, "seconds": 1, "trained_on": "CPU", "notes": []}
    report |= {"probes": ["Tea?"], "samples": ["Please."], "served": {"right answers": 0.5}}
    assert summary(report).endswith(
        "As served, right answers: 50.0%\n\nSample 1 from the new model, asked “Tea?”:\nPlease."
    )


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(1, 8), st.integers(1, 4))
def test_streaming_gives_every_token_once_and_carries_state_within_a_text(lengths, window, rows):
    targets = [
        100 * n + np.arange(1, length + 1, dtype=np.int32) for n, length in enumerate(lengths)
    ]
    batches = list(streamed((Example(t[:, None], t) for t in targets), window, rows))
    assert sorted(t for b in batches for t in b["targets"].flat if t) == sorted(
        np.concatenate(targets)
    )
    for before, batch in zip([None, *batches], batches, strict=False):
        for row, first in enumerate(batch["targets"][0]):
            if first:
                assert batch["carried"][row] == (first % 100 > 1)
                assert first % 100 == 1 or before["targets"][-1, row] == first - 1


def test_variants_of_held_out_text_are_not_trained_on():
    held = Poem(("白日依山盡", "黃河入海流", "欲窮千里目", "更上一層樓"), "", "tang")
    variant, other = replace_line(held, "黄河入江流"), replace_line(held, "處處聞啼鳥")
    assert recipe_for("poem", CorpusCache(None)).cleared([variant, other], [held]) == [other]
    shared = "and there the seven ravens sat down to eat from seven little golden plates"
    tales = [Tale("a", f"A clean start.\nThen {shared}.\nThe gypsy stole it.", "other")]
    (kept,) = recipe_for("story", CorpusCache(None)).cleared(
        tales, [Tale("b", shared.upper(), "grimm")]
    )
    assert kept.text == "A clean start."


def replace_line(poem, line):
    return Poem(("春眠不覺曉", line, "夜來風雨聲", "花落知多少"), poem.title, poem.style)


@pytest.mark.parametrize(
    ("engine", "items", "characters"), [("story", 16, 117_652), ("poem", 1753, 77_512)]
)
def test_the_test_split_is_the_published_one(mirror, engine, items, characters):
    recipe = recipe_for(engine, CorpusCache(None, mirror))
    test = recipe.base().test
    assert (len(test), sum(map(recipe.characters, test))) == (items, characters)


def test_the_chit_chat_test_split_is_the_published_one(mirror):
    test = recipe_for("chat", CorpusCache(None, mirror)).base().test
    assert Counter(language(item.replies[0]) for item in test if item.origin == "chitchat") == {
        "zh": 924,
        "en": 450,
    }


@pytest.mark.parametrize(
    ("engine", "figure", "shipped", "unknown"),
    [("story", "bits_per_char", 1.230, 0.0008), ("poem", "perplexity", 46.1, 0.0011)],
)
def test_the_shipped_models_have_the_figures_on_their_cards(
    mirror, tmp_path, engine, figure, shipped, unknown
):
    figures = json.loads(
        nightquill(tmp_path, "evaluate", engine, "--json", corpus_mirror=mirror).stdout
    )
    # Processors round int8 products differently, which is all that the one per cent allows for.
    assert figures[figure] == pytest.approx(shipped, rel=0.01)
    assert figures["unknown_rate"] == pytest.approx(unknown, abs=0.0001)
