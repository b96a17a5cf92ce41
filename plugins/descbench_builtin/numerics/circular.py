"""What the Fourier-HOG descriptors share: circular harmonics of the gradient, smooth windows and a grid of points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

import descbench
from descbench import Array, Batch, Floats, Regions, Rows

Polarity = Literal["kept", "guessed", "ignored"]
Profile = Callable[[Array, Array], Array]
"""A window's weight at offsets x and y from its centre."""

_MOST_POINTS = 96 * 96
"""A batch's rows must fit in memory."""
_TOLERANCE = 0.005
_DERIVATIVE = np.array([1, -8, 0, 8, -1]) / 12
_FADE_RADII = (0.7, 1.15)
"""In half sides of the image."""
_FLAT = 1e-5
"""A gradient below this is rounding error: one grey level is 4e-3."""


class Gradients:
    """Five-tap derivatives of Gaussian-smoothed images of one shape, with edges replicated; `disc` fades corners."""

    def __init__(self, shape: tuple[int, ...], smoothing: float, disc: bool) -> None:
        reach = np.arange(-np.ceil(4 * smoothing), np.ceil(4 * smoothing) + 1)
        bell = np.exp(-0.5 * (reach / max(smoothing, 1e-3)) ** 2)
        bell /= bell.sum()
        slope = np.convolve(bell, _DERIVATIVE)
        self._smooth_y, self._slope_y = (_filter_matrix(taps, shape[0]) for taps in (bell, slope))
        self._smooth_x, self._slope_x = (_filter_matrix(taps, shape[1]).T.copy() for taps in (bell, slope))
        y, x = (axis.ravel() for axis in np.meshgrid(*(_centred(side) * 2 / side for side in shape), indexing="ij"))
        self._fade = np.interp(np.hypot(x, y), _FADE_RADII, (1, 0 if disc else 1)).astype(np.float32)
        self._outward = _floats(np.stack([x, y]) * (np.hypot(x, y) <= 1))

    def harmonics(self, image: Floats, orders: int, power: float, polarity: Polarity) -> Floats:
        """(2 orders + 1, height, width): |g|^power, then its products with cos(m t) and -sin(m t) for m = 1, 2, ...

        t is the gradient's angle; twice that if polarity is ignored. If it is guessed, t is as for light ink.
        """
        image = image - image[0, 0]
        x, y = (self._smooth_y @ image @ self._slope_x).ravel(), (self._slope_y @ image @ self._smooth_x).ravel()
        length = np.sqrt(x * x + y * y)
        planes = np.empty((2 * orders + 1, image.size), np.float32)
        planes[0] = np.where(length > _FLAT, np.power(length, np.float32(power)), 0) * self._fade
        length = np.maximum(length, np.float32(_FLAT))
        cosine, sine = x / length, y / length
        if polarity == "ignored":
            cosine, sine = cosine * cosine - sine * sine, 2 * cosine * sine
        # The outward gradient times the radius sums to the brightness of the disc's rim less that of its inside.
        elif polarity == "guessed" and x @ self._outward[0] + y @ self._outward[1] > 0:
            cosine, sine = -cosine, -sine
        _fill_orders(cosine, sine, planes)
        descbench.count(image.size * (2 * sum(image.shape) + 10 + 4 * orders))
        return planes.reshape(-1, *image.shape)


gradients_for = lru_cache(maxsize=8)(Gradients)


