"""The crops that `check` tries a plugin on. They are drawn from formulas, so a turned one is exact, not resampled."""

from __future__ import annotations

import numpy as np

from descbench.arrays import Array, Pixels
from descbench.hashing import keyed_rng
from descbench.samples import ArraySource, Sample

# Strokes from x, y to x, y. All lie well inside the circle that a turned square keeps.
_GLYPHS = {
    "F": [(-0.3, -0.55, -0.3, 0.55), (-0.3, -0.55, 0.35, -0.55), (-0.3, 0, 0.2, 0)],
    "L": [(-0.3, -0.55, -0.3, 0.55), (-0.3, 0.55, 0.35, 0.55)],
    "A": [(0, -0.6, -0.4, 0.5), (0, -0.6, 0.4, 0.5), (-0.27, 0.15, 0.27, 0.15)],
    "1": [(0.05, -0.6, 0.05, 0.6), (0.05, -0.6, -0.25, -0.3)],
}
_SIDE = 96


def _ink(label: str, width: int, height: int, radians: float = 0.0) -> Array:
    x, y = ((np.arange(length) + 0.5) * 2 / length - 1 for length in (width, height))
    points = (x + 1j * y[:, None]) * np.exp(-1j * radians)
    distance = np.full(points.shape, np.inf)
    for x0, y0, x1, y1 in _GLYPHS[label]:
        start, along = complex(x0, y0), complex(x1 - x0, y1 - y0)
        distance = np.minimum(distance, abs(points - start - ((points - start) / along).real.clip(0, 1) * along))
    return np.asarray((0.5 + (0.11 - distance) / 0.08).clip(0, 1))


def _sample(name: str, values: Array, label: str) -> Sample:
    pixels: Pixels = np.rint(values).clip(0, 255).astype(np.uint8)
    return Sample(name, ArraySource(pixels), label)


def ordinary(part: str, per_class: int) -> list[Sample]:
    """Noisy crops of mixed size, slant and brightness, every other one in colour."""
    rng, samples = keyed_rng("probes", part), []
    for number in range(per_class):
        for label in _GLYPHS:
            ink = _ink(label, int(rng.integers(24, 48)), int(rng.integers(32, 64)), rng.uniform(-0.2, 0.2))[..., None]
            paper, pen = rng.uniform(140, 240, 3), rng.uniform(10, 100, 3)
            picture = paper + ink * (pen - paper) + rng.normal(0, 4, ink.shape)
            samples.append(_sample(f"{part}/{label}/{number}", picture if number % 2 else picture[..., 0], label))
    return samples


def awkward() -> list[Sample]:
    pictures = {
        "a black crop": np.zeros((20, 20)),
        "a white colour crop": np.full((31, 17, 3), 255),
        "a flat grey crop": np.full((48, 48), 128),
        "a 1 x 1 crop": np.full((1, 1), 77),
        "a 2 x 2 crop": np.eye(2) * 255,
        "a crop one pixel high": np.arange(0, 240, 4)[None],
        "a crop one pixel wide": np.arange(0, 240, 4)[:, None],
    }
    return [_sample(name, picture, next(iter(_GLYPHS))) for name, picture in pictures.items()]


def clean(radians: float = 0.0, paper: float = 215, pen: float = 40) -> list[Sample]:
    """One noiseless crop of each class, turned from +x towards +y."""
    inks = {label: _ink(label, _SIDE, _SIDE, radians) for label in _GLYPHS}
    return [_sample(f"clean/{label}", paper + ink * (pen - paper), label) for label, ink in inks.items()]
