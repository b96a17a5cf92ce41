"""Light text on dark for dark text on light, and the reverse."""

import numpy as np

import descbench


class Invert(descbench.Condition):
    """Turn the crop into its negative."""

    name = "invert"
    suite = ("invert",)
    share: float = descbench.param(1.0, "The chance that a crop is inverted.", ge=0, le=1)

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        return np.invert(sample.pixels()) if rng.random() < self.share else sample.pixels()
