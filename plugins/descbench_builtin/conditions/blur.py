"""A lens out of focus."""

import numpy as np

import descbench
from descbench_builtin.numerics import canvas


class Blur(descbench.Condition):
    """Gaussian blur."""

    name = "blur"
    suite = ("blur[sigma=3,6,9]",)
    sigma: float = descbench.param(5.0, "Standard deviation, in per cent of the crop's height.", ge=0, le=50)

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        from PIL import Image, ImageFilter

        crop = sample.pixels()
        blur = ImageFilter.GaussianBlur(self.sigma / 100 * canvas.text_height(crop, task))
        return np.asarray(Image.fromarray(crop).filter(blur))
