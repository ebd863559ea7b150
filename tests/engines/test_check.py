import pytest

from engines.poem.report import report
from engines.poem.rhymes import GROUPS, level_groups, tones
from engines.protocol import UserError
from engines.script import simplified

CLASSICS = {
    "白日依山盡，黃河入海流。欲窮千里目，更上一層樓。": "十一尤",
    "國破山河在，城春草木深。感時花濺淚，恨別鳥驚心。烽火連三月，家書抵萬金。"
    "白頭搔更短，渾欲不勝簪。": "十二侵",
    "風急天高猿嘯哀，渚清沙白鳥飛迴。無邊落木蕭蕭下，不盡長江滾滾來。"
    "萬里悲秋常作客，百年多病獨登臺。艱難苦恨繁霜鬢，潦倒新停濁酒杯。": "十灰",
    "朝辭白帝彩雲間，千里江陵一日還。兩岸猿聲啼不住，輕舟已過萬重山。": "十五刪",
    "離離原上草，一歲一枯榮。野火燒不盡，春風吹又生。": "八庚",  # with 拗救
}
TOWER = next(iter(CLASSICS))


@pytest.mark.parametrize("script", [str, simplified])
@pytest.mark.parametrize(("poem", "rhyme"), CLASSICS.items())
def test_the_classics_pass(poem, rhyme, script):
    assert report(script(poem)).details == {"regular": True, "rhyme": rhyme, "faults": []}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("層樓", "層山", "出韵"),
        ("層樓", "層流", "重韵"),
        ("黃河", "碧河", "孤平"),
        ("上一層", "上高層", "三平尾"),
        ("欲窮千里", "能窮萬里", "三仄尾"),
        ("依山盡", "依海盡", "拗而未救"),
        ("白日依", "白雲依", "出律"),
        ("黃河入海流", "綠水入河流", "失对"),
        ("欲窮千里目，更上一層樓", "萬里長天闊，登高一上樓", "失粘"),
    ],
)
def test_planted_faults_are_found_and_named(old, new, fault):
    reply = report(TOWER.replace(old, new))
    assert fault in reply.details["faults"] and reply.details["regular"] == (fault == "三仄尾")
    assert any(fault in simplified(str(note)) for note in reply.notes)


@pytest.mark.parametrize(
    "typed",
    [
        "登鹳雀楼\n王之涣\n白日依山尽\n黄河入海流\n欲穷千里目\n更上一层楼",
        "白日依山尽黄河入海流欲穷千里目更上一层楼",
        " 白日依山尽, 黄河入海流. 欲穷千里目,更上一层楼!",
    ],
)
def test_layout_does_not_matter(typed):
    assert report(typed).text.split()[:4] == [
        "白日依山尽",
        "仄仄平平仄",
        "黄河入海流",
        "平平仄仄平",
    ]


def test_another_shape_is_refused_with_its_lengths():
    with pytest.raises(UserError, match="5, 4"):
        report("白日依山尽，黄河入海")


def test_the_table_has_the_common_forms_and_each_group_its_own_name():
    assert all(group in level_groups(group[-1]) for group in GROUPS) and len(GROUPS) == 30
    assert ["".join(tones(c)) for c in "溪却迴羣啼劒跡牀遍"] == list("PZPPPZZPZ")
