"""Co-occurrence histograms of oriented gradients (Watanabe, Ito and Yokoi 2009; Tian et al., ICDAR 2013).

A region gives one row of cells x cells x offsets x bins x bins values: in each cell, how often one orientation has
another at each offset within `reach`. As in Tian et al., pixels vote by gradient magnitude into their two nearest bins.
Departures: a pair votes with the geometric mean of its magnitudes, offsets lie `step` pixels apart, and the row is
square-rooted and L2-normalised as a whole. Regions are taken upright.
"""

import numpy as np

import descbench
from descbench import Floats, Ints
from descbench_builtin.numerics.gradients import POLAR_OPERATIONS, grey, polar_gradient
from descbench_builtin.numerics.pooling import normalised


class CoHog(descbench.Descriptor):
    """Histograms of pairs of gradient orientations at fixed offsets."""

    name = "cohog"
    wants = {"size": 32}  # noqa: RUF012
    cells: int = descbench.param(4, "Cells along each side of a region.", ge=1, le=16)
    bins: int = descbench.param(6, "Orientation bins over half a turn.", ge=2, le=18)
    reach: int = descbench.param(2, "Largest offset along each axis, in steps.", ge=1, le=4)
    step: int = descbench.param(2, "Pixels between neighbouring offsets.", ge=1, le=64)

    @property
    def invariances(self) -> tuple[str, ...]:
        return ("inversion", "contrast")

    @property
    def shifts(self) -> Ints:
        """(down, across) for half of the neighbourhood; the other half would count each pair again."""
        steps = range(-self.reach * self.step, self.reach * self.step + 1, self.step)
        return np.array([(down, across) for down in steps for across in steps if (down, across) >= (0, 0)])

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        images, shifts = grey(batch.images), self.shifts
        shape = (self.cells, self.cells, len(shifts), self.bins, self.bins)
        counts = np.zeros((len(regions.boxes), *shape), np.float32)
        pairs = _count_pairs(images, np.ascontiguousarray(regions.boxes), regions.offsets, shifts, counts)
        descbench.count(images.size * (POLAR_OPERATIONS + 3) + 4 * pairs)
        values = normalised(counts.reshape(-1, np.prod(shape)), 0.5)
        return descbench.Rows.of(values, regions.offsets, regions.positions(batch))


@descbench.kernel
def _count_pairs(images: Floats, boxes: Floats, offsets: Ints, shifts: Ints, out: Floats) -> int:
    height, width = images.shape[1:]
    votes, slots = np.empty((2, height, width), np.float32), np.empty((2, height, width), np.uint8)
    cells, bins, pairs = out.shape[1], out.shape[4], 0
    for index in range(len(images)):
        polar_gradient(images[index], bins, False, votes[0], votes[1])
        for y in range(height):
            for x in range(width):
                root, low = np.sqrt(votes[0, y, x]), int(votes[1, y, x])
                upper = root * (votes[1, y, x] - np.float32(low))
                votes[0, y, x], votes[1, y, x] = root - upper, upper
                slots[0, y, x], slots[1, y, x] = low, low + 1 if low + 1 < bins else 0
        for region in range(offsets[index], offsets[index + 1]):
            box = boxes[region]
            left, top = box[0] - box[2] / 2, box[1] - box[3] / 2
            for y in range(max(int(np.ceil(top - 0.5)), 0), min(int(np.ceil(top + box[3] - 0.5)), height)):
                row = min(int((y + 0.5 - top) * cells / box[3]), cells - 1)
                for x in range(max(int(np.ceil(left - 0.5)), 0), min(int(np.ceil(left + box[2] - 0.5)), width)):
                    cell = out[region, row, min(int((x + 0.5 - left) * cells / box[2]), cells - 1)]
                    for shift in range(len(shifts)):
                        v, u = y + shifts[shift, 0], x + shifts[shift, 1]
                        if v < height and 0 <= u < width:
                            pairs += 1
                            for here in range(2):
                                for there in range(2):
                                    vote = votes[here, y, x] * votes[there, v, u]
                                    cell[shift, slots[here, y, x], slots[there, v, u]] += vote
    return pairs
