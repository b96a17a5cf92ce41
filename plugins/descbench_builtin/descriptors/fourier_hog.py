"""Fourier-HOG with angular kernels, its phases taken against the direction from the crop's centre.

Liu et al., "Rotation-invariant HOG descriptors using Fourier analysis in polar and spherical coordinates", 2014. A ring
times exp(i k psi) tells where around a point a gradient lies, which CHOG's plain rings cannot. Liu et al. get their
invariants from magnitudes and products. A character crop has a centre, so here each point's coefficients are turned to
the frame that points away from it: nothing is lost, and a turn of the crop about its centre only moves the rows. Other
departures: rings are Gaussian, and light on dark equals dark on light, because odd gradient orders are either left out
or signed by the crop's polarity.

A row has (2 orders + 1) * sum(2 k + 1 for k in harmonics) values.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

import numpy as np

import descbench
from descbench import Array, Batch, Floats, Regions, Rows, param
from descbench_builtin.numerics.circular import Profile, Windows, gradients_for, ring, rows_in_regions
from descbench_builtin.numerics.gradients import grey


class FourierHog(descbench.Descriptor):
    """Fourier-HOG with angular kernels on a grid, invariant to turns about the crop's centre."""

    name = "fourier-hog"
    wants: ClassVar[dict[str, object]] = {"size": 48, "detector": "whole"}
    stride: int = param(3, "Pixels between described points.", ge=1, le=64)
    spacing: float = param(8.0, "Pixels between rings; the first is a spot on the point.", ge=1, le=256)
    thickness: float = param(0.5, "Gaussian thickness of a ring, in spacings.", ge=0.25, le=4)
    harmonics: tuple[int, ...] = param((0, 3), "For each ring, its highest angular order.")
    orders: int = param(2, "Fourier orders of the gradient's direction after 0: even ones unless signed.", ge=1, le=8)
    signed: bool = param(False, "Use odd orders too, after guessing whether the ink is light or dark.")
    smoothing: float = param(1.5, "Gaussian blur before the gradient, in pixels.", ge=0, le=16)
    power: float = param(1.2, "Exponent of the gradient's magnitude.", gt=0, le=2)
    disc: bool = param(True, "Fade out the gradients of the corners, which a turn of the crop replaces.")
    floor: float = param(0.2, "Added to each row's norm, as a share of the crop's mean norm.", gt=0)
    reach: float = param(1.0, "Points further from the centre are left out; 1 is the middle of an edge.", gt=0)

    def validate(self) -> None:
        if not 1 <= len(self.harmonics) <= 8 or not all(0 <= order <= 8 for order in self.harmonics):
            raise descbench.InputError(
                f"The descriptor fourier-hog: harmonics = {list(self.harmonics)} is not allowed; "
                "it must list 1 to 8 rings, each with an order from 0 to 8."
            )

    @property
    def invariances(self) -> Sequence[str]:
        return "rotation", "inversion", "contrast"

    def describe(self, batch: Batch, regions: Regions) -> Rows:
        images = grey(batch.images)
        shape = images.shape[1:]
        gradients = gradients_for(shape, self.smoothing, self.disc)
        windows, angular = _kernels(shape, self.stride, self.spacing, self.thickness, self.harmonics)
        outward = (windows.points - np.array(shape[::-1]) / 2) @ np.array([1, 1j])
        radii = np.abs(outward) / (min(shape) / 2)
        kept = np.flatnonzero(radii <= max(self.reach, radii.min()))
        phases = _powers(outward, max(2 * self.orders, *self.harmonics))
        length = len(angular) * (2 * self.orders + 1)
        values = np.empty((len(batch), len(kept), length), np.float32)
        for image, own in zip(images, values, strict=True):
            planes = gradients.harmonics(image, self.orders, self.power, "guessed" if self.signed else "ignored")
            sums = windows.sums(planes)
            _turn_outward(sums, angular, phases, 1 if self.signed else 2)
            _fill_rows(sums.reshape(length, -1), kept, np.float32(self.floor), own)
        descbench.count(len(batch) * length * (4 * len(radii) + 2 * len(kept)))
        return rows_in_regions(values.reshape(-1, length), windows.points[kept], batch, regions)


@lru_cache(maxsize=8)
def _kernels(
    shape: tuple[int, ...], stride: int, spacing: float, thickness: float, harmonics: Sequence[int]
) -> tuple[Windows, Array]:
    """Each ring, then its products with cos(k psi) and sin(k psi); and k for each cosine, -k for each sine."""
    parts = [(at, k) for at, top in enumerate(harmonics) for k in sorted(range(top, -top - 1, -1), key=abs)]
    profiles = [_angular(at * spacing, thickness * spacing, k) for at, k in parts]
    return Windows(shape, stride, profiles), np.array([k for _, k in parts])


def _angular(radius: float, sigma: float, order: int) -> Profile:
    band = ring(radius, sigma)
    # Rows then have the length of the pattern they describe: a ring counts by the root of its area.
    gain = np.sqrt(max(2 * np.sqrt(np.pi) * radius / sigma, 1) * (2 if order else 1))

    def profile(x: Array, y: Array) -> Array:
        # Shrinking the phasor near the centre, where it has no direction, keeps the kernel smooth.
        phasor = ((x + 1j * y) / np.sqrt(x * x + y * y + sigma**2 / 4)) ** abs(order)
        weights: Array = gain * band(x, y) * (phasor.real if order >= 0 else phasor.imag)
        return weights

    return profile


def _powers(directions: Array, top: int) -> Floats:
    """(top + 1, 2, points) cos(n alpha) and sin(n alpha). The very centre has no direction: only order 0 is left."""
    powers = (directions / np.maximum(np.abs(directions), 1e-9)) ** np.arange(top + 1)[:, None]
    return np.stack([powers.real, powers.imag], axis=1).astype(np.float32)


@descbench.kernel
def _turn_outward(sums: Array, angular: Array, phases: Array, order_step: int) -> None:
    """Measure the gradient's angle and the angle around the point from the outward direction."""
    for window in range(len(sums)):
        for order in range(1, sums.shape[1] // 2 + 1):
            _turn(sums[window, 2 * order], sums[window, 2 * order - 1], phases[order_step * order])
    for window in range(len(sums)):
        if angular[window] > 0:
            for plane in range(sums.shape[1]):
                _turn(sums[window, plane], sums[window + 1, plane], phases[angular[window]])


@descbench.kernel
def _turn(x: Array, y: Array, phase: Array) -> None:
    """Multiply x + i y by the conjugate of `phase`."""
    for point in range(len(x)):
        cosine, sine = phase[0, point], phase[1, point]
        x[point], y[point] = x[point] * cosine + y[point] * sine, y[point] * cosine - x[point] * sine


@descbench.kernel
def _fill_rows(features: Array, kept: Array, floor: np.float32, rows: Array) -> None:
    """Rows of about unit length from the columns `kept` of `features`."""
    norms, total = np.zeros(features.shape[1], np.float32), np.float32(0)
    for feature in range(len(features)):
        for point in range(len(norms)):
            norms[point] += features[feature, point] * features[feature, point]
    for point in kept:
        norms[point] = np.sqrt(norms[point])
        total += norms[point]
    for row in range(len(kept)):
        point = kept[row]
        scale = np.float32(1 / (norms[point] + floor * total / len(kept) + 1e-20))
        for feature in range(len(features)):
            rows[row, feature] = features[feature, point] * scale
