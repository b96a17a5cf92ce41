"""Finding installed fonts for the letters that the default font lacks."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

DEFAULT = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """Families that between them have the letters of `text` that DejaVu Sans lacks, as far as any is installed."""
    return list(dict.fromkeys(filter(None, map(family_of, sorted(set(text))))))


@cache
def family_of(letter: str) -> str | None:
    """None if no installed font has this letter."""
    if letter.isascii():
        return DEFAULT
    return next((name for name, path in _installed().items() if ord(letter) in _letters(path)), None)


@cache
def _installed() -> dict[str, str]:
    from matplotlib.font_manager import fontManager

    plain = [font for font in fontManager.ttflist if font.style == "normal" and font.weight in (400, "normal")]
    # Last-resort fonts answer for every letter, with a box.
    usable = [font for font in plain if "Last Resort" not in font.name and "Emoji" not in font.name]
    usable.sort(key=lambda font: (font.name != DEFAULT, "Sans" not in font.name, len(font.name), font.name))
    return {font.name: font.fname for font in usable}


@cache
def _letters(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):
        return frozenset(FT2Font(path).get_charmap())
    return frozenset()
