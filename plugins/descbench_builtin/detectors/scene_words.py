"""What the detectors of words in whole scenes share: scales, grouping and the choice among overlapping words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

import descbench
from descbench import Array, Ints, Pixels
from descbench_builtin.numerics.box_matching import best_apart
from descbench_builtin.numerics.characters import MIN_HEIGHT, Characters
from descbench_builtin.numerics.grouping import SiblingLimits, group_lines, split_words
from descbench_builtin.numerics.word_evidence import Proposals, pooled, weigh_words

_COARSEST_SIDE = 300
_MOST_OVERLAP = 0.4


@dataclass(frozen=True, eq=False)
class Scale:
    """A scene at one size, in RGB, with its edge pixels at 255. `factors` is its (x, y) size over the scene's."""

    picture: Pixels
    edges: Pixels
    factors: Array


class WordDetector(descbench.Detector):
    """Groups a subclass's candidate characters into lines, and splits the lines into words."""

    longest_side: int = descbench.param(1600, "A larger scene is reduced to this side first.", ge=64, le=8192)
    edge_threshold: float = descbench.param(20.0, "Canny's lower threshold; the upper is 2.5 times it.", gt=0, le=500)
    height_ratio: float = descbench.param(2.2, "Largest ratio of two siblings' heights.", ge=1, le=10)
    area_ratio: float = descbench.param(8.0, "Largest ratio of two siblings' ink.", ge=1, le=100)
    distance: float = descbench.param(1.5, "Widest gap between siblings, in heights of the taller.", gt=0, le=10)
    rise: float = descbench.param(0.5, "Largest vertical offset of siblings, in heights of the taller.", gt=0, le=2)
    colour_difference: float = descbench.param(100.0, "Largest RGB distance between siblings, of 255 a side.", gt=0)
    min_characters: int = descbench.param(1, "Fewest characters in a line. Yi and Tian ask for 3.", ge=1, le=20)
    threshold: float = descbench.param(0.45, "Lowest score of a word that is kept.", ge=0, le=1)

    def characters(self, scale: Scale) -> Characters:
        raise NotImplementedError

    def detect(self, batch: descbench.Batch) -> descbench.Regions:
        found = []
        for image in batch.images:
            proposals = self.propose(np.rint(image * 255).astype(np.uint8))
            kept = self.choose(proposals.boxes, proposals.score)
            corners, sizes = np.hsplit(proposals.boxes[kept], 2)
            found.append(np.column_stack([corners + sizes / 2, sizes, np.zeros(len(kept)), proposals.score[kept]]))
        boxes = np.concatenate(found).astype(np.float32)
        return descbench.Regions(boxes, descbench.offsets_of([len(each) for each in found]))

    def propose(self, scene: Pixels) -> Proposals:
        """Every possible word of a grey or RGB scene, in the scene's own pixels."""
        parts = []
        for scale in self.scales(scene):
            characters, offsets = self.lines(scale)
            spans = split_words(characters.boxes, offsets)
            spans = spans[spans[:, 3] - spans[:, 2] >= self.min_characters]
            if len(spans):
                parts.append(weigh_words(characters, spans, scale.edges, scale.factors))
        return pooled(parts)

    def choose(self, boxes: Array, scores: Array) -> Ints:
        """The indices of the words, best first."""
        passed = np.flatnonzero(scores >= self.threshold)
        return passed[best_apart(boxes[passed], scores[passed], _MOST_OVERLAP)]

    def lines(self, scale: Scale) -> tuple[Characters, Ints]:
        limits = self.height_ratio, self.area_ratio, self.distance, self.rise, self.colour_difference
        return group_lines(self.characters(scale), SiblingLimits(*map(float, limits)))

    def scales(self, scene: Pixels) -> Iterator[Scale]:
        """The scene, then at half the size and so on: large text is often too blurred or textured at full size."""
        import cv2

        picture, full = scene, np.array(scene.shape[1::-1])
        size = np.rint(full * min(1, self.longest_side / full.max())).astype(int)
        while size.min() > MIN_HEIGHT:
            descbench.count(picture.size + 3 * (6 + 12) * size.prod())
            picture = np.asarray(cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA))
            picture = picture if picture.ndim == 3 else np.dstack([picture] * 3)
            smooth = cv2.GaussianBlur(picture, (3, 3), 0.7)
            edges = cv2.Canny(smooth, self.edge_threshold, 2.5 * self.edge_threshold, L2gradient=True)
            yield Scale(picture, np.asarray(edges), size / full)
            size = size // 2
            if size.max() < _COARSEST_SIDE:
                break

    def pictures(self, scene: Pixels) -> dict[str, Pixels]:
        """RGB pictures of the steps at the finest scale, by name."""
        return {name: drawn for scale in islice(self.scales(scene), 1) for name, drawn in self.draw(scale).items()}

    def draw(self, scale: Scale) -> dict[str, Pixels]:
        """The characters of each group of three or more in green, and the groups in red."""
        import cv2

        canvas, (characters, offsets) = scale.picture // 2 + 64, self.lines(scale)
        for line in np.split(characters.boxes.astype(int), offsets[1:-1]):
            if len(line) >= 3:
                for box in line:
                    cv2.rectangle(canvas, box.tolist(), (0, 220, 0))
                corner, far = line[:, :2].min(axis=0), (line[:, :2] + line[:, 2:]).max(axis=0)
                cv2.rectangle(canvas, (corner - 2).tolist(), (far + 1).tolist(), (255, 0, 0))
        return {"groups": canvas}


def near(marked: Array) -> Pixels:
    """1 on and beside the marked pixels."""
    import cv2

    return np.asarray(cv2.dilate(marked.view(np.uint8), np.ones((3, 3), np.uint8)))
