"""Uniform local binary patterns: each crop becomes one row of cells * cells * 59 values.

Ojala, Pietikäinen and Mäenpää, "Multiresolution gray-scale and rotation invariant texture classification with local
binary patterns", 2002, with a histogram for each cell of a grid. Departures: the eight neighbours lie on a square, so
none is interpolated; one counts only if it is brighter by a margin, which quietens flat areas; and the histograms are
square-rooted.
"""

import numpy as np

import descbench

_NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_BINS = 59


def _bin_of_each_code() -> descbench.Ints:
    """A bin for each of the 58 codes whose bits change at most twice round the circle, and one for all the others."""
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes >> 1 | codes << 7)) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, _BINS - 1)


def _grey(batch: descbench.Batch) -> descbench.Floats:
    return batch.images.mean(axis=3) if batch.images.ndim == 4 else batch.images


class LocalBinaryPatterns(descbench.Descriptor):
    """Histograms of uniform local binary patterns on a grid."""

    name = "lbp"
    invariances = ("contrast",)
    cells: int = descbench.param(4, "Cells along each side.", ge=1, le=16)
    radius: int = descbench.param(3, "Distance to the neighbours in pixels.", ge=1, le=16)
    margin: float = descbench.param(0.2, "How much brighter a neighbour must be, in the crop's deviations.", ge=0)

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        if (np.diff(regions.offsets) != 1).any():
            raise descbench.InputError("lbp describes whole crops. Use detector=whole.")
        images = _grey(batch)
        count, height, width = images.shape
        cell = np.arange(height)[:, None] * self.cells // height * self.cells + np.arange(width) * self.cells // width
        histogram = np.arange(count)[:, None, None] * self.cells**2 + cell
        slots = histogram * _BINS + _bin_of_each_code()[self.codes(images)]
        counts = np.bincount(slots.ravel(), minlength=count * self.cells**2 * _BINS).reshape(count, -1)
        # For each pixel: the deviation, the margin, eight comparisons and a vote.
        descbench.count(images.size * 12 + counts.size)
        return descbench.Rows.of(np.sqrt(counts / (height * width)))

    def pictures(self, batch: descbench.Batch) -> dict[str, descbench.Array]:
        return {"brighter neighbours": np.bitwise_count(self.codes(_grey(batch))[0])}

    def codes(self, images: descbench.Floats) -> descbench.Array:
        """For each pixel, a bit for each neighbour that is brighter."""
        reach, (height, width) = self.radius, images.shape[1:]
        padded = np.pad(images, ((0, 0), (reach, reach), (reach, reach)), "edge")
        threshold = images + self.margin * images.std(axis=(1, 2), keepdims=True)
        codes = np.zeros(images.shape, np.uint8)
        for bit, (down, right) in enumerate(_NEIGHBOURS):
            top, left = reach * (1 + down), reach * (1 + right)
            codes |= (padded[:, top : top + height, left : left + width] > threshold).astype(np.uint8) << bit
        return codes
