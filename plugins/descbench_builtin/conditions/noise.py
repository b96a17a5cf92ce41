"""Sensor noise. Its grain scales with the crop: noise on each pixel of a large crop would vanish in resizing."""

import numpy as np

import descbench
from descbench_builtin.numerics import canvas

_GRAINS_IN_HEIGHT = 32


class Noise(descbench.Condition):
    """Add Gaussian noise to the brightness, 32 grains to the crop's height."""

    name = "noise"
    suite = ("noise[sigma=10,25,50]",)
    sigma: float = descbench.param(25.0, "Standard deviation in grey levels, of which there are 256.", ge=0, le=255)

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        crop = sample.pixels()
        grains = np.minimum(canvas.size_at(crop, task, _GRAINS_IN_HEIGHT), canvas.size_of(crop))
        field = canvas.resized(rng.standard_normal(grains[::-1], np.float32), canvas.size_of(crop))
        # Interpolation weakens the noise, by more for some sizes than for others.
        field = field * (self.sigma / np.sqrt(np.mean(field**2)))
        return canvas.rounded(crop + (field[..., None] if crop.ndim == 3 else field))
