"""Circular Fourier-HOG at every pixel, in nested window sets, each set a channel.

Skibbe and Reisert, "Circular Fourier-HOG features for rotation invariant object detection in biomedical images", 2012,
with the windows of Zhou et al., "Perspective scene text recognition with feature compression and ranking", 2014.

A window's coefficients a[0..L] are the Fourier series of its histogram of gradient directions. Turning the image turns
their phases, so they are not invariant, and Zhou et al. do not say what they did about it. Here each window gives
|a[0..L]| and L + 4 complex products whose orders cancel: a[m] with the same order of the window before, and triples
within the window. Channel c holds the first c windows, so L = 7 gives lengths 30, 60 and 90, the paper's average of 60.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np

import descbench
from descbench import Array, Batch, Regions, Rows, param
from descbench_builtin.numerics.circular import Windows, gradients_for, ring, rows_in_regions
from descbench_builtin.numerics.gradients import grey

_BEST_TRIPLES = ((1, 1), (2, 1), (2, 2), (4, 2))
"""Orders 1 and 2, an edge and a stroke, are the strongest coefficients, so their phases are the steadiest."""


class Chog(descbench.Descriptor):
    """Circular Fourier-HOG at every pixel of the regions; each nested set of windows is a channel."""

    name = "chog"
    wants: ClassVar[dict[str, object]] = {"size": 48, "detector": "whole"}
    stride: int = param(1, "Pixels between described points.", ge=1, le=64)
    radii: tuple[float, ...] = param((0.0, 4.0, 10.0), "Each window's ring radius d, in pixels.")
    sigmas: tuple[float, ...] = param((4.0, 6.0, 12.0), "Each window's Gaussian thickness, in pixels.")
    gains: tuple[float, ...] = param((0.5, 1.0, 2.0), "Each window's weight; wide windows vary less, so get more.")
    orders: int = param(7, "Highest Fourier order of the direction histogram.", ge=4, le=32)
    invariants: Literal["products", "polarity", "none"] = param(
        "products", "Invariants to rotation and polarity; coefficients signed by a guess at the polarity; or bare ones."
    )
    nested: bool = param(True, "A channel for each set of first windows; false gives only the set of all.")
    smoothing: float = param(2.0, "Gaussian blur before the gradient, in pixels.", ge=0, le=16)
    power: float = param(1.0, "Exponent of the gradient's magnitude.", gt=0, le=2)
    disc: bool = param(True, "Fade out the gradients of the corners, which a turn of the crop replaces.")
    floor: float = param(0.02, "Added to each window's norm, as a share of the crop's mean gradient.", gt=0)

    def validate(self) -> None:
        alike = len(self.radii) == len(self.sigmas) == len(self.gains) > 0
        if not alike or min(self.radii) < 0 or min(self.sigmas) < 0.5 or max(*self.radii, *self.sigmas) > 1024:
            raise descbench.InputError(
                f"The descriptor chog: radii = {list(self.radii)}, sigmas = {list(self.sigmas)} and gains = "
                f"{list(self.gains)} do not describe windows. Give each window a radius from 0 to 1024, a sigma from "
                "0.5 to 1024 and a gain."
            )

    @property
    def invariances(self) -> Sequence[str]:
        claims = {"products": ("rotation", "inversion"), "polarity": ("inversion",), "none": ()}
        return *claims[self.invariants], "contrast"

    def describe(self, batch: Batch, regions: Regions) -> Sequence[Rows]:
        images = grey(batch.images)
        gradients = gradients_for(images.shape[1:], self.smoothing, self.disc)
        windows = _windows(images.shape[1:], self.stride, self.radii, self.sigmas)
        points = len(windows.points)
        table = np.array([entry for w in range(len(self.radii)) for entry in _invariants(w, self.orders)])
        if self.invariants == "products":
            lengths = np.bincount(table[:, 0], 1 + (table[:, 3] > 0)).cumsum().astype(int)
            descbench.count(len(batch) * points * int(2 * len(table) + 6 * np.count_nonzero(table[:, 3:])))
        else:
            lengths = (2 * self.orders + 1) * np.arange(1, len(self.radii) + 1)
        # Feature by feature: the kernels then run along the points, and the channels are views of one array.
        features = np.empty((lengths[-1], len(batch) * points), np.float32)
        for crop, image in enumerate(images):
            planes = gradients.harmonics(
                image, self.orders, self.power, "guessed" if self.invariants == "polarity" else "kept"
            )
            sums = windows.sums(planes)
            _normalise(sums, np.array(self.gains, np.float32), np.float32(self.floor * planes[0].mean() + 1e-20))
            descbench.count(2 * sums.size)
            if self.invariants == "products":
                _fill_invariants(sums, table, features, crop * points)
            else:
                features[:, crop * points : (crop + 1) * points] = sums.reshape(-1, points)
        rows = rows_in_regions(features.T, windows.points, batch, regions)
        return [replace(rows, values=rows.values[:, :length]) for length in lengths[0 if self.nested else -1 :]]


@lru_cache(maxsize=8)
def _windows(shape: tuple[int, ...], stride: int, radii: Sequence[float], sigmas: Sequence[float]) -> Windows:
    return Windows(shape, stride, list(map(ring, radii, sigmas)))


def _invariants(window: int, orders: int) -> list[tuple[int, int, int, int, int]]:
    """(window, m, other window, n, p) for |a[m]| if n = 0, for a[m] conj(b[n]) if p = 0, else a[m] conj(a[n] a[p])."""
    magnitudes = [(window, m, 0, 0, 0) for m in range(orders + 1)]
    couplings = [(window, m, window - 1, m, 0) for m in range(1, orders + 1) if window]
    by_order = [(m - p, p) for m in range(2, orders + 1) for p in range(1, m // 2 + 1)]
    pairs = [pair for pair in dict.fromkeys([*_BEST_TRIPLES, *by_order]) if sum(pair) <= orders]
    triples = [(window, n + p, window, n, p) for n, p in pairs]
    return magnitudes + (couplings + triples)[: orders + len(_BEST_TRIPLES)]


@descbench.kernel
def _normalise(sums: Array, gains: Array, floor: np.float32) -> None:
    """Bring each window's coefficients at each point to the length of its gain, or less where edges are faint."""
    windows, planes, points = sums.shape
    scale = np.empty(points, np.float32)
    for window in range(windows):
        for point in range(points):
            scale[point] = 0
        for plane in range(planes):
            for point in range(points):
                scale[point] += sums[window, plane, point] * sums[window, plane, point]
        for point in range(points):
            scale[point] = gains[window] / (np.sqrt(scale[point]) + floor)
        for plane in range(planes):
            for point in range(points):
                sums[window, plane, point] *= scale[point]


