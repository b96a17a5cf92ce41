"""What speaks for and against a run of grouped characters being a word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels
from descbench_builtin.numerics import characters as trait
from descbench_builtin.numerics.characters import Characters

_MOST_PROPOSALS = 30_000
"""Bounds the time that a scene of noise or foliage spends in comparing them."""
_FAR = 2.0
"""The gap, in character heights, beyond either end of a line."""
_MARGIN = 0.035
"""Added to each side of the ink's box, in heights."""


@dataclass(frozen=True, eq=False)
class Proposals:
    """Possible words, which overlap: (n, 4) `boxes`, a `score` by fixed rules from 0 to 1, and (n, d) `features`."""

    boxes: Floats
    score: Floats
    features: Floats


@dataclass(frozen=True, eq=False)
class _Runs:
    """Reductions over rows start:end of an array, for many runs at once."""

    start: Ints
    end: Ints

    def reduce(self, how: np.ufunc, values: Array) -> Array:
        padded = np.concatenate([values, values[:1]])
        return np.asarray(how.reduceat(padded, np.column_stack([self.start, self.end]).ravel())[::2])

    def mean(self, values: Array) -> Array:
        return np.asarray((self.reduce(np.add, values).T / (self.end - self.start)).T)

    def deviation(self, values: Array) -> Array:
        return np.asarray(np.sqrt(np.maximum(self.mean(values**2) - self.mean(values) ** 2, 0)))

    def between(self, how: np.ufunc, values: Array) -> Array:
        """As `reduce`, for values of each row and the one before it; 0 for a run of one."""
        second = np.minimum(self.start + 1, self.end - 1)
        return np.where(second > self.start, _Runs(second, self.end).reduce(how, values), 0)


def weigh_words(characters: Characters, spans: Ints, edges: Pixels, scale: Array) -> Proposals:
    """The `spans` of `split_words` as proposals. Boxes are divided by `scale`, the picture's (x, y) reduction."""
    words, lines = _Runs(spans[:, 0], spans[:, 1]), _Runs(spans[:, 2], spans[:, 3])
    boxes, traits = characters.boxes.astype(float), characters.traits.astype(float)
    corner, far = words.reduce(np.minimum, boxes[:, :2]), words.reduce(np.maximum, boxes[:, :2] + boxes[:, 2:])
    found = _layout(boxes, words, lines, far - corner) | _likeness(boxes, traits, words)
    shape, line_shape = words.mean(traits[:, : trait.RED]), lines.mean(traits[:, : trait.RED])
    cells = words.mean(traits[:, trait.CELLS :])
    features = np.column_stack([*found.values(), shape, line_shape, cells, *_surroundings(corner, far, edges)])
    descbench.count(3 * trait.N_TRAITS * int(np.sum(words.end - words.start)))
    margins = (far - corner)[:, 1:] * _MARGIN
    corner, far = np.maximum(corner - margins, 0), np.minimum(far + margins, edges.shape[::-1])
    scaled = np.hstack([corner / scale, (far - corner) / scale])
    return Proposals(*(part.astype(np.float32) for part in (scaled, _by_rules(found, shape), features)))


def pooled(parts: Sequence[Proposals]) -> Proposals:
    """The proposals of all scales, each with features of the others that overlap it."""
    if not parts:
        return Proposals(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros((0, 0), np.float32))
    fields = zip(*((part.boxes, part.score, part.features) for part in parts), strict=True)
    boxes, score, features = (np.concatenate(field) for field in fields)
    best = np.argsort(-score, kind="stable")[:_MOST_PROPOSALS]
    order = best[np.argsort(boxes[best, 1], kind="stable")]
    boxes, score, features = boxes[order], score[order], features[order]
    rivals = np.zeros((len(order), 5), np.float32)
    descbench.count(4 * _compare(boxes, score, rivals))
    return Proposals(boxes, score, np.column_stack([features, score, rivals]))


def _layout(boxes: Array, words: _Runs, lines: _Runs, size: Array) -> dict[str, Array]:
    """Sizes, gaps and alignment, in units of the mean character height."""
    (x, y, width, height), count = boxes.T, words.end - words.start
    unit, pairs = words.mean(height), np.maximum(count - 1, 1)
    gaps = x - np.roll(x + width, 1)
    steps = np.minimum(abs(y - np.roll(y, 1)), abs(y + height - np.roll(y + height, 1)))
    before = np.where(words.start > lines.start, gaps[words.start] / unit, _FAR)
    after = np.where(words.end < lines.end, gaps[words.end % len(gaps)] / unit, _FAR)
    widest, usual = words.between(np.maximum, gaps) / unit, words.between(np.add, gaps) / pairs / unit
    return {
        "count": count,
        "line count": lines.end - lines.start,
        "height": unit,
        "aspect": size[:, 0] / size[:, 1],
        "tallness": size[:, 1] / unit,
        "width": words.mean(width) / unit,
        "widest character": words.reduce(np.maximum, width) / unit,
        "misalignment": words.between(np.add, steps) / pairs / unit,
        "worst misalignment": words.between(np.maximum, steps) / unit,
        "usual gap": usual,
        "widest gap": widest,
        "odd gap": widest - usual,
        "near space": np.minimum(before, after),
        "far space": np.maximum(before, after),
        "clearance": np.minimum(before, after) - widest,
    }


