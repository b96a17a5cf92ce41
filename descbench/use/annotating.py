"""Pictures of what was read in a photo."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from descbench.arrays import Pixels
from descbench.text import printable
from descbench.use.reading import Word

LONGEST_SIDE = 2400
_YELLOW = (255, 214, 0)


def annotated(photo: Pixels, words: Sequence[Word]) -> Pixels:
    """The photo, reduced to LONGEST_SIDE, with each word's box and text."""
    picture = Image.fromarray(photo).convert("RGB")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    scale, size = picture.width / photo.shape[1], max(11, max(picture.size) // 60)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(size)
    for word in words:
        x, y, width, height = (scale * value for value in word.box)
        pen.rectangle((x, y, x + width, y + height), outline=_YELLOW, width=max(2, size // 8))
        corner, text = (x + 2, max(y - size - 2, 0)), printable(word.text)
        left, top, right, bottom = pen.textbbox(corner, text, font)
        pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), _YELLOW)
        pen.text(corner, text, "black", font)
    return np.asarray(picture)


def write_pictures(folder: Path, stem: str, pictures: Mapping[str, Pixels]) -> None:
    """Write STEM.NAME.png for each picture. Where any of those is taken, the stem gets a number."""
    for number in itertools.count(1):
        paths = [folder / f"{stem[:50]}{f'-{number}' * (number > 1)}.{name}.png" for name in pictures]
        if not any(path.exists() or path.is_symlink() for path in paths):
            break
    for path, pixels in zip(paths, pictures.values(), strict=True):
        with path.open("xb") as file:
            Image.fromarray(pixels).save(file, "PNG", compress_level=3)
