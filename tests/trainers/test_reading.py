"""Operators' files, as people really save them."""

import io
import json
import textwrap
import zipfile
from xml.sax.saxutils import escape

import pytest

from engines.protocol import UserError
from trainers.data import formats
from trainers.data.manifest import CorpusCache
from trainers.data.reading import decoded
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


def read(engine, text, encoding="utf-8", name="mine.txt"):
    content = text if isinstance(text, bytes) else text.encode(encoding)
    return read_file(recipe_for(engine, CorpusCache(None)), name, content)


def pairs(text, name="mine.txt"):
    return [(item.message, *item.replies) for item in read("chat", text, name=name)[0]]


def titled(text, name="mine.txt"):
    return [(poem.title, poem.lines[0]) for poem in read("poem", text, name=name)[0]]


def refusal(engine, text, name="mine.txt"):
    with pytest.raises(UserError) as caught:
        read(engine, text, name=name)
    assert str(caught.value).startswith(name)
    return str(caught.value)


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


OOXML = "http://schemas.openxmlformats.org"


def relationships(kind, targets):
    rows = (
        f'<Relationship Id="r{n}" Type="{OOXML}/officeDocument/2006/relationships/{kind}" '
        f'Target="{target}"/>'
        for n, target in enumerate(targets)
    )
    namespace = f"{OOXML}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(rows)}</Relationships>'


def xlsx(**sheets):
    """Write a workbook whose tables begin at B2. A sheet named `hidden` is hidden."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    def sheet(rows):
        cells = "".join(
            f'<row r="{r}">{"".join(map(cell, [c + str(r) for c in "BCDE"], row))}</row>'
            for r, row in enumerate(rows, 2)
        )
        return f"<worksheet><sheetData>{cells}</sheetData></worksheet>"

    listed = "".join(
        f'<sheet name="{name}" r:id="r{n}" state="{name if name == "hidden" else "visible"}"/>'
        for n, name in enumerate(sheets)
    )
    paths = [f"worksheets/{name}.xml" for name in sheets]
    return zipped(
        {
            "_rels/.rels": relationships("officeDocument", ["xl/workbook.xml"]),
            "xl/workbook.xml": f'<workbook xmlns:r="{OOXML}/officeDocument/2006/relationships">'
            f"<sheets>{listed}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": relationships("worksheet", paths),
            **{f"xl/worksheets/{name}.xml": sheet(rows) for name, rows in sheets.items()},
        }
    )


def docx(*paragraphs):
    """Write a document. A paragraph that starts with # is a heading, and ~ parts two runs."""
    body = ""
    for text in paragraphs:
        style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' if text.startswith("#") else ""
        runs = (f"<w:r><w:t>{escape(run)}</w:t></w:r>" for run in text.lstrip("#").split("~"))
        body += f"<w:p>{style}{''.join(runs)}</w:p>"
    document = f'<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main"><w:body>{body}</w:body>'
    return zipped({"word/document.xml": f"{document}</w:document>"})


def epub(*bodies):
    """Write a book whose files are named and stored against the order of reading."""
    names = [f"{9 - n}.xhtml" for n in range(len(bodies))]
    items = (f'<item id="c{n}" href="{n}" media-type="application/xhtml+xml"/>' for n in names)
    spine = (f'<itemref idref="c{name}"/>' for name in names)
    page = '<?xml version="1.0"?><html><head><title/><style>p {{}}</style></head>{}</html>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:'
            'container"><rootfiles><rootfile full-path="book.opf" '
            'media-type="application/oebps-package+xml"/></rootfiles></container>',
            "book.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata/>'
            f"<manifest>{''.join(items)}</manifest><spine>{''.join(spine)}</spine></package>",
            **dict(sorted(zip(names, map(page.format, bodies), strict=True))),
        }
    )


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
    assert "from line 2 on. Check its quotes" in refusal("chat", 'q,a\nc,"d\ne,f\ng,h\n')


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


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Herr Müller had a mill by the river.", "cp1252"),
        ("The mill turned. " * 20_000 + "It was Müller’s.", "cp1252"),
        ("Boë Fôfî", "utf-8"),
        ("你在哪裏|我在家裏化粧，要有恒心～", "cp950"),
        ("\ufeff你好|你也好", "utf-16-be"),
        ("Привет, как твои дела сегодня?", "cp1251"),
    ],
    ids=lambda value: value[:12],
)
def test_text_is_decoded_as_it_was_saved(text, encoding):
    assert decoded(text.encode(encoding)) == text.removeprefix("\ufeff")