def _likeness(boxes: Array, traits: Array, words: _Runs) -> dict[str, Array]:
    """The characters of a word share height, stroke width and colour, but unlike bricks or windows not their shape."""
    strokes = traits[:, trait.STROKE] * boxes[:, 3]
    colours = np.linalg.norm(words.deviation(traits[:, trait.RED : trait.CELLS]), axis=1)
    return {
        "height spread": words.deviation(boxes[:, 3]) / words.mean(boxes[:, 3]),
        "stroke spread": words.deviation(strokes) / words.mean(strokes),
        "colour spread": colours / words.mean(traits[:, trait.CONTRAST]),
        "variety": words.deviation(traits[:, trait.CELLS :]).mean(axis=1),
        "weakest outline": words.reduce(np.minimum, traits[:, trait.ON_EDGES]),
        "most runs": words.reduce(np.maximum, traits[:, trait.ROW_RUNS]),
    }


def _surroundings(corner: Array, far: Array, edges: Pixels) -> list[Array]:
    """Edge density in each box and, relative to that, in strips around it: a word's fragment has the rest beside it."""
    import cv2

    sums, height = cv2.integral(edges & 1), (far - corner)[:, 1]
    descbench.count(edges.size)

    def density(left: Array, top: Array, right: Array, bottom: Array) -> Array:
        x0, x1 = (np.clip(x, 0, edges.shape[1]).astype(int) for x in (left, right))
        y0, y1 = (np.clip(y, 0, edges.shape[0]).astype(int) for y in (top, bottom))
        area = np.maximum((x1 - x0) * (y1 - y0), 1)
        return np.asarray((sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]) / area)

    (left, top), (right, bottom) = corner.T, far.T
    inside = density(left, top, right, bottom) + 1e-3
    found = [inside * height]
    for reach in (1 + height / 4, 1 + height):
        beside = density(left - 1 - reach, top, left - 1, bottom), density(right + 1, top, right + 1 + reach, bottom)
        over = density(left, top - 1 - reach, right, top - 1), density(left, bottom + 1, right, bottom + 1 + reach)
        found += [pick(*pair) / inside for pair in (beside, over) for pick in (np.minimum, np.maximum)]
    return found


def _by_rules(found: dict[str, Array], shape: Array) -> Array:
    """A product of soft tests, each rising from 0 at its first bound to 1 at its second."""
    tests = [
        (shape[:, trait.ON_EDGES], 0.6, 1.0),
        (found["count"] + found["line count"] / 4, 0.0, 5.0),
        (found["aspect"], 0.0, 2.0),
        (found["height"], 2.0, 12.0),
        (shape[:, trait.ROW_RUNS], 0.9, 1.3),
        (shape[:, trait.GROUND_SPREAD], 0.8, 0.3),
        (found["misalignment"], 0.25, 0.03),
        (found["stroke spread"], 0.7, 0.15),
        (found["odd gap"], 0.5, 0.12),
        (found["usual gap"], 0.9, 0.25),
        (found["clearance"], -0.1, 0.2),
        (found["variety"], 0.02, 0.11),
    ]
    passed = np.prod([np.clip((x - zero) / (one - zero), 0.02, 1) for x, zero, one in tests], axis=0)
    # The power puts the product on the scale of the learned filter, so that one threshold suits both.
    return np.asarray(passed**1.5)


@descbench.kernel
def _compare(boxes: Array, score: Array, rivals: Array) -> int:
    """For boxes in order of their tops: the number and the summed score of those much like each; the best score of one
    much like it, of one around it, and of one inside it. Returns the number of pairs looked at."""
    pairs = 0
    for one in range(len(boxes)):
        right, bottom = boxes[one, 0] + boxes[one, 2], boxes[one, 1] + boxes[one, 3]
        for other in range(one + 1, len(boxes)):
            if boxes[other, 1] >= bottom:
                break
            pairs += 1
            width = min(right, boxes[other, 0] + boxes[other, 2]) - max(boxes[one, 0], boxes[other, 0])
            if width <= 0:
                continue
            common = width * min(bottom - boxes[other, 1], boxes[other, 3])
            for this, that in ((one, other), (other, one)):
                covered = common > 0.8 * boxes[this, 2] * boxes[this, 3]
                covers = common > 0.8 * boxes[that, 2] * boxes[that, 3]
                if covered and covers:
                    rivals[this, 0] += 1
                    rivals[this, 1] += score[that]
                if covered or covers:
                    column = 2 if covered and covers else 3 if covered else 4
                    rivals[this, column] = max(rivals[this, column], score[that])
    return pairs
