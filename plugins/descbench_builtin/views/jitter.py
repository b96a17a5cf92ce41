"""Random affine copies of the prepared image, for training. Each change is drawn uniformly from its range."""

from collections.abc import Sequence

import numpy as np

import descbench
from descbench_builtin.numerics.warping import pose_maps, warped_views


class Jitter(descbench.Views):
    """The crop, then randomly turned, slanted, scaled, shifted and inverted copies."""

    name = "jitter"
    copies: int = descbench.param(7, "Altered copies of each crop.", ge=1, le=255)
    degrees: float = descbench.param(10.0, "Largest turn either way.", ge=0, le=180)
    slant: float = descbench.param(0.2, "Largest shear either way.", ge=0, le=2)
    zoom: float = descbench.param(0.15, "Largest change of scale along each axis, as a logarithm.", ge=0, le=1)
    shift: float = descbench.param(0.06, "Largest move along each axis, as a share of the side.", ge=0, le=0.5)
    invert: bool = descbench.param(True, "Swap light and dark in every other copy.")

    @property
    def n_views(self) -> int:
        return 1 + self.copies

    def expand(self, batch: descbench.Batch, rngs: Sequence[np.random.Generator]) -> descbench.Batch:
        draws = np.zeros((len(batch), self.n_views, 6))
        for row, rng in zip(draws, rngs, strict=False):
            row[1:] = rng.uniform(-1, 1, row[1:].shape)
        zoom, shift = np.exp(self.zoom * draws[..., 2:4]), self.shift * draws[..., 4:6]
        views = warped_views(batch, pose_maps(self.degrees * draws[..., 0], self.slant * draws[..., 1], zoom, shift))
        if self.invert:
            inverted = views.images.reshape(len(batch), self.n_views, -1)[:, 1::2]
            np.subtract(1, inverted, out=inverted)
            descbench.count(inverted.size)
        return views
