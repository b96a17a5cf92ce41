"""Histograms of oriented gradients (Dalal and Triggs, CVPR 2005), for a whole crop or around keypoints.

A region gives one row: (cells - block + 1)^2 blocks in reading order, each block x block cells of `bins` values.

Votes are interpolated over orientation and position once a crop, onto a lattice, and a region's cell adds up the
lattice cells that it covers, by area. For a whole crop the two coincide. Departures from the paper: blocks have no
Gaussian window, the first bin is centred on 0 degrees, and colour is reduced to grey. Regions are taken upright.
"""

import numpy as np

import descbench
from descbench import Floats, Ints
from descbench_builtin.numerics.gradients import normalise_clipped, orientation_cells


class Hog(descbench.Descriptor):
    """Histograms of oriented gradients in overlapping, normalised blocks."""

    name = "hog"
    cells: int = descbench.param(6, "Cells along each side of a region.", ge=1, le=32)
    block: int = descbench.param(2, "Cells along each side of a block; blocks are one cell apart.", ge=1, le=32)
    bins: int = descbench.param(9, "Orientation bins.", ge=2, le=72)
    signed: bool = descbench.param(False, "Tell dark-to-light edges from light-to-dark ones.")
    smoothing: float = descbench.param(0.0, "Sigma of a Gaussian blur before the gradient, in pixels.", ge=0, le=32)
    clip: float = descbench.param(0.2, "Largest value in a normalised block (L2-Hys); 1 gives plain L2.", gt=0, le=1)
    floor: float = descbench.param(0.01, "Added to a block's length, so that faint noise stays faint.", gt=0)
    lattice: int = descbench.param(
        0,
        "Votes are pooled on this many cells a side of the crop; 0 takes `cells`. Raise it for keypoints.",
        ge=0,
        le=256,
    )

    def validate(self) -> None:
        if self.block > self.cells:
            problem = f"block = {self.block} is not allowed; it must be at most cells, which is {self.cells}"
            raise descbench.InputError(f"The descriptor {self.name}: {problem}.")

    @property
    def invariances(self) -> tuple[str, ...]:
        return () if self.signed else ("inversion",)

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        side = self.lattice or self.cells
        key = ("orientation cells", side, self.bins, self.signed, self.smoothing)
        if key not in batch.shared:
            batch.shared[key] = orientation_cells(batch.images, (side, side), self.bins, self.signed, self.smoothing)
        height, width = batch.images.shape[1:3]
        boxes = regions.boxes[:, :4] * np.array([side / width, side / height] * 2, np.float32)
        blocks, length = self.cells - self.block + 1, self.block**2 * self.bins
        values = np.empty((len(boxes), blocks, blocks, length), np.float32)
        operations = _gather_blocks(batch.shared[key], boxes, regions.offsets, self.cells, values)
        normalise_clipped(values.reshape(-1, length), self.floor, self.clip)
        descbench.count(operations + 3 * values.size)
        return descbench.Rows.of(values.reshape(-1, blocks**2 * length), regions.offsets, regions.positions(batch))


@descbench.kernel
def _gather_blocks(fields: Floats, boxes: Floats, offsets: Ints, cells: int, out: Floats) -> int:
    bins, blocks = fields.shape[3], out.shape[1]
    block = cells - blocks + 1
    run = block * bins
    grid, line = np.empty((cells, cells * bins), np.float32), np.empty(fields.shape[2] * bins, np.float32)
    operations = 0
    for index in range(len(fields)):
        for region in range(offsets[index], offsets[index + 1]):
            operations += _sum_cells(fields[index], boxes[region], line, grid)
            for top in range(blocks):
                for left in range(blocks):
                    for row in range(block):
                        source, target = np.uint64(left * bins), np.uint64(row * run)
                        for at in range(np.uint64(run)):
                            out[region, top, left, target + at] = grid[top + row, source + at]
    return operations


@descbench.kernel
def _sum_cells(field: Floats, box: Floats, line: Floats, grid: Floats) -> int:
    """Fill `grid`, (cells, cells * bins), from a box in lattice units. What lies outside the crop adds nothing."""
    down, across, bins = field.shape
    rows, cells = field.reshape(down, across * bins), len(grid)
    left, top, width, height = box[0] - box[2] / 2, box[1] - box[3] / 2, box[2] / cells, box[3] / cells
    first, stop = max(int(left), 0), min(int(np.ceil(left + box[2])), across)
    start, length = np.uint64(first * bins), np.uint64(max(stop - first, 0) * bins)
    operations = 0
    for row in range(cells):
        line[:] = 0
        grid[row] = 0
        low = top + row * height
        for y in range(max(int(low), 0), min(int(np.ceil(low + height)), down)):
            weight = np.float32(min(low + height, y + 1) - max(low, y))
            for at in range(length):
                line[start + at] += weight * rows[y, start + at]
            operations += max(stop - first, 0) * bins
        for column in range(cells):
            low, target = left + column * width, np.uint64(column * bins)
            for x in range(max(int(low), first), min(int(np.ceil(low + width)), stop)):
                weight, source = np.float32(min(low + width, x + 1) - max(low, x)), np.uint64(x * bins)
                for at in range(np.uint64(bins)):
                    grid[row, target + at] += weight * line[source + at]
                operations += bins
    return operations
