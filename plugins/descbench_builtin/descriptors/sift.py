"""SIFT (Lowe, IJCV 2004) at given places and sizes, upright or turned to each place's dominant orientation.

A region gives one row of 4 x 4 cells of 8 signed orientations; a cell is a quarter of its width, in whole pixels.

As in dense SIFT, each pixel's votes are spread over their neighbourhood once a crop, and a cell is read from that field
at its centre. Departures from the paper: the Gaussian window weighs whole cells; a turned region's cells move and their
bins turn, but each cell's triangular footprint stays aligned with the image; the dominant orientation is the highest
peak of a 16-bin histogram over one such footprint; the blur is the same for all sizes.
"""

from typing import Literal

import numpy as np

import descbench
from descbench import Floats, Ints
from descbench_builtin.numerics.gradients import (
    POLAR_OPERATIONS,
    blur,
    gaussian_taps,
    grey,
    normalise_clipped,
    polar_gradient,
)

_CELLS, _BINS, _FINE_BINS = 4, 8, 16
_WINDOW_SIGMA = _CELLS / 2


class Sift(descbench.Descriptor):
    """SIFT at fixed places and sizes, upright or with free orientation."""

    name = "sift"
    wants = {"detector": "dense"}  # noqa: RUF012
    orientation: Literal["upright", "free"] = descbench.param("upright", "Free turns a region to its main gradient.")
    smoothing: float = descbench.param(1.0, "Sigma of a Gaussian blur before the gradient, in pixels.", ge=0, le=32)
    clip: float = descbench.param(0.2, "Largest value in a normalised row; 1 gives plain L2.", gt=0, le=1)
    floor: float = descbench.param(0.01, "Added to a row's length, so that faint noise stays faint.", gt=0)

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        return descbench.Rows.of(self.oriented_rows(batch, regions)[0], regions.offsets, regions.positions(batch))

    def oriented_rows(self, batch: descbench.Batch, regions: descbench.Regions) -> tuple[Floats, Floats]:
        """(m, 128) rows, and the angle in radians that each was turned to."""
        images, taps, boxes = grey(batch.images), gaussian_taps(self.smoothing), regions.boxes
        widths = np.clip(boxes[:, 2] / _CELLS + 0.5, 1, max(images.shape[1:])).astype(np.int64)
        bins = _FINE_BINS if self.orientation == "free" else _BINS
        values, angles = np.empty((len(boxes), _CELLS**2 * _BINS), np.float32), np.zeros(len(boxes), np.float32)
        operations = _describe(images, taps, boxes, widths, regions.offsets, bins, values, angles)
        normalise_clipped(values, self.floor, self.clip)
        a_value = 3 + 4 * bins // _BINS + 4 * (bins > _BINS)
        descbench.count(operations + images.size * (2 * len(taps) + POLAR_OPERATIONS) + a_value * values.size)
        return values, angles


@descbench.kernel
def _describe(
    images: Floats, taps: Floats, boxes: Floats, widths: Ints, offsets: Ints, bins: int, out: Floats, angles: Floats
) -> int:
    work = np.empty((3, images.shape[1], images.shape[2]), np.float32)
    cells, done = np.empty(_CELLS**2 * bins, np.float32), np.zeros(len(boxes), np.bool_)
    window, centre, operations = _window(), np.ones((1, 1), np.float32), 0
    for index in range(len(images)):
        blur(images[index], taps, np.int64(1), work[2])
        polar_gradient(work[2], bins, np.bool_(True), work[0], work[1])
        for first in range(offsets[index], offsets[index + 1]):
            if done[first]:
                continue
            width = widths[first]
            field = _spread_votes(work[0], work[1], bins, width)
            operations += 2 * (2 * width - 1) * field.size
            for region in range(first, offsets[index + 1]):
                if widths[region] != width:
                    continue
                done[region], x, y = True, boxes[region, 0] + width - 0.5, boxes[region, 1] + width - 0.5
                if bins == _BINS:
                    _read_cells(field, x, y, np.float64(width), 0.0, window, out[region])
                else:
                    _read_cells(field, x, y, 0.0, 0.0, centre, cells)
                    peak = _peak(cells[:bins])
                    angles[region] = angle = peak * 2 * np.pi / bins
                    _read_cells(field, x, y, width * np.cos(angle), width * np.sin(angle), window, cells)
                    _turn_bins(cells, peak, out[region])
    return operations


