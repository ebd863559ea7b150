"""A poem as a picture: columns of brush script over ink-wash hills."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from math import ceil
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from engines.protocol import UserError
from engines.script import simplified, traditional

_FONT = Path(__file__).with_name("font") / "NightquillKai.ttf"
_HEIGHT = 1280  # Telegram shrinks a photo whose side is longer
_TOP, _FRAME = 140, 30
_PAPER, _INK, _FADED = (246, 238, 220), (34, 30, 30), (112, 98, 84)
_RED, _RULE, _MOON = (178, 48, 38), (224, 196, 172), (232, 186, 112)
_WASHES = ((44, 62, 76), (44, 68, 66), (54, 56, 64))
# Lines and their length: the card's width, type size, and the steps down and across.
_SHAPES = {
    (4, 5): (1024, 104, 134, 144),
    (4, 7): (1024, 88, 104, 140),
    (8, 5): (1280, 84, 132, 112),
    (8, 7): (1280, 80, 102, 112),
}


def draw(title: str, lines: Sequence[str], caption: str) -> bytes:
    """Return the poem's card as a JPEG. Equal input gives equal bytes."""
    forms = _forms("".join((title, *lines, caption)))
    width, size, step, pitch = _SHAPES[len(lines), len(lines[0])]
    random = np.random.default_rng(crc32("".join(lines).encode()))
    card = _landscape(width, random)
    pen = ImageDraw.Draw(card)
    pen.rectangle((_FRAME, _FRAME, width - _FRAME, _HEIGHT - _FRAME), outline=_RULE, width=2)

    def write(text: str, x: float, y: float, size: int, step: float, ink: tuple[int, ...]) -> None:
        font = _font(size)
        for row, character in enumerate(text.translate(forms)):
            pen.text((x, y + (row + 0.5) * step), character, ink, font, "mm")

    depth = step * len(lines[0])
    headings = _headings(title)
    small = min(round(size * 0.6), round(depth / max(map(len, headings)) / 1.15))
    extra = (len(headings) - 1) * small * 1.25
    right = (width + pitch * len(lines) - extra) / 2
    left = right - pitch * len(lines)
    for n in range(len(lines) + 1):
        pen.line((right - n * pitch, _TOP - 12, right - n * pitch, _TOP + depth + 12), _RULE, 2)
    for n, line in enumerate(lines):
        write(line, right - (n + 0.5) * pitch, _TOP, size, step, _INK)
    top = _TOP + (step - size) / 2
    for n, heading in enumerate(headings):
        write(heading, right + 66 + extra - n * small * 1.25, top, small, small * 1.15, _INK)
    caption = caption.replace(" ", "")
    foot = _TOP + depth - 96
    write(caption, left - 62, foot - 22 - 38 * len(caption), 32, 38, _FADED)
    card.paste(_RED, (round(left - 62 - 28), foot), _seal())
    out = BytesIO()
    # Chroma subsampling would smear the seal's thin strokes.
    card.save(out, "JPEG", quality=90, subsampling=0)
    return out.getvalue()


def _font(size: int) -> ImageFont.FreeTypeFont:
    # Not cached, as threads may not share a face; nor `truetype`, which falls back on system fonts.
    return ImageFont.FreeTypeFont(_FONT, size, layout_engine=ImageFont.Layout.BASIC)


def _forms(text: str) -> dict[int, str]:
    """Map each character that the font lacks to its form in the other script, or refuse."""
    font = _font(16)

    def inked(character: str) -> bool:
        _, top, _, bottom = font.getbbox(character)
        return bottom > top  # the font's missing glyph is blank

    lacking = [c for c in dict.fromkeys(text) if c != " " and not inked(c)]
    forms = {c: next(filter(inked, simplified(c) + traditional(c)), "") for c in lacking}
    if lost := [c for c in lacking if not forms[c]]:
        raise UserError("I cannot draw {characters}.", characters=" ".join(lost))
    return {ord(c): form for c, form in forms.items()}


