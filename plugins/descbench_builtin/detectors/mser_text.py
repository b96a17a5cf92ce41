"""The baseline for `layout`: maximally stable extremal regions as characters, with the same grouping and scoring."""

from __future__ import annotations

import numpy as np

import descbench
from descbench_builtin.detectors.scene_words import Scale, WordDetector, near
from descbench_builtin.numerics.characters import MIN_INK, Characters, could_be_characters, measure
from descbench_builtin.numerics.extremal_regions import stable_regions

# Grey, red against green, and yellow against blue; the last column is an offset.
_CHANNELS = np.array([[0.299, 0.587, 0.114, 0], [0.5, -0.5, 0, 128], [0.25, 0.25, -0.5, 128]])


class MserText(WordDetector):
    """Words in a scene, from maximally stable extremal regions and the grouping of adjacent characters."""

    name = "mser-text"
    delta: int = descbench.param(4, "Grey levels over which a region's growth is measured.", ge=1, le=64)
    max_variation: float = descbench.param(0.5, "Largest relative growth of a stable region.", gt=0, le=10)
    colour: bool = descbench.param(True, "Search two opponent colour channels as well as the grey one.")

    def characters(self, scale: Scale) -> Characters:
        import cv2

        edges, parts = near(scale.edges > 0), []
        for weights in _CHANNELS if self.colour else _CHANNELS[:1]:
            descbench.count(scale.picture.size)
            plane = np.asarray(cv2.transform(scale.picture, weights[None]), np.uint8)
            regions = stable_regions(plane, self.delta, MIN_INK, max_variation=self.max_variation)
            sized = could_be_characters(regions.boxes, regions.areas, plane.shape)
            for dark, side, levels in ((True, plane, regions.levels), (False, ~plane, 255 - regions.levels)):
                chosen = sized & (regions.dark == dark)
                parts.append(measure(scale.picture, side, edges, regions.boxes[chosen], levels[chosen]).sharpest())
        return Characters.join(parts)
