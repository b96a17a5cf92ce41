"""Candidate characters in a scene, and measurements of their shape.

A candidate is a box and a level on a one-channel picture: its ink is what lies in the box at or below the level.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels
from descbench_builtin.numerics.box_matching import best_apart

MIN_HEIGHT = 6
MIN_INK = 9
"""Both in pixels of the scale at which a character is found."""
_MIN_ON_EDGES = 0.5
_MOST_CANDIDATES = 5000
"""A page of print has no more; noise does, and the time of later steps grows faster than their number."""
GRID = 5
(
    FILL,
    ON_EDGES,
    ON_OWN_EDGES,
    STROKE,
    STROKE_SPREAD,
    CONTRAST,
    INK_SPREAD,
    GROUND_SPREAD,
    ROW_RUNS,
    COLUMN_RUNS,
    ROUGHNESS,
    RED,
    GREEN,
    BLUE,
    CELLS,
) = range(15)
"""Columns of `Characters.traits`. From CELLS on come the shares of ink in a GRID x GRID division of the box."""
N_TRAITS = CELLS + GRID * GRID


@dataclass(frozen=True, eq=False)
class Characters:
    """`boxes` is (n, 4) x, y, width, height; `traits` is (n, N_TRAITS). Only those of one of the `layers` can group."""

    boxes: Floats
    traits: Floats
    layers: Ints

    def take(self, chosen: Array) -> Characters:
        return Characters(self.boxes[chosen], self.traits[chosen], self.layers[chosen])

    def sharpest(self) -> Characters:
        """Of those in one place, the one whose outline follows the edges best, and of equals the widest."""
        return self.take(best_apart(self.boxes, self.traits[:, ON_EDGES] + 1e-5 * self.boxes[:, 2], 0.6, alike=True))

    @staticmethod
    def join(parts: Sequence[Characters]) -> Characters:
        """All of them, each part as a layer of its own."""
        return Characters(
            np.concatenate([np.zeros((0, 4), np.float32), *(part.boxes for part in parts)]),
            np.concatenate([np.zeros((0, N_TRAITS), np.float32), *(part.traits for part in parts)]),
            np.repeat(np.arange(len(parts)), [len(part.boxes) for part in parts]),
        )


def could_be_characters(boxes: Array, ink: Array, shape: tuple[int, ...]) -> Array:
    """Which boxes, holding `ink` pixels each, have the size and build of a character or of a few that touch."""
    width, height = boxes[:, 2], boxes[:, 3]
    sized = (height >= MIN_HEIGHT) & (width <= 6 * height) & (height <= 15 * width)
    inked = ink >= np.maximum(0.1 * width * height, MIN_INK)
    return np.asarray(sized & inked & (height < shape[0]) & (width < shape[1]))


def measure(picture: Pixels, plane: Pixels, edges: Pixels, boxes: Array, levels: Array) -> Characters:
    """The candidates whose outline is a boundary in the RGB `picture`, with their traits.

    `edges` is 1 near any edge and 2 near those of the plane's own layer.
    """
    tallest = np.sort(np.argsort(-boxes[:, 3], kind="stable")[:_MOST_CANDIDATES])
    boxes, levels = boxes[tallest].astype(np.int64), levels[tallest].astype(np.int64)
    traits = np.zeros((len(boxes), N_TRAITS), np.float32)
    _measure(picture, plane, edges, boxes, levels, traits)
    descbench.count(12 * int(boxes[:, 2] @ boxes[:, 3]))
    measured = Characters(boxes.astype(np.float32), traits, np.zeros(len(boxes), np.int64))
    return measured.take(traits[:, ON_EDGES] >= _MIN_ON_EDGES)


@descbench.kernel
def _measure(picture: Array, plane: Array, edges: Array, boxes: Array, levels: Array, traits: Array) -> None:
    for index in range(len(boxes)):
        x, y, width, height = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
        # The frame of background spares every test of a neighbour its bounds.
        ink = np.zeros((height + 2, width + 2), np.uint8)
        for row in range(height):
            for column in range(width):
                ink[row + 1, column + 1] = plane[y + row, x + column] <= levels[index]
        _measure_outline(ink, edges, x, y, traits[index])
        if traits[index, ON_EDGES] >= _MIN_ON_EDGES:
            _measure_strokes(ink, traits[index])
            _measure_colours(ink, picture, x, y, traits[index])


@descbench.kernel
def _measure_outline(ink: Array, edges: Array, x: int, y: int, traits: Array) -> None:
    height, width = ink.shape[0] - 2, ink.shape[1] - 2
    outline = on_edges = on_own = 0
    for row in range(1, height + 1):
        for column in range(1, width + 1):
            inner = ink[row - 1, column] & ink[row + 1, column] & ink[row, column - 1] & ink[row, column + 1]
            if ink[row, column] > inner:
                edge = edges[y + row - 1, x + column - 1]
                outline += 1
                on_edges += edge > 0
                on_own += edge > 1
    traits[ON_EDGES] = on_edges / max(outline, 1)
    traits[ON_OWN_EDGES] = on_own / max(outline, 1)
    traits[ROUGHNESS] = outline / (2 * (width + height))


@descbench.kernel
def _measure_strokes(ink: Array, traits: Array) -> None:
    """A pixel's stroke width is taken as the shorter of the horizontal and the vertical run through it."""
    height, width = ink.shape[0] - 2, ink.shape[1] - 2
    across = np.empty(ink.shape, np.int32)
    row_runs = column_runs = 0
    for row in range(1, height + 1):
        start = 0
        for column in range(1, width + 2):
            if not ink[row, column]:
                row_runs += column - start > 1
                for inside in range(start + 1, column):
                    across[row, inside] = column - start - 1
                start = column
    area = total = squares = 0.0
    for column in range(1, width + 1):
        start = 0
        for row in range(1, height + 2):
            if not ink[row, column]:
                column_runs += row - start > 1
                for inside in range(start + 1, row):
                    stroke = min(across[inside, column], row - start - 1)
                    area, total, squares = area + 1, total + stroke, squares + stroke * stroke
                start = row
    traits[FILL] = area / (width * height)
    traits[STROKE] = total / area / height
    traits[STROKE_SPREAD] = np.sqrt(max(squares * area / total**2 - 1, 0.0))
    traits[ROW_RUNS], traits[COLUMN_RUNS] = row_runs / height, column_runs / width


