from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from numpy.typing import NDArray
from PIL import Image

from engines.poem import card
from engines.poem.card import draw
from engines.protocol import UserError

VERSE = [
    "风急天高猿啸哀",
    "渚清沙白鸟飞回",
    "无边落木萧萧下",
    "不尽长江滚滚来",
    "万里悲秋常作客",
    "百年多病独登台",
    "艰难苦恨繁霜鬓",
    "潦倒新停浊酒杯",
]
CAPTION = "七绝 · 十一尤"
SHAPES = [(4, 5), (4, 7), (8, 5), (8, 7)]
LONG = "春江花月·长河落日·大漠孤烟·故园风雨"


def pixels(jpeg: bytes) -> NDArray[np.int16]:
    return np.asarray(Image.open(BytesIO(jpeg))).astype(np.int16)


def ink(jpeg: bytes) -> NDArray[np.bool_]:
    """The black script above the hills."""
    return np.asarray(pixels(jpeg)[:900].max(axis=2) < 70)


def seal(jpeg: bytes) -> NDArray[np.bool_]:
    image = pixels(jpeg)
    return np.asarray(image[..., 0] - image[..., 1] > 90)


def runs(marked: NDArray[np.bool_], axis: int) -> list[slice]:
    places = np.flatnonzero(marked.any(axis=axis))
    groups = np.split(places, np.flatnonzero(np.diff(places) > 15) + 1)
    return [slice(group[0], group[-1] + 1) for group in groups]


@pytest.mark.parametrize(("count", "length"), SHAPES)
@pytest.mark.parametrize("title", ["秋", "春江花月夜长河落日大漠", LONG, "鬱" * 19])
def test_every_shape_has_even_margins(count: int, length: int, title: str) -> None:
    jpeg = draw(title, [line[:length] for line in VERSE[:count]], CAPTION)
    image = Image.open(BytesIO(jpeg))
    assert (image.format, image.mode) == ("JPEG", "RGB")
    assert max(image.size) <= 1280
    assert len(jpeg) < 500_000
    rows, columns = np.nonzero(ink(jpeg))
    left, right = np.nonzero(seal(jpeg))[1].min(), image.width - columns.max()
    assert min(left, right, rows.min()) > 60
    assert abs(left - right) < 20
    assert rows.max() < 870


def test_lines_run_down_and_from_right_to_left() -> None:
    lines = ["一國國國國", "國一國國國", "國國一國國", "國國國一國"]
    script = ink(draw("國", lines, CAPTION))
    *columns, title = runs(script, 0)
    assert len(runs(script[:, title], 1)) == 1
    for line, column in zip(lines, reversed(columns), strict=True):
        heights = [run.stop - run.start for run in runs(script[:, column], 1)]
        assert [height < 30 for height in heights] == [character == "一" for character in line]


@pytest.mark.parametrize(
    ("title", "columns"),
    [
        ("登高·秋思", ["登高·秋思"]),
        (LONG, ["春江花月·长河落日", "大漠孤烟·故园风雨"]),
        ("秋·春江花月长河落日大漠孤", ["秋·春江花月长", "河落日大漠孤"]),
    ],
)
def test_a_long_title_breaks_evenly(title: str, columns: list[str]) -> None:
    assert card._headings(title) == columns


def test_the_caption_stands_above_the_seal() -> None:
    bare, captioned = draw("秋", VERSE, ""), draw("秋", VERSE, CAPTION)
    rows, columns = np.nonzero(np.abs(pixels(bare) - pixels(captioned)).max(axis=2) > 40)
    seal_rows, seal_columns = np.nonzero(seal(captioned))
    assert rows.max() < seal_rows.min()
    assert seal_columns.min() < columns.min() < columns.max() < seal_columns.max()


def test_equal_input_gives_equal_bytes_across_threads() -> None:
    poems = [VERSE, VERSE[:4], VERSE[4:]]
    expected = [draw("登高", lines, CAPTION) for lines in poems]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda lines: draw("登高", lines, CAPTION), poems * 2)) == expected * 2


def test_each_poem_has_its_own_hills() -> None:
    one, other = (pixels(draw("登高", lines, CAPTION))[950:] for lines in (VERSE[:4], VERSE[4:]))
    assert np.abs(one - other).mean() > 2


def test_the_font_covers_the_whole_block() -> None:
    assert card._forms("".join(map(chr, range(0x4E00, 0xA000))) + "〇· ") == {}


def test_a_missing_character_is_drawn_in_the_other_script() -> None:
    assert draw("𫘨", VERSE, CAPTION) == draw("騠", VERSE, CAPTION)


@pytest.mark.parametrize(
    ("title", "first", "caption", "lost"),
    [
        ("𠀀", VERSE[0], CAPTION, "𠀀"),
        ("秋", "㐀急天高㐀啸𠀀", CAPTION, "㐀 𠀀"),
        ("秋", VERSE[0], "七绝🌙", "🌙"),
    ],
)
def test_what_cannot_be_drawn_is_refused(title: str, first: str, caption: str, lost: str) -> None:
    with pytest.raises(UserError) as error:
        draw(title, [first, *VERSE[1:]], caption)
    assert error.value.render() == f"I cannot draw {lost}."
