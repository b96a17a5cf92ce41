"""Characters, words and clutter as a camera might see them: RGB pictures that depend on the generator alone."""

from __future__ import annotations

import string
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from descbench import Array, Pixels, digest
from descbench_builtin.datasets import glyphs
from descbench_builtin.datasets.glyphs import FONTS, Box, font_file, text_mask

if TYPE_CHECKING:
    from PIL.Image import Image

_EM = 48
_LUMA = np.array([0.299, 0.587, 0.114])


@cache
def renderer_digest() -> str:
    """Changes with anything, other than the arguments, that could change a rendered pixel."""
    import PIL

    files = [Path(__file__), Path(glyphs.__file__), *map(font_file, FONTS)]
    return digest(files, PIL.__version__, np.__version__)


def render_character(character: str, rng: np.random.Generator, fonts: Sequence[str] = FONTS) -> Pixels:
    """A loose crop of one character, 14 to 56 pixels high, often with parts of its neighbours."""
    before, after = (_neighbour(character, rng) for _ in range(2))
    mask, boxes = _styled(before + character + after, rng, fonts)
    return _photograph(mask, boxes[len(before) :][:1], rng, int(rng.integers(14, 57)), tilt=0.12)[0]


def render_word(
    text: str, rng: np.random.Generator, fonts: Sequence[str] = FONTS, height: int = 40
) -> tuple[Pixels, list[Box]]:
    """A loose crop of a word, and the x, y, width and height of each character in it."""
    mask, boxes = _styled(text, rng, fonts)
    return _photograph(mask, boxes, rng, height, tilt=0.12 / len(text) ** 0.5)


def _neighbour(character: str, rng: np.random.Generator) -> str:
    kind = (
        string.digits
        if character.isdigit()
        else string.ascii_uppercase
        if character.isupper()
        else string.ascii_lowercase
    )
    return kind[rng.integers(len(kind))] if rng.random() < 0.7 else ""


def _styled(text: str, rng: np.random.Generator, fonts: Sequence[str]) -> tuple[Pixels, list[Box]]:
    return text_mask(text, fonts[int(rng.integers(len(fonts)))], _EM, int(rng.integers(2)), rng.uniform(-0.04, 0.1))


def _photograph(
    mask: Pixels, boxes: Sequence[Box], rng: np.random.Generator, height: int, tilt: float
) -> tuple[Pixels, list[Box]]:
    """The part of the mask around the boxes, seen at an angle, and the boxes in that picture."""
    from PIL import Image

    corners = np.array([[(x + i * w, y + j * h, 1) for i in (0, 1) for j in (0, 1)] for x, y, w, h in boxes], float)
    view = _view(corners, rng, tilt)
    seen = _projected(corners, view)
    low, high = seen.min(axis=(0, 1)), seen.max(axis=(0, 1))
    before, after = rng.uniform(-0.04, 0.16, (2, 2)) * (high - low)[1]
    low, high = low - np.maximum(before, (low - high) / 8), high + np.maximum(after, (low - high) / 8)
    scale = height / (high - low)[1]
    size = (max(round((high - low)[0] * scale), 3), height)
    view = np.array([[scale, 0, -scale * low[0]], [0, scale, -scale * low[1]], [0, 0, 1]]) @ view
    # Warping does not average, so it is done at twice the size.
    back = np.linalg.inv(np.diag([2, 2, 1]) @ view)
    coefficients = (back / back[2, 2]).ravel()[:8].tolist()
    double = (2 * size[0], 2 * height)
    cover = Image.fromarray(mask).transform(
        double, Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BILINEAR
    )
    ground, ink = _colours(rng)
    picture = _cluttered(size, ground, ink, rng, int(rng.integers(0, 5)), strength=0.7)
    picture.paste(_rgb(ink), mask=cover.reduce(2))
    seen = np.rint(_projected(corners, view).clip(0, size)).astype(int)
    extents = zip(seen.min(axis=1).tolist(), np.ptp(seen, axis=1).tolist(), strict=True)
    return _through_camera(picture, rng), [(x, y, max(w, 1), max(h, 1)) for (x, y), (w, h) in extents]


def _view(corners: Array, rng: np.random.Generator, tilt: float) -> Array:
    """A homography about the middle of the text: rotation, shear, stretch and foreshortening."""
    x, y, _ = corners.mean(axis=(0, 1))
    angle, shear, stretch = rng.normal(0, tilt), rng.normal(0, 0.1), rng.uniform(0.65, 1.2)
    depth = rng.uniform(-0.25, 0.25, 2) / np.ptp(corners[..., :2], axis=(0, 1)).max()
    turn = np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    return np.asarray(turn @ [[stretch, shear, 0], [0, 1, 0], [*depth, 1]] @ [[1, 0, -x], [0, 1, -y], [0, 0, 1]])


def _projected(points: Array, view: Array) -> Array:
    seen = points @ view.T
    return np.asarray(seen[..., :2] / seen[..., 2:])


def _colours(rng: np.random.Generator) -> tuple[Array, Array]:
    """Ground and ink, either being the lighter."""
    contrast = rng.uniform(40, 190)
    levels = rng.permutation(rng.uniform(15, 240 - contrast) + np.array([0, contrast]))
    tints = rng.normal(0, 25, (2, 3))
    ground, ink = (tints + (levels - tints @ _LUMA)[:, None]).clip(0, 255)
    return ground, ink


def _rgb(colour: Array) -> tuple[int, ...]:
    return tuple(colour.clip(0, 255).astype(int).tolist())


def _cluttered(
    size: tuple[int, int], ground: Array, ink: Array, rng: np.random.Generator, shapes: int, strength: float
) -> Image:
    """Blotches, and about `shapes` lines and patches to a square, with up to `strength` of the ink's contrast."""
    from PIL import Image, ImageDraw

    side, squares = min(size), max(round(size[0] / size[1]), 1)
    cells = int(rng.integers(2, 7))
    blotches = ground + rng.normal(0, rng.uniform(0, 0.2), (cells, cells * squares, 1)) * (ink - ground)
    picture = Image.fromarray(blotches.clip(0, 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for kind in rng.integers(4, size=shapes * squares):
        centre, reach = rng.uniform(0, size), rng.normal(0, side / 2, 2)
        colour = _rgb(ground + rng.uniform(-0.5, 1) * strength * (ink - ground) + rng.normal(0, 10, 3))
        if kind < 2:
            pen.line([*(centre - 2 * reach), *(centre + 2 * reach)], colour, int(rng.integers(1, 2 + side // 10)))
        else:
            (pen.ellipse if kind == 2 else pen.rectangle)(
                [*(centre - abs(reach) / 2), *(centre + abs(reach) / 2)], colour
            )
    return picture


def _through_camera(picture: Image, rng: np.random.Generator) -> Pixels:
    """Blur, uneven light and sensor noise."""
    from PIL import ImageFilter

    width, height = picture.size
    blurred = np.asarray(picture.filter(ImageFilter.GaussianBlur(rng.uniform(0.005, 0.04) * height)))
    across, down = rng.uniform(-0.25, 0.25, 2)
    light = 1 + np.linspace(-across, across, width) + np.linspace(-down, down, height)[:, None]
    noise = rng.normal(0, rng.uniform(1, 8), (height, width, 1))
    return np.asarray((blurred * light[..., None] + noise).clip(0, 255), np.uint8)