class Windows:
    """Weighted sums of planes around each point of a centred grid; outside the image the planes are zero.

    A smooth window is a sum of a few separable terms, and all of them pass only a few low spatial frequencies. So the
    planes are projected on that small basis once, and each term is two small matrix products. Terms and basis are cut
    at half a percent of the largest singular value.
    """

    def __init__(self, shape: tuple[int, ...], stride: int, profiles: Sequence[Profile]) -> None:
        ys, xs = (side / 2 + stride * _centred(max(side // stride, 1)) for side in shape)
        if len(ys) * len(xs) > _MOST_POINTS:
            raise descbench.InputError(
                f"{len(xs)} x {len(ys)} points a crop are more than the {_MOST_POINTS} that are allowed. "
                "Raise the stride or lower the preparation's size."
            )
        self.points = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2).astype(np.float32)
        (dy, at_y), (dx, at_x) = _offsets(ys, shape[0]), _offsets(xs, shape[1])
        terms = []
        for profile in profiles:
            down, gains, across = _truncated(profile(dx[None, :], dy[:, None]))
            terms.append(((down * np.sqrt(gains)).T[:, at_y], (across * np.sqrt(gains)[:, None])[:, at_x]))
        basis_y, basis_x = (_shared_basis([term[axis] for term in terms]) for axis in (0, 1))
        self._basis_y, self._basis_x = _floats(basis_y), _floats(basis_x.T)
        self._terms = [
            (_floats(np.hstack(down @ basis_y.T)), _floats(basis_x @ across.transpose(0, 2, 1)))
            for down, across in terms
        ]
        self._grid = len(ys), len(xs)

    def sums(self, planes: Floats) -> Floats:
        """(planes, height, width) to (windows, planes, points)."""
        count, height, width = planes.shape
        narrow = (planes.reshape(-1, width) @ self._basis_x).reshape(count, height, -1)
        core = self._basis_y @ narrow
        work = narrow.size * width + core.size * height
        sums = np.empty((len(self._terms), count, *self._grid), np.float32)
        for (down, across), out in zip(self._terms, sums, strict=True):
            spread = (core[:, None] @ across).reshape(count, -1, self._grid[1])
            np.matmul(down, spread, out=out)
            work += spread.size * (core.shape[2] + len(down))
        descbench.count(work)
        return sums.reshape(len(sums), count, -1)


def ring(radius: float, sigma: float) -> Profile:
    """exp(-(r - radius)^2 / (2 sigma^2)), scaled to an integral of 1 over the plane."""

    def bell(distance: Array) -> Array:
        return np.exp(-0.5 * ((distance - radius) / sigma) ** 2)

    distances, step = np.linspace(0, radius + 6 * sigma, 2000, retstep=True)
    area = 2 * np.pi * step * (bell(distances) @ distances)
    return lambda x, y: bell(np.hypot(x, y)) / area


def rows_in_regions(values: Floats, points: Floats, batch: Batch, regions: Regions) -> Rows:
    """Of rows for every point of every crop, those whose point lies in one of the crop's regions."""
    boxes = regions.boxes
    inside = np.abs(points[:, 0] - boxes[:, 0:1]) <= boxes[:, 2:3] / 2
    inside &= np.abs(points[:, 1] - boxes[:, 1:2]) <= boxes[:, 3:4] / 2
    covered = np.array([part.any(axis=0) for part in np.split(inside, regions.offsets[1:-1])])
    positions = np.tile(2 * points / np.array(batch.images.shape[2:0:-1], np.float32) - 1, (len(batch), 1))
    rows = Rows.of(values, np.arange(len(batch) + 1) * len(points), positions)
    return rows if covered.all() else rows.select(np.flatnonzero(covered), descbench.offsets_of(covered.sum(axis=1)))


def _centred(count: int) -> Array:
    return np.arange(count) - (count - 1) / 2


def _floats(matrix: Array) -> Floats:
    """Entries too small to matter are zeroed: products of them would be subnormal, which is slow."""
    return np.ascontiguousarray(np.where(np.abs(matrix) < 1e-12, 0, matrix), np.float32)


def _filter_matrix(taps: Array, side: int) -> Floats:
    matrix, pixels = np.zeros((side, side)), np.arange(side)
    for shift, tap in zip(_centred(len(taps)).astype(int), taps, strict=True):
        matrix[pixels, np.clip(pixels + shift, 0, side - 1)] += tap
    return _floats(matrix)


def _offsets(centres: Array, side: int) -> tuple[Array, Array]:
    """The distinct offsets from a centre to a pixel, and which of them each (centre, pixel) has."""
    distinct, which = np.unique(np.arange(side) + 0.5 - centres[:, None], return_inverse=True)
    return distinct, which.reshape(len(centres), side)


def _truncated(matrix: Array) -> tuple[Array, Array, Array]:
    left, gains, right = np.linalg.svd(matrix, full_matrices=False)
    kept = gains >= _TOLERANCE * gains[0]
    return left[:, kept], gains[kept], right[kept]


def _shared_basis(terms: Sequence[Array]) -> Array:
    return _truncated(np.vstack([np.concatenate(term) / (np.linalg.norm(term) or 1) for term in terms]))[2]


@descbench.kernel
def _fill_orders(cosine: Array, sine: Array, planes: Array) -> None:
    """Each order is the one before times exp(-i t), so there is no trigonometry."""
    for pixel in range(len(cosine)):
        planes[1, pixel] = planes[0, pixel] * cosine[pixel]
        planes[2, pixel] = -planes[0, pixel] * sine[pixel]
    for at in range(3, len(planes), 2):
        real, imaginary, next_real, next_imaginary = planes[at - 2], planes[at - 1], planes[at], planes[at + 1]
        for pixel in range(len(cosine)):
            next_real[pixel] = real[pixel] * cosine[pixel] + imaginary[pixel] * sine[pixel]
            next_imaginary[pixel] = imaginary[pixel] * cosine[pixel] - real[pixel] * sine[pixel]
