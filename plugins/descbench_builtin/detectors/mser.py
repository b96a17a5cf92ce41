"""Keypoints on stroke components: maximally stable extremal regions (Matas et al., BMVC 2002) of both polarities.

Each region gives a box at its centroid, scored 1 / (1 + variation). See `numerics.extremal_regions` for the definition.
"""

import numpy as np

import descbench
from descbench import Floats, Pixels
from descbench_builtin.numerics.extremal_regions import stable_regions
from descbench_builtin.numerics.gradients import grey
from descbench_builtin.numerics.keypoints import squares, strongest


class Mser(descbench.Detector):
    """Maximally stable extremal regions, dark and light."""

    name = "mser"
    size: int = descbench.param(16, "Side of a region in pixels; 0 keeps the width and height found.", ge=0, le=4096)
    delta: int = descbench.param(5, "Grey levels, of 255, over which a region must be stable.", ge=1, le=254)
    min_area: int = descbench.param(30, "Smallest region in pixels.", ge=1)
    max_share: float = descbench.param(0.5, "Largest region as a share of the crop.", gt=0, le=1)
    max_variation: float = descbench.param(0.25, "Largest relative growth over `delta` levels.", ge=0)
    min_diversity: float = descbench.param(0.2, "Least relative difference in area between nested regions.", ge=0)
    stride: int = descbench.param(1, "Look at every so many pixels, which suits enlarged crops.", ge=1, le=16)
    keep: int = descbench.param(64, "Most regions a crop; the stablest are kept.", ge=1, le=100_000)
    spacing: float = descbench.param(1.0, "Least distance between centres in pixels.", ge=0)

    def detect(self, batch: descbench.Batch) -> descbench.Regions:
        levels = (grey(batch.images[:, :: self.stride, :: self.stride]) * 255 + 0.5).astype(np.uint8)
        return strongest([self._candidates(image) for image in levels], self.keep, self.spacing)

    def _candidates(self, image: Pixels) -> Floats:
        min_area = -(-self.min_area // self.stride**2)
        found = stable_regions(image, self.delta, min_area, self.max_share, self.max_variation, self.min_diversity)
        boxes = squares((found.centroids - 0.5) * self.stride + 0.5, self.size, 1 / (1 + found.variations))
        if not self.size:
            boxes[:, 2:4] = found.boxes[:, 2:] * self.stride
        return boxes