@descbench.kernel
def _measure_colours(ink: Array, picture: Array, x: int, y: int, traits: Array) -> None:
    """The ground is the rest of the box and a frame around it, so that a solid bar has one too."""
    height, width = ink.shape[0] - 2, ink.shape[1] - 2
    sums, cells = np.zeros((2, 5)), np.zeros((2, GRID * GRID))
    step = 1 + min(width, height) // 24
    for row in range(0, height + 2, step):
        for column in range(0, width + 2, step):
            side = ink[row, column]
            at_y, at_x = min(max(y + row - 1, 0), len(picture) - 1), min(max(x + column - 1, 0), picture.shape[1] - 1)
            for channel in range(3):
                value = float(picture[at_y, at_x, channel])
                sums[side, channel] += value
                sums[side, 3] += value * value
            sums[side, 4] += 1
            cells[side, row * GRID // (height + 2) * GRID + column * GRID // (width + 2)] += 1
    n_ground, n_ink = sums[0, 4], max(sums[1, 4], 1.0)
    distance, ground_spread, ink_spread = 1.0, sums[0, 3] / n_ground, sums[1, 3] / n_ink
    for channel in range(3):
        ground, colour = sums[0, channel] / n_ground, sums[1, channel] / n_ink
        traits[RED + channel] = colour
        distance += (colour - ground) ** 2
        ground_spread, ink_spread = ground_spread - ground**2, ink_spread - colour**2
    traits[CONTRAST] = np.sqrt(distance)
    traits[INK_SPREAD] = np.sqrt(max(ink_spread, 0.0) / distance)
    traits[GROUND_SPREAD] = np.sqrt(max(ground_spread, 0.0) / distance)
    for cell in range(GRID * GRID):
        traits[CELLS + cell] = cells[1, cell] / max(cells[0, cell] + cells[1, cell], 1.0)
