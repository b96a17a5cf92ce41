"""Uneven light."""

import numpy as np

import descbench
from descbench_builtin.numerics import canvas


class Light(descbench.Condition):
    """Let the light fall off evenly across the crop, in a random direction."""

    name = "light"
    suite = ("light[strength=0.6,0.9]",)
    strength: float = descbench.param(0.75, "The share of the light that the darkest corner loses.", ge=0, le=1)

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        crop, direction = sample.pixels(), rng.uniform(0, 2 * np.pi)
        x, y = ((np.arange(length) + 0.5) / length - 0.5 for length in canvas.size_of(crop))
        cos, sin = np.cos(direction), np.sin(direction)
        gain = 1 - self.strength * (0.5 + (x * cos + y[:, None] * sin) / (abs(cos) + abs(sin)))
        return canvas.rounded(crop * (gain[..., None] if crop.ndim == 3 else gain))
