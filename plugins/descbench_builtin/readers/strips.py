"""A word resampled to a strip of fixed height, and the strip's gradient cells, which are computed once for all letters.

A pose says where the strip lies in a picture: (2, 6) coefficients that give x and y from 1, u, v, uv, u^2 and v^2,
where u runs from -1 to 1 along the strip and v from -1 to 1 down it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import descbench
from descbench import Array, Floats, Pixels
from descbench_builtin.numerics.gradients import POLAR_OPERATIONS, polar_gradient, pool_votes
from descbench_builtin.readers.background import grey

CELL, ROWS, BINS = 4, 8, 8
HEIGHT = CELL * ROWS
CHANNELS = BINS + 4
"""Unsigned orientations, then the shade of each quarter of the cell."""
_FEWEST_COLUMNS, _MOST_COLUMNS = 4, 400
_NEIGHBOURS = 4


def shrunk(pixels: Pixels, scale: float) -> Floats:
    """In grey, averaged down to `scale` of its size if that is below 1."""
    import cv2

    plain = grey(pixels)
    if scale < 1:
        size = (max(round(plain.shape[1] * scale), 1), max(round(plain.shape[0] * scale), 1))
        plain = np.asarray(cv2.resize(plain, size, interpolation=cv2.INTER_AREA), np.uint8)
    return np.ascontiguousarray(plain, np.float32)


def box_pose(x: float, y: float, width: float, height: float, angle: float = 0.0) -> Array:
    """The pose of a box with this centre, turned from +x towards +y."""
    cos, sin = np.cos(angle) / 2, np.sin(angle) / 2
    return np.array([[x, width * cos, -height * sin, 0, 0, 0], [y, width * sin, height * cos, 0, 0, 0]])


def cut_strip(picture: Floats, pose: Array, columns: float) -> Floats:
    """(HEIGHT, about `columns` cells), bilinear, with the picture's edges replicated."""
    strip = np.empty((HEIGHT, CELL * min(max(round(columns), _FEWEST_COLUMNS), _MOST_COLUMNS)), np.float32)
    resample(picture, pose, strip)
    return strip


def ribbon(strips: Sequence[Floats]) -> tuple[Floats, Array, list[slice]]:
    """The cells of all strips, (columns, ROWS, CHANNELS), which columns are not gaps, and where each strip lies."""
    ends = np.cumsum([strip.shape[1] // CELL + 1 for strip in strips]).tolist()
    places = [slice(start, end - 1) for start, end in zip([0, *ends], ends, strict=False)]
    cells, live = np.zeros((ends[-1], ROWS, CHANNELS), np.float32), np.zeros(ends[-1], bool)
    for strip, place in zip(strips, places, strict=True):
        _describe(strip, cells[place])
        live[place] = True
    descbench.count(sum(strip.size for strip in strips) * (POLAR_OPERATIONS + 16) + 2 * cells.size)
    return cells, live, places


@descbench.kernel
def resample(picture: Floats, pose: Array, out: Floats) -> None:
    height, width = picture.shape
    for row in range(out.shape[0]):
        v = (2 * row + 1) / out.shape[0] - 1
        x0, x1 = pose[0, 0] + v * (pose[0, 2] + v * pose[0, 5]) - 0.5, pose[0, 1] + v * pose[0, 3]
        y0, y1 = pose[1, 0] + v * (pose[1, 2] + v * pose[1, 5]) - 0.5, pose[1, 1] + v * pose[1, 3]
        for column in range(out.shape[1]):
            u = (2 * column + 1) / out.shape[1] - 1
            x = min(max(x0 + u * (x1 + u * pose[0, 4]), 0.0), width - 1.0)
            y = min(max(y0 + u * (y1 + u * pose[1, 4]), 0.0), height - 1.0)
            left, top = np.uint32(x), np.uint32(y)
            right, bottom = np.uint32(min(x + 1, width - 1.0)), np.uint32(min(y + 1, height - 1.0))
            upper = picture[top, left] + (x - left) * (picture[top, right] - picture[top, left])
            lower = picture[bottom, left] + (x - left) * (picture[bottom, right] - picture[bottom, left])
            out[row, column] = upper + (y - top) * (lower - upper)


@descbench.kernel
def _describe(strip: Floats, out: Floats) -> None:
    """Cells that ignore brightness, contrast and polarity: each column is scaled by the columns around it."""
    columns = len(out)
    magnitude, position = np.empty_like(strip), np.empty_like(strip)
    votes = np.empty((ROWS, columns, BINS), np.float32)
    polar_gradient(strip, out.shape[2] - 4, False, magnitude, position)
    pool_votes(magnitude, position, votes)
    energy, shade, polarity = np.zeros(columns), np.zeros(columns), 0.0
    for column in range(columns):
        for row in range(ROWS):
            for at in range(BINS):
                energy[column] += votes[row, column, at]
            for quarter in range(4):
                y, x = CELL * row + quarter // 2 * 2, CELL * column + quarter % 2 * 2
                total = strip[y, x] + strip[y, x + 1] + strip[y + 1, x] + strip[y + 1, x + 1]
                out[column, row, BINS + quarter] = total
                shade[column] += total / (4 * ROWS)
                polarity += total * (-3 if row == 0 or row == ROWS - 1 else 1)
    floor = 0.3 * energy.mean() + 1e-2
    for column in range(columns):
        first, last = max(column - _NEIGHBOURS, 0), min(column + _NEIGHBOURS + 1, columns)
        scale = np.float32(ROWS / (energy[first:last].mean() + floor))
        level, signed = np.float32(shade[first:last].mean()), np.float32(2.5 if polarity >= 0 else -2.5) * scale
        for row in range(ROWS):
            for at in range(BINS):
                out[column, row, at] = 2 * np.sqrt(max(votes[row, column, at], np.float32(0)) * scale) - np.float32(0.5)
            for at in range(BINS, CHANNELS):
                out[column, row, at] = (out[column, row, at] - level) * signed
