"""The weights of one-against-all linear SVMs with the L2 (squared hinge) loss, with a grid search on C.

The problem is solved in the dual, on the (n, n) products of the vectors, which all folds and all values of C share.
Vectors are centred, so that the bias, the weight of a constant feature as in LIBLINEAR, hardly feels the penalty.
"""

from __future__ import annotations

import numpy as np

from descbench import Floats, Training
from descbench_builtin.numerics.margins import solve_on_kernel

_COSTS = (0.0625, 0.25, 1.0, 4.0, 16.0)
_FOLDS = 3
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 0.05, 0.01


def linear_weights(vectors: Floats, training: Training, cost: float | None = None) -> tuple[Floats, float]:
    """(classes, d) weights and the C used. Both are for the vectors scaled to a total variance of 1."""
    centred = vectors - vectors.mean(axis=0)
    centred /= np.float32(np.linalg.norm(centred) / np.sqrt(len(centred)) or 1)
    gram = centred @ centred.T
    gram += 1
    cost = cost or _best_cost(gram, training)
    duals, decisions = np.zeros((2, len(training.classes), len(gram)), np.float32)
    solve_on_kernel(gram, training.labels, np.full(len(gram), cost, np.float32), duals, decisions, _FINAL_TOLERANCE)
    return duals @ centred, cost


def _best_cost(gram: Floats, training: Training) -> float:
    """Up the grid, each solution starting from the one before, for as long as validation gets no worse."""
    folds = training.folds(_FOLDS)
    if not folds:
        return 1.0
    duals, decisions = np.zeros((2, len(folds), len(training.classes), len(gram)), np.float32)
    scores: list[float] = []
    for cost in _COSTS:
        predicted = []
        for (fit, held), dual, decision in zip(folds, duals, decisions, strict=True):
            costs = np.zeros(len(gram), np.float32)
            costs[fit] = cost
            solve_on_kernel(gram, training.labels, costs, dual, decision, _SEARCH_TOLERANCE)
            predicted.append(decision[:, held].argmax(axis=0))
        scores.append(training.score(np.concatenate([held for _, held in folds]), np.concatenate(predicted)))
        if scores[-1] < max(scores):
            break
    return _COSTS[int(np.argmax(scores))]
