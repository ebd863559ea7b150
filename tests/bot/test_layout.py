from hypothesis import given
from hypothesis import strategies as st

from bot.messages import Answer, split_command
from bot.platforms.telegram.layout import parts
from tests.support.bot_api import units

PIECES = st.sampled_from(["Word " * 150, "😀" * 700, "句子。" * 200, "End. ", "\n", "@somebody "])


@given(st.lists(PIECES, min_size=1, max_size=25), st.booleans())
def test_parts_fit_and_lose_nothing(pieces, pictured):
    text = "A" + "".join(pieces)
    found = parts(Answer(text, "Title", ("note",), picture=b"p" * pictured), "en")
    assert (
        "".join("".join(part.text for part in found).split()) == f"Title{''.join(text.split())}note"
    )
    assert all(units(p.text) <= (1024 if pictured and not n else 4096) for n, p in enumerate(found))
    assert all(e.offset + e.length <= units(part.text) for part in found for e in part.entities)
    assert sum(e.type == "code" for part in found for e in part.entities) == text.count("@")


def test_commands_are_split_as_people_type_them():
    assert split_command("/Poem@QuillBot\n秋") == ("poem", "QuillBot", "秋")
    assert split_command("/poem秋") == split_command("/poem\u3000秋") == ("poem", "", "秋")
    assert split_command("/usr/bin is a path") == ("", "", "/usr/bin is a path")