def table(header, row="{q},{a}"):
    rows = (row.format(q=f'"{q}"', a=f'"{a}"') for q, a in PAIRS)
    return "\n".join([header, *rows])


def dialogue(key, role, text, system, user, bot):
    def record(question, answer):
        said = [(system, "Be kind."), (user, question), (bot, answer)]
        return {"id": "x", key: [{role: who, text: what} for who, what in said]}

    return [record(*pair) for pair in PAIRS]


NAMED = [{"question": q, "answer": a} for q, a in PAIRS]
OPENAI = dialogue("messages", "role", "content", "system", "user", "assistant")
SHAREGPT = dialogue("conversations", "from", "value", "system", "human", "gpt")
PAIR_FILES = {
    "chatterbot.yml": "categories:\n- chat\nconversations:\n"
    + "".join(f"- - {q}\n  - {a}\n" for q, a in PAIRS),
    "dialogues.conv": "".join(f"E\nM {q}\nM {a}\n" for q, a in PAIRS),
    "array.json": json.dumps(NAMED, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": NAMED}),
    "turns.json": json.dumps({"train": PAIRS[:2], "test": PAIRS[2:]}),
    "openai.jsonl": "\n".join(map(json.dumps, OPENAI)),
    "sharegpt.json": json.dumps(SHAREGPT),
    "names.csv": table("user,question,answer", "Ann,{q},{a}"),
    "support.csv": table("Customer,Agent,Question,Answer", "Ann,Bob,{q},{a}"),
    "ids.csv": table("user_id,message,bot_name,reply", "7,{q},Quill,{a}"),
    "chinese.csv": table("提问,回答"),
    "reversed.csv": table("答复,问题", "{a},{q}"),
    "phrases.csv": table("Bot reply,User message", "{a},{q}"),
    "joined.csv": table("question,answer").replace('\n"Hello', '\nquestion,answer\n"Hello'),
    "markdown.md": "| Question | Answer |\n|---|:---:|\n"
    + "".join(f"| {q} | {a} |\n" for q, a in PAIRS),
    "spaced.txt": "".join(f"Q: {q}\n\nA: {a}\n\n" for q, a in PAIRS),
    "mixed.txt": "问：{}\n答：{}\n".format(*PAIRS[0]) + "\n".join(map("|".join, PAIRS[1:])),
    "quoted.txt": "\n".join(f'"{q}"|"{a}"' for q, a in PAIRS),
    "details.csv": table("Exported by,Ann\n\nAnswer,Question", "{a},{q}"),
    "bare.xlsx": xlsx(pairs=PAIRS),
    "headed.xlsx": xlsx(pairs=[["My pairs"], [], ["Answer", "Question"], *map(reversed, PAIRS)]),
    "lines.docx": docx(*map("|".join, PAIRS)),
}


@pytest.mark.parametrize("name", PAIR_FILES)
def test_each_format_of_pairs_is_read_whatever_the_file_is_called(name):
    assert pairs(PAIR_FILES[name], name) == PAIRS
    assert read("chat", PAIR_FILES[name])[0] == read("chat", CLEAN["chat"])[0]


@pytest.mark.parametrize(
    "write", [lambda all: json.dumps(all, indent=2), lambda all: "\n".join(map(json.dumps, all))]
)
def test_an_alpaca_instruction_is_read_with_its_input(write):
    records = [
        {"instruction": "Say hello.", "input": "", "output": "Hello there!"},
        {"instruction": "Translate into French.", "input": "cat", "output": "chat"},
    ]
    expected = [("Say hello.", "Hello there!"), ("Translate into French. cat", "chat")]
    assert pairs(write(records)) == expected


def test_the_bot_learns_only_its_own_side_where_speakers_are_named():
    said = [("assistant", "Welcome."), ("user", "Hi"), ("assistant", "Hello."), ("user", "Tea?")]
    messages = [{"role": role, "content": text} for role, text in said]
    messages.append({"role": "assistant", "content": [{"type": "text", "text": "Please."}]})
    (_, second), _ = read("chat", text := json.dumps({"messages": messages}))
    assert pairs(text) == [("Hi", "Hello."), ("Tea?", "Please.")]
    assert second.context == ("Hello.",)
    assert pairs('["Hi", "Hello.", "Tea?"]') == [("Hi", "Hello."), ("Hello.", "Tea?")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hi|hello\nhuman|bot\nbye|later", [("hi", "hello"), ("human", "bot"), ("bye", "later")]),
        ("你好|好\n\n问题|答案\n再见|走好", [("你好", "好"), ("问题", "答案"), ("再见", "走好")]),
        ("bot|yes\nbye|later", [("bot", "yes"), ("bye", "later")]),
        ('Talk!\t"Hi" is all I say\nx\ty', [("Talk!", '"Hi" is all I say'), ("x", "y")]),
        ('x\t"So\ny\tit ends"', [("x", '"So'), ("y", 'it ends"')]),
        ('x\t"One\nand ""two"""\ny\tz', [("x", 'One and "two"'), ("y", "z")]),
        ("Q: Tea, or milk?\nA: Tea,\nplease.\n", [("Tea, or milk?", "Tea, please.")]),
        ("- - Open?\n  - No\n- - When?\n  - 12:30", [("Open?", "No"), ("When?", "12:30")]),
        ("E\nM 早上/好\nM 你/也/早", [("早上好", "你也早")]),
        (json.dumps(["\x1b[32mZoe\u0308?\x1b[0m", "Yes.\x00\ud83d"]), [("Zoë?", "Yes.")]),
        (xlsx(pairs=[["Six sevens?", 42]]), [("Six sevens?", "42")]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_looks_like_syntax_stays_text(text, expected):
    assert pairs(text) == expected


@pytest.mark.parametrize(
    "header", ["question,notes", "text1,text2", "Question 1,Question 2", "user,message"]
)
def test_a_header_that_leaves_the_columns_open_is_asked_about(header):
    said = refusal("chat", table(header))
    assert "Which is the question" in said and f"“{header.split(',')[1]}”" in said


def test_each_visible_sheet_is_read_and_reported_by_row():
    book = xlsx(
        notes=[["Made by Ann"]],
        hidden=[["secret", "plan"]],
        zh=[PAIRS[0], ["?", ""]],
        en=PAIRS[1:2],
    )
    assert pairs(book) == PAIRS[:2]
    notes, zh, en = read("chat", book, name="b.xlsx")[1].split("\n")
    assert notes.startswith("b.xlsx (sheet notes) has no pairs")
    assert "Skipped row 3: an empty" in zh and en.startswith("b.xlsx (sheet en): read 1 pair")


STORKS = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"
BEANS = "红豆生南国，春来发几枝。愿君多采撷，此物最相思。"
COLUMNS = [
    ["题目", "朝代", "作者", "内容"],
    ["登鹳雀楼", "唐", "王之涣", STORKS],
    ["红豆", "唐", "王维", BEANS],
]
POEM_FILES = {
    "poems.json": json.dumps(
        [
            {
                "author": by,
                "paragraphs": [text[:12], text[12:]],
                "tags": ["唐诗三百首"],
                "title": title,
            }
            for title, _, by, text in COLUMNS[1:]
        ],
        ensure_ascii=False,
        indent=2,
    ),
    "poems.jsonl": "\n".join(json.dumps({"title": r[0], "content": r[3]}) for r in COLUMNS[1:]),
    "four-columns.csv": "\n".join(",".join(f'"{cell}"' for cell in row) for row in COLUMNS),
    "author-first.tsv": "\n".join("\t".join([row[2], row[3], row[0]]) for row in COLUMNS),
    "no-header.csv": "\n".join(map(",".join, COLUMNS[1:])),
    "long-title.txt": f"登鹳雀楼二首 其一:{STORKS}\n山居十首 其二 红豆:{BEANS}",
    "authors.txt": f"登鹳雀楼 王之涣：{STORKS}\n红豆 王维：{BEANS}",
    "fenced.md": "```\n"
    + json.dumps([{"题目": r[0], "内容": r[3]} for r in COLUMNS[1:]])
    + "\n```",
    "poems.xlsx": xlsx(poems=COLUMNS),
    "no-header.xlsx": xlsx(poems=COLUMNS[1:]),
    "poems.docx": docx("#登鹳雀楼", STORKS[:12], STORKS[12:], "#红豆", BEANS[:12], BEANS[12:]),
}


@pytest.mark.parametrize("name", POEM_FILES)
def test_each_format_of_poems_is_read_with_its_titles(name):
    assert titled(POEM_FILES[name], name) == [("登鸛雀樓", "白日依山盡"), ("紅豆", "紅豆生南國")]
    assert "Skipped" not in read("poem", POEM_FILES[name])[1]


def test_records_of_other_verse_are_named_and_the_poems_among_them_are_read():
    ci = {"title": "如梦令", "paragraphs": ["昨夜雨疏风骤，浓睡不消残酒。"]}
    poems, note = read("poem", json.dumps([ci, {"paragraphs": [STORKS]}, ci]))
    assert len(poems) == 1 and "Skipped records 1, 3: not a poem" in note


def test_a_document_of_tales_is_read_as_its_text():
    first, second = PARAGRAPHS
    wrapped = textwrap.fill(escape(second), 40).replace("evening", "<i>even</i>ing")
    word = docx("#The girl and the sea", first.replace("miller", "mil~ler"), "#The inn", second)
    book = epub(
        '<body epub:type="frontmatter"><p>This edition was made by volunteers.</p></body>',
        f"<body><nav><p>Go to the first tale.</p></nav><h2>The girl and the sea</h2>"
        f'<p>{escape(first)}<a epub:type="noteref">1</a></p><!-- Check this. --></body>',
        f"<body><h2>The inn</h2><div><p>{wrapped}</p></div></body>",
    )
    for content in (word, book):
        assert [tale.text for tale in read("story", content)[0]] == PARAGRAPHS


def test_a_scene_file_reaches_its_recipe_as_text():
    scenes = "[scenes]\nmeet = '''\nThey met a fox, | and it bowed.\n'''\n"
    for text in (scenes, f'about = ["foxes"]\n\n{scenes}', f"# A fox\n{scenes}"):
        assert formats.opened("fox.toml", text.encode(), False) == [formats.Text(text)]


TELEGRAM = {
    "name": "Ann",
    "type": "personal_chat",
    "messages": [{"id": 1, "type": "message", "from": "Ann", "from_id": "user7", "text": "Hi."}],
}
CHATS = [
    ("Telegram export", json.dumps(TELEGRAM, indent=1)),
    (
        "WhatsApp export",
        "12/31/23, 9:41\u202fPM - Ann: Tea?\nOr milk?\n1/1/24, 9:42 AM - Bob: Tea.",
    ),
    ("WhatsApp export", "\u200e[31.12.2023, 21:41:05] Ann: Tea?\n[31.12.2023, 21:42:00] Bob: Yes."),
    ("copy of a chat", "Ann, [31.12.2023 21:41]\nTea?\n\nBob, [31.12.2023 21:42]\nYes."),
    ("QQ export", "2023-12-31 21:41:05 小安(12345)\n喝茶吗\n"),
]


@pytest.mark.parametrize("engine", CLEAN)
@pytest.mark.parametrize(("format", "text"), CHATS, ids=[format for format, _ in CHATS])
def test_other_peoples_messages_are_refused_by_name(engine, format, text):
    said = refusal(engine, text)
    assert format in said and "Other people's messages are not trained on" in said


@pytest.mark.parametrize(
    ("engine", "content", "cause"),
    [
        ("story", f"<!DOCTYPE html><title>x</title>\n{CLEAN['story']}", "is HTML"),
        ("story", "".join(f"<p>{text}</p>\n" for text in PARAGRAPHS), "is HTML"),
        ("story", json.dumps([{"text": text} for text in PARAGRAPHS]), "is JSON, not prose"),
        ("story", PAIR_FILES["chatterbot.yml"], "is YAML, not prose"),
        ("story", xlsx(tales=[PARAGRAPHS]), "is a spreadsheet, not prose"),
        ("story", "1\n00:00:01,000 --> 00:00:02,000\nOnce upon a time.\n", "is a subtitle file"),
        ("story", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n", "application/pdf"),
        ("story", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old or locked Office file"),
        ("story", zipped({"tale.txt": PARAGRAPHS[0]}), "application/zip"),
        ("story", docx(*PARAGRAPHS)[:-30], "damaged"),
        ("story", zipped({"word/document.xml": "<w:doc"}), "Word document that is damaged"),
        ("story", zipped({"META-INF/container.xml": ""}), "EPUB book that is damaged"),
        ("story", "从前有座山。\n\n山里有座庙。\n\nIt was written by Ann.\n\n完", "mostly not"),
        ("chat", zipped({"xl/workbook.xml": "<"}), "spreadsheet that is damaged"),
        ("chat", CLEAN["chat"].encode()[:-1], "cut short"),
        ("chat", textwrap.fill(CLEAN["story"], 50), "no format of pairs"),
        ("chat", "x|b|c\nd|e|f\ng|h\n", "mostly not pairs"),
        ("chat", PAIR_FILES["array.json"][:-9], "not valid JSON at line"),
        ("chat", '[\n["x", "y"]\n["z", "w"]\n]', "not valid JSON at line 3"),
        ("chat", "conversations:\n- - x\n - y\n", "not valid YAML at line 3"),
        ("chat", table("Exported by,Ann\nAnswer,Question", "{a},{q}"), "would swap every pair"),
        ("chat", POEM_FILES["poems.json"], "no pairs"),
        ("poem", "// Mine\n" + POEM_FILES["poems.json"], "not valid JSON at line 1"),
        ("poem", "poems = " + POEM_FILES["poems.json"], "JSON with other text around it"),
        ("poem", PAIR_FILES["array.json"], "no poems"),
        *(
            (engine, json.dumps({"title": "\ud83d", "\ud83d": 1}), "has no")
            for engine in ("poem", "chat")
        ),
        ("poem", "他说，今天很冷，风很大，不出门了。\n" * 3 + STORKS, "mostly not poems"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_any_other_file_is_refused_whole_with_its_format_or_the_cause(engine, content, cause):
    assert cause in refusal(engine, content)


def test_a_document_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(formats, "LARGEST", 2**20)
    assert "unpacks to more than 1 MB" in refusal("story", docx("A tale. " * 200_000))


def test_a_broken_line_of_json_lines_costs_only_that_line():
    first, second, third = map(json.dumps, NAMED)
    items, note = read("chat", f"{first[:-5]}\n{second}\n{third}")
    assert len(items) == 2 and "Skipped line 1: not a whole record" in note
