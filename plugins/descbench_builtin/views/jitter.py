"""Randomly altered copies of the prepared image, for training. Each change is drawn uniformly from its range."""

from collections.abc import Sequence

import numpy as np

import descbench
from descbench_builtin.numerics.gradients import blur, gaussian_taps
from descbench_builtin.numerics.warping import pose_maps, warped_views


class Jitter(descbench.Views):
    """The crop, then copies with a random pose, stroke weight, blur and polarity."""

    name = "jitter"
    copies: int = descbench.param(7, "Altered copies of each crop.", ge=1, le=255)
    degrees: float = descbench.param(10.0, "Largest turn either way.", ge=0, le=180)
    slant: float = descbench.param(0.2, "Largest shear either way.", ge=0, le=2)
    zoom: float = descbench.param(0.15, "Largest change of scale along each axis, as a logarithm.", ge=0, le=1)
    shift: float = descbench.param(0.06, "Largest move along each axis, as a share of the side.", ge=0, le=0.5)
    stroke: float = descbench.param(
        0.0, "Largest growth of the light or the dark areas, in pixels: bolder or finer strokes.", ge=0, le=1
    )
    blur: float = descbench.param(0.0, "Largest sigma of a blur on half of the copies, in pixels.", ge=0, le=32)
    invert: bool = descbench.param(True, "Swap light and dark in every other copy.")

    @property
    def n_views(self) -> int:
        return 1 + self.copies

    def expand(self, batch: descbench.Batch, rngs: Sequence[np.random.Generator]) -> descbench.Batch:
        draws = np.zeros((len(batch), self.n_views, 8))
        for row, rng in zip(draws, rngs, strict=False):
            row[1:] = rng.uniform(-1, 1, row[1:].shape)
        zoom, shift = np.exp(self.zoom * draws[..., 2:4]), self.shift * draws[..., 4:6]
        views = warped_views(batch, pose_maps(self.degrees * draws[..., 0], self.slant * draws[..., 1], zoom, shift))
        if self.stroke:
            _grow(views.images, (self.stroke * draws[..., 6]).astype(np.float32).ravel())
        if self.blur:
            _soften(views.images, self.blur * draws[..., 7].ravel())
        if self.invert:
            inverted = views.images.reshape(len(batch), self.n_views, -1)[:, 1::2]
            np.subtract(1, inverted, out=inverted)
            descbench.count(inverted.size)
        return views


def _grow(images: descbench.Floats, amounts: descbench.Floats) -> None:
    """Blend each image, in place, with its 3 x 3 dilation, or with its erosion if its amount is negative."""
    amounts = amounts.reshape(-1, *[1] * (images.ndim - 1))
    signed = images * np.sign(amounts)
    grown = signed
    for _ in range(2):
        source, grown = grown.swapaxes(1, 2), grown.swapaxes(1, 2).copy()
        np.maximum(grown[:, 1:], source[:, :-1], out=grown[:, 1:])
        np.maximum(grown[:, :-1], source[:, 1:], out=grown[:, :-1])
    images += amounts * (grown - signed)
    descbench.count(7 * images.size)


def _soften(images: descbench.Floats, sigmas: descbench.Array) -> None:
    """Blur, in place, each image whose sigma is positive."""
    lines = images.reshape(*images.shape[:2], -1)
    for index in np.flatnonzero(sigmas > 0):
        taps = gaussian_taps(sigmas[index])
        blur(lines[index].copy(), taps, lines.shape[2] // images.shape[2], lines[index])
        descbench.count(2 * len(taps) * lines[index].size)
