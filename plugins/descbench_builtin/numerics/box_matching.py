"""How well upright boxes agree. Boxes are (n, 4): x, y, width and height; a comparison of two sets is (n, m)."""

from __future__ import annotations

import numpy as np

import descbench
from descbench import Array, Ints


def as_boxes(boxes: object) -> Array:
    """An (n, 4) array from any nested sequence, an empty one included."""
    return np.asarray(boxes, np.float64).reshape(-1, 4)


def areas(boxes: Array) -> Array:
    return np.asarray(boxes[:, 2] * boxes[:, 3])


def intersections(first: Array, second: Array) -> Array:
    width, height = (np.maximum(_span(first, second, axis, common=True), 0) for axis in (0, 1))
    return np.asarray(width * height)


def area_match(first: Array, second: Array) -> Array:
    """The match of ICDAR 2003: the intersection over the smallest box that holds both."""
    hull = _span(first, second, 0, common=False) * _span(first, second, 1, common=False)
    return np.asarray(intersections(first, second) / np.maximum(hull, 1e-12))


def intersection_over_union(first: Array, second: Array) -> Array:
    common = intersections(first, second)
    return np.asarray(common / np.maximum(areas(first)[:, None] + areas(second) - common, 1e-12))


def best_apart(boxes: Array, scores: Array, overlap: float, alike: bool = False) -> Ints:
    """Indices, best first, without any box that shares more than `overlap` with a better one that is kept.

    The share is of the smaller box's area. With `alike` it is of the lesser width times the greater height, so that a
    frame does not displace the characters inside it.
    """
    order = np.argsort(-scores, kind="stable")
    ranked, dropped = np.ascontiguousarray(boxes[order], np.float64), np.zeros(len(boxes), bool)
    _suppress(ranked, float(overlap), alike, dropped)
    return order[~dropped]


@descbench.kernel
def _suppress(boxes: Array, overlap: float, alike: bool, dropped: Array) -> None:
    for one in range(len(boxes)):
        if dropped[one]:
            continue
        x, y, width, height = boxes[one, 0], boxes[one, 1], boxes[one, 2], boxes[one, 3]
        for other in range(one + 1, len(boxes)):
            across = min(x + width, boxes[other, 0] + boxes[other, 2]) - max(x, boxes[other, 0])
            down = min(y + height, boxes[other, 1] + boxes[other, 3]) - max(y, boxes[other, 1])
            smaller = min(width * height, boxes[other, 2] * boxes[other, 3])
            whole = min(width, boxes[other, 2]) * max(height, boxes[other, 3]) if alike else smaller
            dropped[other] |= max(across, 0.0) * max(down, 0.0) > overlap * whole


def _span(first: Array, second: Array, axis: int, common: bool) -> Array:
    """Along one axis, the length that each pair has in common, or the length that it covers."""
    start, end = (np.maximum, np.minimum) if common else (np.minimum, np.maximum)
    ends = end.outer(first[:, axis] + first[:, axis + 2], second[:, axis] + second[:, axis + 2])
    return np.asarray(ends - start.outer(first[:, axis], second[:, axis]))
