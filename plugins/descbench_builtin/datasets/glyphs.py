"""Clean text masks from the fonts that matplotlib ships."""

from __future__ import annotations

import importlib.util
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from descbench import InputError, Pixels

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

Box = tuple[int, int, int, int]
FAMILIES = {
    "DejaVu Sans": ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSans-BoldOblique"),
    "DejaVu Sans Mono": (
        "DejaVuSansMono",
        "DejaVuSansMono-Bold",
        "DejaVuSansMono-Oblique",
        "DejaVuSansMono-BoldOblique",
    ),
    "DejaVu Serif": ("DejaVuSerif", "DejaVuSerif-Bold", "DejaVuSerif-Italic", "DejaVuSerif-BoldItalic"),
    "STIX": ("STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic", "STIXGeneralBolIta"),
    "Computer Modern Roman": ("cmr10", "cmb10"),
    "Computer Modern Sans": ("cmss10",),
    "Computer Modern Typewriter": ("cmtt10",),
}
"""Every font has the digits and the English letters. For other characters, ask `covers`."""
FONTS = tuple(font for fonts in FAMILIES.values() for font in fonts)


@cache
def font_file(font: str) -> Path:
    # Importing matplotlib only to find its folder would cost more than rendering a data set.
    package = importlib.util.find_spec("matplotlib")
    if package is None or package.origin is None:
        raise InputError("Rendering text needs the fonts of matplotlib. Install it: pip install matplotlib.")
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / f"{font}.ttf"


def covers(font: str, text: str) -> bool:
    """Whether the font has a glyph for each character."""
    # Computer Modern is in TeX's encoding, which agrees with Unicode on little else.
    if font.startswith("cm"):
        return text.isascii() and text.isalnum()
    return set(map(ord, text)) <= _code_points(font)


def glyph_mask(character: str, font: str, size: int = 48, weight: int = 0) -> Pixels:
    """Ink coverage from 0 to 255, cut to the ink. `size` is the em in pixels; `weight` widens strokes on each side."""
    return _glyph(character, font, size, weight)[0]


def text_mask(text: str, font: str, size: int = 48, weight: int = 0, spacing: float = 0) -> tuple[Pixels, list[Box]]:
    """Ink coverage of one line, cut to the ink, and each character's x, y, width and height in it.

    `spacing` is added between characters, in ems.
    """
    glyphs = [_glyph(character, font, size, weight) for character in text]
    pens = np.cumsum([0, *(advance + 2 * weight + spacing * size for *_, advance in glyphs[:-1])])
    corners = np.array([(round(pen) + left, top) for pen, (_, left, top, _) in zip(pens, glyphs, strict=True)])
    corners -= corners.min(axis=0)
    boxes = [(x, y, ink.shape[1], ink.shape[0]) for (x, y), (ink, *_) in zip(corners.tolist(), glyphs, strict=True)]
    mask = np.zeros((max(y + h for _, y, _, h in boxes), max(x + w for x, _, w, _ in boxes)), np.uint8)
    for (x, y, width, height), (ink, *_) in zip(boxes, glyphs, strict=True):
        place = mask[y : y + height, x : x + width]
        np.maximum(place, ink, out=place)
    return mask, boxes


@lru_cache(maxsize=8192)
def _glyph(character: str, font: str, size: int, weight: int) -> tuple[Pixels, int, int, float]:
    """The ink, its corner relative to the pen on the baseline, and the pen's advance."""
    from PIL import Image, ImageDraw

    face, pen = _face(font, size), (size, 2 * size)
    canvas = Image.new("L", (4 * size, 3 * size))
    ImageDraw.Draw(canvas).text(pen, character, 255, face, anchor="ls", stroke_width=weight)
    box = canvas.getbbox() or (pen[0], pen[1] - 1, pen[0] + 1, pen[1])
    return np.asarray(canvas.crop(box)), box[0] - pen[0], box[1] - pen[1], face.getlength(character)


@lru_cache(maxsize=64)
def _face(font: str, size: int) -> FreeTypeFont:
    from PIL import ImageFont

    return ImageFont.truetype(font_file(font), size, layout_engine=ImageFont.Layout.BASIC)


@cache
def _code_points(font: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    return frozenset(FT2Font(str(font_file(font))).get_charmap())