@descbench.kernel
def _fill_invariants(sums: Array, table: Array, features: Array, first: int) -> None:
    """Write the invariants that `table` lists into the columns of `features` from `first` on."""
    points = sums.shape[2]
    pair, at = np.empty((2, points), np.float32), 0
    for entry in range(len(table)):
        window, order, other_window, other, third = table[entry]
        own, real = sums[window], features[at, first:]
        if not order:
            for point in range(points):
                real[point] = own[0, point]
        elif not other:
            x, y = own[2 * order - 1], own[2 * order]
            for point in range(points):
                real[point] = np.sqrt(x[point] * x[point] + y[point] * y[point])
        elif not third:
            _couple(own[2 * order - 1 :], sums[other_window, 2 * other - 1 :], real, features[at + 1, first:])
        else:
            _couple(own[2 * order - 1 :], own[2 * other - 1 :], pair[0], pair[1])
            _couple(pair, own[2 * third - 1 :], real, features[at + 1, first:])
        at += 2 if other else 1


@descbench.kernel
def _couple(left: Array, right: Array, real: Array, imaginary: Array) -> None:
    """z / sqrt|z| for z = left conj(right), which has the scale of one coefficient. Rows 0 and 1 are Re and Im."""
    for point in range(left.shape[1]):
        a, b, c, d = left[0, point], left[1, point], right[0, point], right[1, point]
        x, y = a * c + b * d, b * c - a * d
        scale = np.float32(1) / np.sqrt(np.sqrt(x * x + y * y) + np.float32(1e-6))
        real[point], imaginary[point] = x * scale, y * scale
