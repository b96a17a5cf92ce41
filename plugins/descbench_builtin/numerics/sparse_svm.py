"""One-against-all linear SVMs with the L2 (squared hinge) loss, for sparse vectors such as histograms of few rows.

Dual coordinate descent (Hsieh et al., "A dual coordinate descent method for large-scale linear SVM", 2008). All classes
take their step on a vector together, so the inner loops run along the classes. The bias is the weight of a constant
feature, as in LIBLINEAR.
"""

from __future__ import annotations

import numpy as np

import descbench
from descbench import Array, Floats, Ints

_MOST_EPOCHS = 200


class OneAgainstAll:
    """Minimises w.w / 2 + C sum(max(0, 1 - y w.x)^2) for each class. Each `solve` starts from the one before."""

    def __init__(self, vectors: Floats, labels: Ints, n_classes: int, rng: np.random.Generator) -> None:
        padded = _with_constant(vectors)
        owners, columns = np.nonzero(padded)
        self._values, self._columns = padded[owners, columns], np.ascontiguousarray(columns)
        self._offsets = descbench.offsets_of(np.bincount(owners, minlength=len(vectors)))
        self._signs = np.where(labels[:, None] == np.arange(n_classes), np.float32(1), np.float32(-1))
        self._duals = np.zeros_like(self._signs)
        self._weights = np.zeros((padded.shape[1], n_classes), np.float32)
        self._rng = rng

    @property
    def weights(self) -> Floats:
        """(features, classes), without the bias."""
        return self._weights[:-1]

    def solve(self, cost: float, tolerance: float = 0.05) -> None:
        """Stop after an epoch in which no dual's projected gradient is above `tolerance`."""
        problem = self._values, self._columns, self._offsets, self._signs, np.float32(0.5 / cost)
        for _ in range(_MOST_EPOCHS):
            if not _epoch(*problem, self._rng.permutation(len(self._signs)), self._duals, self._weights, tolerance):
                break

    def decisions(self, vectors: Floats) -> Floats:
        return _with_constant(vectors) @ self._weights


def _with_constant(vectors: Floats) -> Floats:
    return np.column_stack([vectors, np.ones(len(vectors), np.float32)])


@descbench.kernel
def _epoch(
    values: Array,
    columns: Array,
    offsets: Array,
    signs: Array,
    ridge: np.float32,
    order: Array,
    duals: Array,
    weights: Array,
    tolerance: float,
) -> int:
    """One step on every dual; returns how many were further than `tolerance` from their optimum."""
    classes, unsettled = weights.shape[1], 0
    steps, zero, one = np.empty(classes, np.float32), np.float32(0), np.float32(1)
    for sample in order:
        curvature = ridge
        for label in range(classes):
            steps[label] = 0
        for at in range(offsets[sample], offsets[sample + 1]):
            value, column = values[at], np.uint64(columns[at])
            curvature += value * value
            for label in range(classes):
                steps[label] += value * weights[column, label]
        limit = np.float32(tolerance) / curvature
        for label in range(classes):
            sign, dual = signs[sample, label], duals[sample, label]
            step = max((one - sign * steps[label] - ridge * dual) / curvature, zero - dual)
            unsettled += abs(step) > limit
            duals[sample, label], steps[label] = dual + step, step * sign
        for at in range(offsets[sample], offsets[sample + 1]):
            value, column = values[at], np.uint64(columns[at])
            for label in range(classes):
                weights[column, label] += value * steps[label]
    return unsettled
