"""Stroke alignment (Yi and Tian, IEEE TIP 2014): the mean map and transforms that minimise

    E = sum_i |mean - T_i(map_i)|^2 + g(T_i).

The paper defines neither T nor g. Here T is one of a fixed set of affine maps about the centre, so that the best one is
found exactly, and g(T) = stiffness (|A - I|^2 + |t|^2), with t in map widths. T moves values and keeps their channel,
and its result is scaled back to length 1, so that shrinking a map gains nothing.
"""

import itertools
from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Floats

_STRETCH, _SLANT, _SHIFT = 0.12, 0.2, 0.05
_MOST_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Transforms:
    """For each transform and cell, four `sources` and their `weights`; each transform's g. The identity is first."""

    sources: Array
    weights: Floats
    costs: Floats

    @staticmethod
    def of(side: int, stiffness: float) -> "Transforms":
        """Every combination of less, none and more of: width, height, slant, shift across and shift down."""
        steps = np.array(list(itertools.product((0, -1, 1), repeat=5))) * (_STRETCH, _STRETCH, _SLANT, _SHIFT, _SHIFT)
        wider, taller, slant, right, down = steps.T[..., None]
        middle = (side - 1) / 2
        y, x = np.indices((side, side)).reshape(2, -1) - middle
        x, y = (1 + wider) * x + slant * y + right * side + middle, (1 + taller) * y + down * side + middle
        columns, rows = np.floor(x)[..., None] + (0, 1, 0, 1), np.floor(y)[..., None] + (0, 0, 1, 1)
        inside = (columns >= 0) & (columns < side) & (rows >= 0) & (rows < side)
        weights = (1 - np.abs(columns - x[..., None])) * (1 - np.abs(rows - y[..., None])) * inside
        sources = ((rows * side + columns) * inside).astype(np.uint32)
        return Transforms(sources, weights.astype(np.float32), (stiffness * steps**2).sum(axis=1).astype(np.float32))

    def apply(self, maps: Floats) -> Floats:
        """(n, side, side, channels) to (transforms, cells * channels, n)."""
        # With the maps as the last axis, one long loop moves a cell of all of them.
        cells = np.ascontiguousarray(np.moveaxis(maps, 0, -1)).reshape(self.sources.shape[1], -1)
        moved = np.empty((len(self.costs), *cells.shape), np.float32)
        _move(cells, self.sources, self.weights, len(maps), moved)
        descbench.count(6 * moved.size)
        return moved.reshape(len(self.costs), -1, len(maps))

    def energies(self, moved: Floats, means: Floats) -> Floats:
        """(transforms, k, n) terms of E, for the output of `apply` and (k, cells * channels) means."""
        descbench.count(moved.size * (len(means) + 1))
        own = np.einsum("tvn,tvn->tn", moved, moved) + self.costs[:, None]
        return np.asarray(own[:, None] + (means**2).sum(axis=1)[:, None] - 2 * (means @ moved))


def aligned_mean(maps: Floats, transforms: Transforms) -> tuple[Floats, list[float]]:
    """The flattened mean, and E at each round. The mean and the transforms take turns at being the best possible."""
    moved, each = transforms.apply(maps), np.arange(len(maps))
    chosen, history = np.zeros(len(maps), np.int64), []
    for _ in range(_MOST_ROUNDS):
        mean = moved[chosen, :, each].mean(axis=0)
        energies = transforms.energies(moved, mean[None])[:, 0]
        history.append(float(energies[chosen, each].sum()))
        before, chosen = chosen, energies.argmin(axis=0)
        if (chosen == before).all():
            break
    return mean, history


@descbench.kernel
def _move(cells: Floats, sources: Array, weights: Floats, n_maps: int, moved: Floats) -> None:
    for transform in range(len(moved)):
        for cell in range(len(cells)):
            a, b, c, d = sources[transform, cell]
            wa, wb, wc, wd = weights[transform, cell]
            for at in range(cells.shape[1]):
                value = wa * cells[a, at] + wb * cells[b, at] + wc * cells[c, at] + wd * cells[d, at]
                moved[transform, cell, at] = value
        values, scales = moved[transform].reshape(-1, n_maps), np.zeros(n_maps, np.float32)
        for row in range(len(values)):
            for at in range(n_maps):
                scales[at] += values[row, at] * values[row, at]
        for at in range(n_maps):
            scales[at] = 1 / np.sqrt(max(scales[at], 1e-12))
        for row in range(len(values)):
            for at in range(n_maps):
                values[row, at] *= scales[at]
