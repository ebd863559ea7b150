import ast
import re
from pathlib import Path
from string import Formatter

import pytest

from bot.i18n.translations import catalogue, language_of

ROOT = Path(__file__).parents[2]
# Refusals elsewhere are for the terminal and the log, which are in English.
IN_TELEGRAM = (
    "engines/",
    "bot/commands/",
    "bot/training/corpora.py",
    "bot/platforms/telegram/documents.py",
)


def templates():
    found = set()
    for file in [*ROOT.glob("bot/**/*.py"), *ROOT.glob("engines/**/*.py")]:
        names = (
            ("LazyText", "UserError")
            if str(file.relative_to(ROOT)).startswith(IN_TELEGRAM)
            else ("LazyText",)
        )
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if (
                isinstance(node, ast.Call)
                and getattr(node.func, "id", "") in names
                and isinstance(node.args[0], ast.Constant)
            ):
                found.add(node.args[0].value)
    return {template for template in found if re.search("[a-z]", re.sub(r"\{\w+\}", "", template))}


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


@pytest.mark.parametrize("language", ["zh", "ru"])
def test_a_catalogue_has_every_message_and_no_other(language):
    assert set(catalogue(language)) == templates()
    for template, translated in catalogue(language).items():
        assert fields(translated) == fields(template), template
        assert set(re.findall(r"(?<!\w)/[a-z]+", template)) <= set(
            re.findall(r"/[a-z]+", translated)
        ), template


@pytest.mark.parametrize(
    ("code", "language"), [("zh-hant", "zh"), ("ru_RU.UTF-8", "ru"), ("de", "en"), (None, "en")]
)
def test_language_codes(code, language):
    assert language_of(code) == language
