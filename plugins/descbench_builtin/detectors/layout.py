"""Layout-based text detection (Yi and Tian, as retold in section III of Reddy and Giri Prasad).

Boundaries are clustered into colour layers, each closed boundary of a layer gets a box, adjacent boxes are grouped into
lines, and the lines are split into words. `numerics.colour_layers` and `numerics.grouping` name their departures.
"""

from __future__ import annotations

import math

import numpy as np

import descbench
from descbench import Pixels
from descbench_builtin.detectors.scene_words import Scale, WordDetector, near
from descbench_builtin.numerics.characters import ON_OWN_EDGES, Characters, could_be_characters, measure
from descbench_builtin.numerics.colour_layers import HALFWAY, cluster_boundaries


class Layout(WordDetector):
    """Words in a scene, from layers of boundaries with the same two colours and the grouping of adjacent characters."""

    name = "layout"
    layers: int = descbench.param(10, "Colour layers at each scale.", ge=1, le=64)
    purity: float = descbench.param(
        0.0, "Least share of a character's outline whose edge pixels were clustered into its layer.", ge=0, le=1
    )

    def characters(self, scale: Scale) -> Characters:
        layers, any_edge = cluster_boundaries(scale.picture, scale.edges, self.layers), near(scale.edges > 0)
        parts = []
        for number, plane in enumerate(layers.planes(scale.picture), 1):
            edges = any_edge + near(layers.labels == number)
            # The text is either the dark colour of the pair or the bright one.
            parts += [_enclosed(scale.picture, side, edges) for side in (plane, ~plane)]
        found = Characters.join(parts)
        return found.take(found.traits[:, ON_OWN_EDGES] >= self.purity)

    def draw(self, scale: Scale) -> dict[str, Pixels]:
        """Also a sheet of the layers: each one's boundaries in its bright colour, on its dark one."""
        import cv2

        layers = cluster_boundaries(scale.picture, scale.edges, self.layers)
        columns = math.ceil(math.sqrt(self.layers))
        height, width = np.maximum(np.array(scale.edges.shape) // 2, 1)
        sheet = np.full((math.ceil(self.layers / columns), height + 4, columns, width + 4, 3), 255, np.uint8)
        for index, pair in enumerate(layers.pairs):
            tile = pair.reshape(2, 3).round().astype(np.uint8)[near(layers.labels == index + 1)]
            small = cv2.resize(tile, (width, height), interpolation=cv2.INTER_AREA)
            sheet[index // columns, 2:-2, index % columns, 2:-2] = small
        return {"layers": sheet.reshape(-1, columns * (width + 4), 3)} | super().draw(scale)


def _enclosed(picture: Pixels, plane: Pixels, edges: Pixels) -> Characters:
    """The connected regions on the low side of the plane's halfway line."""
    import cv2

    descbench.count(4 * plane.size)
    regions = cv2.connectedComponentsWithStats((plane <= HALFWAY).view(np.uint8), connectivity=4)[2][1:]
    boxes = regions[could_be_characters(regions[:, :4], regions[:, 4], plane.shape), :4]
    return measure(picture, plane, edges, boxes, np.full(len(boxes), HALFWAY))
