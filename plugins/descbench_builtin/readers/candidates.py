"""Boxes that may hold one character of a level word: MSERs, and windows between the valleys of its ink.

No descriptor is consulted, so every method is given the same boxes.
"""

from __future__ import annotations

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels
from descbench_builtin.numerics.extremal_regions import stable_regions
from descbench_builtin.readers.background import grey
from descbench_builtin.readers.training_words import ink_of

LEVEL_HEIGHT = 48
_USUAL_ASPECT, _LONGEST_ASPECT = 7, 60
_MSER_SHARE = 0.4
_SAME = 0.78
"""Boxes that overlap more than this are one candidate."""


def levelled(pixels: Pixels) -> Pixels:
    import cv2

    width = int(np.clip(round(LEVEL_HEIGHT * pixels.shape[1] / len(pixels)), 4, _LONGEST_ASPECT * LEVEL_HEIGHT))
    method = cv2.INTER_AREA if len(pixels) > LEVEL_HEIGHT else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, LEVEL_HEIGHT), interpolation=method), np.uint8)


def propose(word: Pixels, count: int) -> Ints:
    """Up to `count` rows of x, y, width and height in a levelled word, and more if it is unusually long."""
    plain = np.ascontiguousarray(grey(word))
    count = round(count * max(1, plain.shape[1] / (_USUAL_ASPECT * LEVEL_HEIGHT)))
    regions = _regions(plain)
    regions = regions[survivors(overlaps(regions) > _SAME)][: round(_MSER_SHARE * count)]
    boxes = np.concatenate([regions, _windows(ink_of(plain.astype(np.float32)), 3 * count)])
    descbench.count(12 * plain.size + 8 * len(boxes) ** 2)
    return boxes[survivors(overlaps(boxes) > _SAME)][:count]


def overlaps(boxes: Array, of_smaller: bool = False) -> Array:
    """Each pair's intersection over its union, or over the smaller box."""
    low, high, areas = boxes[:, :2], boxes[:, :2] + boxes[:, 2:], boxes[:, 2:].prod(axis=1)
    common = np.maximum(np.minimum(high, high[:, None]) - np.maximum(low, low[:, None]), 0).prod(axis=2)
    return np.asarray(common / (np.minimum(areas, areas[:, None]) if of_smaller else areas + areas[:, None] - common))


@descbench.kernel
def survivors(rivals: Array) -> Array:
    """Greedy suppression of boxes that are listed best first: which have no rival among those kept before them."""
    kept = np.ones(len(rivals), np.bool_)
    for box in range(len(rivals)):
        for earlier in range(box):
            if kept[earlier] and rivals[earlier, box]:
                kept[box] = False
    return kept


def ink_profile(ink: Floats) -> tuple[Array, int, int]:
    """How much ink each column has, from 0 to about 1, and the rows that the text spans."""
    import cv2

    strokes = np.abs(np.diff(ink, axis=1)).mean(axis=1)
    rows = np.flatnonzero(strokes >= strokes.min() + 0.25 * np.ptp(strokes))
    top, bottom = (int(rows[0]), int(rows[-1]) + 1) if np.ptp(rows) > len(ink) / 4 else (0, len(ink))
    band = ink[top:bottom]
    profile = cv2.GaussianBlur((band.mean(axis=0) + 0.5 * band.max(axis=0))[None], (0, 0), 0.03 * len(band))[0]
    low, high = np.quantile(profile, [0.03, 0.9])
    return (profile - low) / max(high - low, 1e-3), top, bottom


def _regions(plain: Pixels) -> Ints:
    """The stable regions of a letter's shape, stablest first, each with a pixel of margin."""
    found = stable_regions(plain, delta=max(2, int(plain.std() / 8)), min_area=20, max_variation=0.6)
    width, height = found.boxes[:, 2:].T
    shaped = (height > 0.28 * len(plain)) & (height < len(plain)) & (width < 1.5 * height) & (width > 0.08 * height)
    boxes = found.boxes[shaped][np.argsort(found.variations[shaped], kind="stable")]
    low, high = np.maximum(boxes[:, :2] - 1, 0), np.minimum(boxes[:, :2] + boxes[:, 2:] + 1, plain.shape[::-1])
    return np.hstack([low, high - low])


def _windows(ink: Floats, count: int) -> Ints:
    """From valley to valley, those with the deepest valleys at their ends and none inside first."""
    profile, top, bottom = ink_profile(ink)
    height, inner = bottom - top, profile[1:-1]
    cuts = np.flatnonzero(np.concatenate([[True], (inner <= profile[:-2]) & (inner < profile[2:]), [True]]))
    inked = np.flatnonzero(profile > 0.2)
    spans = []
    for first, start in enumerate(cuts.tolist()):
        for last in range(first + 1, min(first + 7, len(cuts))):
            within = inked[np.searchsorted(inked, start) : np.searchsorted(inked, cuts[last], "right")]
            if len(within) and within[-1] - within[0] < 1.6 * height:
                left, right = max(within[0] - 2, start), min(within[-1] + 2, cuts[last]) + 1
                spanned = np.maximum(0.4 - profile[cuts[first + 1 : last]], 0).sum()
                shape = abs(np.log((right - left) / (0.65 * height)))
                spans.append((profile[start] + profile[cuts[last]] + 1.5 * spanned + 0.5 * shape, left, right))
    boxes = [_around_ink(ink, left, right, top, bottom) for _, left, right in sorted(spans)[:count]]
    return np.array(boxes or [(0, 0, ink.shape[1], len(ink))], np.int64)


def _around_ink(ink: Floats, left: int, right: int, top: int, bottom: int) -> tuple[int, int, int, int]:
    """The window's rows are those of its own ink, near the band of the text."""
    reach = (bottom - top) // 4
    first = max(top - reach, 0)
    strength = ink[first : bottom + reach, left:right].max(axis=1)
    rows = first + np.flatnonzero(strength >= strength.max() - 0.55 * abs(strength.max()))
    if rows[-1] - rows[0] > (bottom - top) / 2:
        top, bottom = max(rows[0] - 1, 0), min(rows[-1] + 2, len(ink))
    return left, top, right - left, bottom - top
