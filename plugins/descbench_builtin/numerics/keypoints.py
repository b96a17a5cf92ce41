"""What keypoint detectors share: thinning candidates to the strongest, and square regions around points."""

import numpy as np

import descbench
from descbench import Array, Floats, Ints


def squares(points: Array, size: float, scores: Array | float = 1.0) -> Floats:
    """Upright boxes, in the form of `Regions.boxes`, around (m, 2) centres."""
    boxes = np.zeros((len(points), 6), np.float32)
    boxes[:, :2], boxes[:, 2:4], boxes[:, 5] = points, size, scores
    return boxes


def strongest(candidates: list[Floats], keep: int, spacing: float) -> descbench.Regions:
    """Of each crop's boxes, up to `keep`, best score first; none has its centre within `spacing` of a better one's."""
    boxes, offsets = np.concatenate(candidates), descbench.offsets_of([len(each) for each in candidates])
    owners = np.repeat(np.arange(len(candidates)), np.diff(offsets))
    boxes = boxes[np.lexsort((-boxes[:, 5], owners))]
    kept = np.zeros(len(boxes), bool)
    descbench.count(2 * _mark_spaced(boxes, offsets, keep, float(spacing), kept))
    return descbench.Regions(boxes[kept], descbench.offsets_of(np.bincount(owners[kept], minlength=len(candidates))))


@descbench.kernel
def _mark_spaced(boxes: Floats, offsets: Ints, keep: int, spacing: float, kept: Array) -> int:
    chosen, comparisons = np.empty(keep, np.int64), 0
    for index in range(len(offsets) - 1):
        count = 0
        for box in range(offsets[index], offsets[index + 1]):
            free = count < keep
            for other in chosen[: count if free else 0]:
                free &= (boxes[box, 0] - boxes[other, 0]) ** 2 + (boxes[box, 1] - boxes[other, 1]) ** 2 >= spacing**2
                comparisons += 1
            if free:
                kept[box], chosen[count] = True, box
                count += 1
    return comparisons
