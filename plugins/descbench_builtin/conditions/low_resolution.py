"""Text seen from far away."""

import numpy as np

import descbench
from descbench_builtin.numerics import canvas


class LowResolution(descbench.Condition):
    """Shrink the crop to a few pixels and enlarge it again."""

    name = "low-resolution"
    suite = ("low-resolution[height=12,8]",)
    height: int = descbench.param(10, "Pixels left in the crop's height. A lower crop stays as it is.", ge=1)

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        crop = sample.pixels()
        if canvas.text_height(crop, task) <= self.height:
            return crop
        return canvas.resized(canvas.resized(crop, canvas.size_at(crop, task, self.height)), canvas.size_of(crop))
