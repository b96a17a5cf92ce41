"""The descriptor chog with its default settings, straight from the formulas: SciPy filters and zero-padded FFTs."""

from functools import cache

import numpy as np
from scipy import fft, ndimage

ORDERS, SMOOTHING, FLOOR, FADE_RADII = 7, 2, 0.02, (0.7, 1.15)
WINDOWS = ((0, 4, 0.5), (4, 6, 1), (10, 12, 2))
"""Radius, thickness and gain."""
TRIPLES = ((1, 1), (2, 1), (2, 2), (4, 2), (3, 1), (4, 1), (3, 2), (5, 1), (3, 3), (6, 1), (5, 2))


def plain_chog(image):
    """(pixels, 90) for a square image."""
    side = len(image)
    margin = 4 * SMOOTHING + 2
    smooth = ndimage.gaussian_filter(np.pad(image.astype(float), margin, mode="edge"), SMOOTHING)
    dy, dx = (ndimage.correlate1d(smooth, np.array([1, -8, 0, 8, -1]) / 12, axis) for axis in (0, 1))
    gradient = (dx + 1j * dy)[margin:-margin, margin:-margin]
    radii = np.hypot(*np.indices(image.shape) - (side - 1) / 2) / (side / 2)
    strength = np.abs(gradient) * np.interp(radii, FADE_RADII, (1, 0))
    planes = np.cumprod([strength, *[gradient.conj() / (np.abs(gradient) + 1e-30)] * ORDERS], axis=0)
    spectrum = fft.fft2(planes, (2 * side, 2 * side))
    features, before = [], None
    for radius, sigma, gain in WINDOWS:
        own = fft.ifft2(spectrum * window_spectrum(side, radius, sigma))[:, :side, :side].reshape(ORDERS + 1, -1)
        own *= gain / (np.linalg.norm(own, axis=0) + FLOOR * strength.mean() + 1e-20)
        couplings = [] if before is None else list(coupled(own[1:], before[1:]))
        triples = [coupled(coupled(own[n + p], own[n]), own[p]) for n, p in TRIPLES[: len(TRIPLES) - len(couplings)]]
        features += [*np.abs(own), *(part for product in couplings + triples for part in (product.real, product.imag))]
        before = own
    return np.array(features).T


@cache
def window_spectrum(side, radius, sigma):
    def ring(offsets):
        return np.exp(-0.5 * ((np.hypot(offsets[:, None], offsets) - radius) / sigma) ** 2)

    return fft.fft2(ring(fft.fftfreq(2 * side, 1 / (2 * side))) / ring(np.arange(-100, 101)).sum()).real


def coupled(left, right):
    product = left * right.conj()
    return product / np.sqrt(np.abs(product) + 1e-6)
