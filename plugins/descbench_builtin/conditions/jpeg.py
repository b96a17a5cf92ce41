"""JPEG artefacts. The crop is coded at a fixed height, so that a block covers the same share of every character."""

import io

import numpy as np

import descbench
from descbench_builtin.numerics import canvas

_CODED_HEIGHT = 32
_WIDEST_JPEG = 65_500


class Jpeg(descbench.Condition):
    """Compress the crop as a JPEG file 32 pixels high."""

    name = "jpeg"
    suite = ("jpeg[quality=15,5]",)
    quality: int = descbench.param(10, "JPEG quality; lower is worse.", ge=1, le=100)

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        from PIL import Image

        crop, file = sample.pixels(), io.BytesIO()
        width, height = canvas.size_at(crop, task, _CODED_HEIGHT)
        small = canvas.resized(crop, (min(width, _WIDEST_JPEG), height))
        Image.fromarray(small).save(file, "JPEG", quality=self.quality)
        with Image.open(file) as decoded:
            return canvas.resized(np.asarray(decoded), canvas.size_of(crop))