def _headings(title: str) -> list[str]:
    """Break a long title into two columns, between its topics if that leaves them fairly even."""
    if len(title) <= 11:
        return [title]
    half = ceil(len(title) / 2)
    dots = [n for n, c in enumerate(title) if c == "·" and abs(n - half) <= 3]
    cut = min(dots, key=lambda n: abs(n - half), default=half)
    return [title[:cut], title[cut:].removeprefix("·")]


def _noise(random: np.random.Generator, size: tuple[int, int], *cells: int) -> NDArray[np.float32]:
    coarse = Image.fromarray(random.standard_normal(cells[::-1], np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))


def _landscape(width: int, random: np.random.Generator) -> Image.Image:
    card = Image.new("RGB", (width, _HEIGHT), _PAPER)
    side = random.choice((-1, 1))
    y, x = np.ogrid[-120:120, -120:120]
    reach = np.hypot(x, y)
    moon = 130 * np.clip(50 - reach, 0, 1) + 40 * np.clip(1 - reach / 120, 0, 1)
    place = round(width * (0.5 - side * random.uniform(0.12, 0.28))) - 120
    card.paste(_MOON, (place, 864), Image.fromarray(moon.astype(np.uint8)))
    wash = _WASHES[random.integers(len(_WASHES))]
    size = (width - 2 * _FRAME, 380)
    across = np.linspace(-1, 1, size[0], dtype=np.float32) * int(side)
    down = np.arange(size[1], dtype=np.float32)[:, None]
    mottle = 1 + 0.16 * _noise(random, size, 14, 7) + 0.07 * _noise(random, size, 70, 18)
    ink = np.zeros(size[::-1], np.float32)
    # Far to near. The tall hills stand opposite the moon, and each fades into mist at its foot.
    hills = ((230, 150, 0.5, 0.24), (300, 100, -0.7, 0.4), (370, 170, 0.8, 0.75))
    for base, rise, centre, tone in hills:
        swell = np.exp(-(((across - centre - random.uniform(-0.15, 0.15)) / 0.6) ** 2))
        crags = sum(_noise(random, (size[0], 1), n, 1)[0] * 1.5 / n for n in (9, 20, 48, 130))
        ridge = base - rise * swell * (1 + np.tanh(crags) * 0.6)
        below = down - ridge
        inside = np.clip(below / 2, 0, 1)
        layer = tone * swell**0.5 * np.exp(-np.abs(below) / 60)
        ink += inside * (layer - ink * swell)
    mask = Image.fromarray((np.clip(ink * mottle, 0, 1) * 255).astype(np.uint8))
    card.paste(wash, (_FRAME, _HEIGHT - _FRAME - size[1]), mask)
    card.paste(0, None, _grain(width))
    return card


@cache
def _grain(width: int) -> Image.Image:
    random, size = np.random.default_rng(0), (420, 640)
    grain = 4 + 0.8 * _noise(random, size, 7, 8) + 1.3 * _noise(random, size, *size)
    return Image.fromarray(grain.clip(0).astype(np.uint8)).resize((width, _HEIGHT))


@cache
def _seal() -> Image.Image:
    # Cut large and then shrunk, as Pillow does not smooth the edges of shapes.
    stone = Image.new("L", (224, 400))
    pen = ImageDraw.Draw(stone)
    pen.rounded_rectangle((4, 4, 220, 396), 26, 235)
    for character, y in (("夜", 110), ("羽", 286)):
        pen.text((112, y), character, 0, _font(176), "mm", stroke_width=3)
    wear = np.clip(1.25 - 0.22 * _noise(np.random.default_rng(0), stone.size, 40, 70), 0, 1)
    worn = Image.fromarray((np.asarray(stone) * wear).astype(np.uint8))
    return worn.resize((56, 100), Image.Resampling.LANCZOS)
