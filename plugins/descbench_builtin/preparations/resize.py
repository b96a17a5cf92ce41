"""Stretching each crop to a square."""

from collections.abc import Sequence

import numpy as np

import descbench


class Resize(descbench.Preparation):
    """Stretch each crop to a square."""

    name = "resize"

    def prepare(self, samples: Sequence[descbench.Sample]) -> descbench.Batch:
        from PIL import Image

        crops = [Image.fromarray(sample.pixels()).convert("RGB" if self.colour else "L") for sample in samples]
        images = np.stack([np.asarray(c.resize((self.size, self.size), Image.Resampling.BILINEAR)) for c in crops])
        descbench.count(sum(c.width * c.height for c in crops) * 4)
        return descbench.Batch(images / np.float32(255), np.array([c.size for c in crops], np.float32), samples)