@descbench.kernel
def _window() -> Floats:
    weights, middle = np.empty((_CELLS, _CELLS), np.float32), (_CELLS - 1) / 2
    for row in range(_CELLS):
        for column in range(_CELLS):
            weights[row, column] = np.exp(-((row - middle) ** 2 + (column - middle) ** 2) / (2 * _WINDOW_SIGMA**2))
    return weights


@descbench.kernel
def _spread_votes(magnitude: Floats, position: Floats, bins: int, reach: int) -> Floats:
    """The histogram of a cell centred on each pixel, with a margin of `reach` pixels whose rim is all zero."""
    height, width = magnitude.shape[0] + 2 * reach, magnitude.shape[1] + 2 * reach
    votes, field = np.zeros((height, width * bins), np.float32), np.empty((height, width * bins), np.float32)
    for y in range(magnitude.shape[0]):
        for x in range(magnitude.shape[1]):
            low, start = np.int64(position[y, x]), (x + reach) * bins
            upper = magnitude[y, x] * (position[y, x] - np.float32(low))
            votes[y + reach, np.uint64(start + low)] = magnitude[y, x] - upper
            votes[y + reach, np.uint64(start + ((low + 1) & (bins - 1)))] = upper
    triangle = np.empty(2 * reach - 1, np.float32)
    for tap in range(len(triangle)):
        triangle[tap] = 1 - abs(tap + 1 - reach) / reach
    blur(votes, triangle, bins, field)
    return field.reshape(height, width, bins)


@descbench.kernel
def _read_cells(field: Floats, x: float, y: float, step_x: float, step_y: float, window: Floats, out: Floats) -> None:
    """Interpolate the field on a square grid about (x, y), whose rows run along (step_x, step_y)."""
    height, width, bins = field.shape
    middle = (len(window) - 1) / 2
    for row in range(len(window)):
        for column in range(len(window)):
            across = min(max(x + (column - middle) * step_x - (row - middle) * step_y, 0.0), width - 1.000001)
            down = min(max(y + (column - middle) * step_y + (row - middle) * step_x, 0.0), height - 1.000001)
            left, top = int(across), int(down)
            share, lower = np.float32(across - left), np.float32(down - top) * window[row, column]
            upper, start = window[row, column] - lower, np.uint64((row * len(window) + column) * bins)
            for at in range(np.uint64(bins)):
                above = field[top, left, at] + share * (field[top, left + 1, at] - field[top, left, at])
                below = field[top + 1, left, at] + share * (field[top + 1, left + 1, at] - field[top + 1, left, at])
                out[start + at] = upper * above + lower * below


@descbench.kernel
def _peak(histogram: Floats) -> float:
    """Where a parabola through the highest bin and its neighbours peaks, from 0 to the number of bins."""
    best, bins = 0, len(histogram)
    for at in range(bins):
        best = at if histogram[at] > histogram[best] else best
    before, after = histogram[best - 1], histogram[(best + 1) % bins]
    bend = 2 * histogram[best] - before - after
    return float((best + 0.5 * (after - before) / max(bend, 1e-20)) % bins)


@descbench.kernel
def _turn_bins(cells: Floats, peak: float, out: Floats) -> None:
    """Pool each cell's fine bins into bins twice as wide, the first centred on `peak`."""
    first, share = int(peak) - 1, np.float32(peak - int(peak))
    half, one, two = np.float32(0.5), np.float32(1), np.float32(2)
    weights = half * (one - share), half * (two - share), half * (one + share), half * share
    for cell in range(_CELLS**2):
        for coarse in range(_BINS):
            total = np.float32(0)
            for tap in range(4):
                total += weights[tap] * cells[np.uint64(cell * _FINE_BINS + (first + 2 * coarse + tap) % _FINE_BINS)]
            out[cell * _BINS + coarse] = total
