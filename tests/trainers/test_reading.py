"""Operators' files, as people really save them."""

import json
import textwrap

import pytest

from engines.protocol import UserError
from trainers.data.manifest import CorpusCache
from trainers.dataset import read_file, recipe_for

PARAGRAPHS = [
    'A miller had three daughters, and the youngest said, "I will go and see the sea." So '
    "she took a loaf and a jug of milk, and walked until the hills were behind her.",
    "When evening came she found an inn beside a river, where an old woman sat spinning by "
    "the door, and there she asked whether she might stay the night.",
]
POEMS = [
    ("靜夜思", "床前明月光，疑是地上霜。", "舉頭望明月，低頭思故鄉。"),
    ("登鸛雀樓", "白日依山盡，黃河入海流。", "欲窮千里目，更上一層樓。"),
]
PAIRS = [
    ("今天天氣怎麼樣", "我看不到窗外，你那裡呢"),
    ("Hello, there", "Well, hello!"),
    ("你喜歡什麼顏色", "我喜歡夜空的顏色"),
]
CLEAN = {
    "story": "\n\n".join(PARAGRAPHS),
    "poem": "\n\n".join("\n".join(poem) for poem in POEMS),
    "chat": "\n".join(map("|".join, PAIRS)),
}


def read(engine, text, encoding="utf-8"):
    return read_file(recipe_for(engine, CorpusCache(None)), "mine.txt", text.encode(encoding))


@pytest.mark.parametrize("engine", CLEAN)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030", "big5"])
def test_encodings_line_ends_and_blank_rows_change_nothing(engine, encoding):
    saved = f"\n\n{CLEAN[engine]}\n\n".replace("\n", " \r\n")
    assert read(engine, saved, encoding) == read(engine, CLEAN[engine])


@pytest.mark.parametrize(
    ("engine", "text"),
    [
        (
            "story",
            "The Miller's Daughter\n\n" + "\n\n".join(textwrap.fill(p, 60) for p in PARAGRAPHS),
        ),
        ("story", "THE SEA\n" + "\n".join(textwrap.fill(p, 60) for p in PARAGRAPHS)),
        ("story", "\n".join(PARAGRAPHS).replace('"I', "“I").replace('."', ".”")),
        ("poem", "\n".join(f"{title}：{first}{second}" for title, first, second in POEMS)),
        ("poem", CLEAN["poem"].replace("，", "\n").replace("。", "")),
        ("poem", CLEAN["poem"].replace("\n", "\n\n").replace("，", ",")),
        ("chat", "\n".join(f"Q: {q}\nA: {a}" for q, a in PAIRS)),
        ("poem", CLEAN["poem"].replace("\n\n", "\n")),
        ("chat", "question\tanswer\n" + "\n".join(map("\t".join, PAIRS))),
        (
            "chat",
            "My pairs\n\nid,Answer,Question\n" + "\n".join(f'1,"{a}","{q}"' for q, a in PAIRS),
        ),
        ("chat", "\n".join(f'"{q}";"{a}"' for q, a in PAIRS)),
        ("chat", "\n".join(json.dumps({"question": q, "answer": a}) for q, a in PAIRS)),
        ("chat", "\n".join(json.dumps([" ".join(q) if "你" in q else q, a]) for q, a in PAIRS)),
    ],
)
def test_other_layouts_read_the_same(engine, text):
    assert read(engine, text) == read(engine, CLEAN[engine])


def test_nothing_is_dropped_or_garbled_in_silence():
    book = "Licence\n*** START OF A BOOK ***\n\n{}\n\n*** END OF A BOOK ***\nLicence\n"
    tales, _ = read("story", "".join(map(book.format, PARAGRAPHS)))
    assert "\n".join(tale.text for tale in tales) == "\n".join(PARAGRAPHS)
    (tale,), _ = read("story", "\n\nIt was Alice.\n\n".join(PARAGRAPHS))
    assert "It was Alice." in tale.text
    poems, _ = read("poem", "李後主\n白日依山尽，黄河入海流。\n欲穷千里目，更上一层楼。")
    assert poems[0].lines[0] == "白日依山盡"
    assert read("chat", "[VIP] hi|hello")[0][0].message == "[VIP] hi"
    with pytest.raises(UserError, match=r"Line 2 .* quotes"):
        read("chat", 'a\tb\nc\t"d\ne\tf\ng\th\n')


def test_bad_lines_are_reported_by_number():
    items, note = read("chat", "a|b\nno bar\nc|d\none|two|three\n|empty\ne|f\n")
    assert len(items) == 3
    assert (
        "line 2: a separator is missing" in note
        and "line 4: too many" in note
        and "line 5: an empty" in note
    )
    assert (
        "lines 9, 10, 11: not a poem"
        in read("poem", CLEAN["poem"] + "\n\n" + "一二三四五。\n" * 3)[1]
    )


@pytest.mark.parametrize(
    "content", [b"", b"{\\rtf1 Once upon a time.}", bytes(range(256)) * 4, "只有中文".encode()]
)
def test_a_file_with_nothing_to_learn_is_refused_by_name(content):
    with pytest.raises(UserError, match=r"mine\.txt"):
        read_file(recipe_for("story", CorpusCache(None)), "mine.txt", content)
