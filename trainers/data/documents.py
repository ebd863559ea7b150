"""Takes the text out of a Word document or an EPUB book. Their libraries give both as HTML."""

import io
import re
import warnings
from dataclasses import dataclass

from trainers.data.reading import decoded

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (*_HEADINGS, "p", "div", "li", "tr", "blockquote", "pre", "dt", "dd", "section", "hr")
_NOT_TEXT = ["head", "script", "style", "nav", "figure", "rt", "rp"]
_APPARATUS = re.compile(r"\b(frontmatter|backmatter|toc|(foot|end|rear)notes?|noteref|pagebreak)\b")
_NOTE = re.compile(r"^(foot|end)note-")  # as mammoth names notes and the marks that lead to them
_TITLE_STYLES = "p[style-name='Title'] => h1:fresh"


@dataclass(frozen=True)
class Block:
    text: str
    is_heading: bool


def docx(content: bytes) -> list[Block]:
    import mammoth

    page = mammoth.convert_to_html(
        io.BytesIO(content),
        style_map=_TITLE_STYLES,
        convert_image=lambda _: [],
        ignore_empty_paragraphs=False,  # they part one poem from the next
    )
    return _blocks(page.value)


def epub(content: bytes) -> list[Block]:
    from fast_ebook.epub import read_epub

    book = read_epub(content)
    chapters = (book.get_item_with_id(name) for name, is_linear in book.get_spine() if is_linear)
    return [
        block
        for chapter in chapters
        if chapter and "html" in chapter.get_media_type()
        for block in _blocks(decoded(chapter.get_content()))
    ]


def joined(blocks: list[Block], prose: bool) -> str:
    """Lay blocks out as a plain text file of their kind would have them."""
    if prose:  # capitals mark a heading in plain prose
        return "\n\n".join(b.text.upper() if b.is_heading else b.text for b in blocks)
    return "\n".join(f"\n{b.text}" if b.is_heading else b.text for b in blocks)


def _blocks(page: str) -> list[Block]:
    from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
    from bs4.element import NavigableString

    # A browser's rules would have XHTML's <title/> swallow the page, and this parser's do not.
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        soup = BeautifulSoup(page, "html.parser")
    apparatus = soup.find_all(None, {"epub:type": _APPARATUS})
    for tag in [*soup.find_all(_NOT_TEXT), *soup.find_all(id=_NOTE), *apparatus]:
        tag.extract()
    blocks, pieces = [], list[str]()

    def close(is_heading: bool = False, even_if_empty: bool = False) -> None:
        text = re.sub(r" *\n *", "\n", "".join(pieces)).strip(" \n")
        if text or even_if_empty:
            blocks.append(Block(text.replace("\n", " ") if is_heading else text, is_heading))
        pieces.clear()

    def walk(tag: Tag, verbatim: bool) -> None:
        for child in tag.children:
            if not isinstance(child, Tag):
                if type(child) is NavigableString:  # and not a comment or a declaration
                    pieces.append(child if verbatim else re.sub(r"\s*\n\s*", " ", child))
            elif child.name == "br":
                pieces.append("\n")
            elif child.name == "tr":
                close()
                cells = child.find_all(["td", "th"], recursive=False)
                pieces.append("\t".join(map(_cell, cells)))
                close()
            elif child.name in _BLOCKS:
                close()
                walk(child, verbatim or child.name == "pre")
                close(child.name in _HEADINGS, even_if_empty=child.name in ("p", "hr"))
            else:
                walk(child, verbatim)

    def _cell(cell: Tag) -> str:
        for inner in cell.find_all([*_BLOCKS, "br"]):
            inner.insert_after(" ")
        return " ".join(cell.get_text().split())

    walk(soup, False)
    close()
    return blocks
