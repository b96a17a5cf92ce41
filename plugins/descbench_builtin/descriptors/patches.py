"""Small patches of square-rooted gradient histograms: cheap local rows for a learnt encoder.

A region gives one row of cells x cells x bins values. Votes are pooled once a crop onto a lattice, and each of a
region's cells reads the lattice cell under its centre; what lies outside the crop is 0. A row is divided by its length
plus a share of the crop's mean length, so faint patches stay short whatever the contrast. Its weight is its length over
that mean. Regions are taken upright.
"""

import numpy as np

import descbench
from descbench import Floats, Ints
from descbench_builtin.numerics.gradients import grey, orientation_cells

_SKEW_SHARE = 0.25
_INK_LEVEL = 0.2
"""Where background usually turns to ink, in standard deviations above the mean."""
_SIGMOID_OPERATIONS = 10


class Patches(descbench.Descriptor):
    """Root-normalised patches of gradient orientations."""

    name = "patches"
    wants = {"size": 32, "detector": "dense"}  # noqa: RUF012
    cells: int = descbench.param(3, "Cells along each side of a region.", ge=1, le=16)
    bins: int = descbench.param(8, "Orientation bins.", ge=2, le=72)
    signed: bool = descbench.param(False, "Tell on which side of an edge the ink lies, after guessing the ink's shade.")
    lattice: int = descbench.param(16, "Votes are pooled on this many cells a side of the crop.", ge=1, le=256)
    smoothing: float = descbench.param(0.6, "Sigma of a Gaussian blur before the gradient, in pixels.", ge=0, le=32)
    saturation: float = descbench.param(
        0.0, "Gain of a sigmoid on the standardised grey levels, which flattens texture; 0 leaves them.", ge=0, le=16
    )
    floor: float = descbench.param(0.5, "Share of the crop's mean row length that is added to each row's.", ge=0)

    @property
    def invariances(self) -> tuple[str, ...]:
        return ("inversion", "contrast")

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        images = grey(batch.images)
        if self.signed or self.saturation:
            images = self._light_on_dark(images)
        field = np.sqrt(orientation_cells(images, (self.lattice,) * 2, self.bins, self.signed, self.smoothing))
        height, width = batch.images.shape[1:3]
        values = np.empty((len(regions.boxes), self.cells**2 * self.bins), np.float32)
        weights = np.empty(len(values), np.float32)
        scale = self.lattice / width, self.lattice / height
        _gather(field, np.ascontiguousarray(regions.boxes), regions.offsets, *scale, self.cells, values)
        _normalise(values, regions.offsets, self.floor, weights)
        descbench.count(field.size + 2 * values.size)
        return descbench.Rows(values, regions.offsets, regions.positions(batch), weights)

    def _light_on_dark(self, images: Floats) -> Floats:
        levels = np.empty_like(images)
        _standardise(images, self.saturation or 1.0, levels)
        descbench.count(images.size * (5 + _SIGMOID_OPERATIONS * bool(self.saturation)))
        return np.tanh(levels - np.float32(_INK_LEVEL * self.saturation)) if self.saturation else levels


@descbench.kernel
def _standardise(images: Floats, spread: float, out: Floats) -> None:
    """Each image at mean 0 and this spread, negated if its ink seems dark.

    The border mostly shows background, and the ink mostly covers the smaller area, which skews the grey levels.
    """
    height, width = images.shape[1:]
    for index in range(len(images)):
        image, levels = images[index].reshape(-1), out[index].reshape(-1)
        total = squares = cubes = border = np.float32(0)
        for at in range(len(image)):
            total += image[at] - image[0]
        mean = image[0] + total / np.float32(len(image))
        for at in range(len(image)):
            level = levels[at] = image[at] - mean
            squares += level * level
            cubes += level * level * level
        for y in range(height):
            border += out[index, y, 0] + out[index, y, width - 1]
        for x in range(width):
            border += out[index, 0, x] + out[index, height - 1, x]
        light = _SKEW_SHARE * cubes / (squares + 1e-12) >= border / (2 * (height + width))
        factor = np.float32((spread if light else -spread) / (np.sqrt(squares / len(image)) + 1e-5))
        for at in range(len(image)):
            levels[at] *= factor


@descbench.kernel
def _gather(
    field: Floats, boxes: Floats, offsets: Ints, scale_x: float, scale_y: float, cells: int, out: Floats
) -> None:
    side, bins = field.shape[1], np.uint64(field.shape[3])
    rows, columns = np.empty(cells, np.int64), np.empty(cells, np.int64)
    out[:] = 0
    for index in range(len(field)):
        for region in range(offsets[index], offsets[index + 1]):
            for cell in range(cells):
                place = (cell + 0.5) / cells - 0.5
                # The nudge settles centres that lie on a lattice line the same way for each cell.
                columns[cell] = np.floor((boxes[region, 0] + place * boxes[region, 2]) * scale_x + 1e-3)
                rows[cell] = np.floor((boxes[region, 1] + place * boxes[region, 3]) * scale_y + 1e-3)
            for down in range(cells):
                for across in range(cells):
                    if 0 <= rows[down] < side and 0 <= columns[across] < side:
                        y, x = np.uint64(rows[down]), np.uint64(columns[across])
                        target = np.uint64(down * cells + across) * bins
                        for at in range(bins):
                            out[region, target + at] = field[index, y, x, at]


@descbench.kernel
def _normalise(values: Floats, offsets: Ints, floor: float, weights: Floats) -> None:
    for index in range(len(offsets) - 1):
        first, stop, total = offsets[index], offsets[index + 1], 0.0
        for row in range(first, stop):
            energy = np.float32(0)
            for at in range(values.shape[1]):
                energy += values[row, at] * values[row, at]
            weights[row] = np.sqrt(energy)
            total += weights[row]
        mean = total / max(stop - first, 1) + 1e-9
        for row in range(first, stop):
            factor = np.float32(1 / (weights[row] + floor * mean + 1e-9))
            weights[row] /= mean
            for at in range(values.shape[1]):
                values[row, at] *= factor
