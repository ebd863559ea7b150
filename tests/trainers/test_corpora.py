import functools
import http.server
import json
import threading
from collections import Counter
from hashlib import sha256

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.chat.tokenizer import language
from engines.protocol import UserError
from tests.support.processes import nightquill
from trainers.data import manifest
from trainers.data.batches import Example, streamed
from trainers.data.manifest import CorpusCache, Missing
from trainers.dataset import recipe_for
from trainers.poem.corpus import Poem
from trainers.story.corpus import Tale


@pytest.fixture
def origin(tmp_path, monkeypatch):
    file = tmp_path / "site" / "owner" / "repo" / "abc" / "诗.txt"
    file.parent.mkdir(parents=True)
    file.write_text("verse")
    files = {"诗.txt": sha256(b"verse").hexdigest()}
    monkeypatch.setattr(
        manifest,
        "_MANIFEST",
        [{"corpus": "c", "repository": "owner/repo", "commit": "abc", "files": files}],
    )
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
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
