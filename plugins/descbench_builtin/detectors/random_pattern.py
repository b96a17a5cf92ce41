"""Keypoints in one random pattern, the same for every crop, so that a keypoint's number stands for a place.

The pattern is uniform over the crop and listed from top to bottom. It depends on `pattern` alone, not on a run's seed.
"""

import numpy as np

import descbench
from descbench_builtin.numerics.keypoints import squares


class RandomPattern(descbench.Detector):
    """One frozen random pattern of regions."""

    name = "random"
    points: int = descbench.param(64, "Regions a crop.", ge=1, le=100_000)
    size: int = descbench.param(16, "Side of a region in pixels.", ge=1, le=4096)
    pattern: int = descbench.param(0, "Which pattern: the seed of its draw.", ge=0)

    def detect(self, batch: descbench.Batch) -> descbench.Regions:
        height, width = batch.images.shape[1:3]
        centres = descbench.keyed_rng(self.pattern, "random pattern").random((self.points, 2)) * (width, height)
        descbench.count(0)
        return descbench.Regions.repeated(squares(centres[np.argsort(centres[:, 1])], self.size), len(batch))
