"""Kernel ridge regression onto one indicator for each class, with an unpenalised bias.

The solution is sought among at most `centres` training vectors, so prediction does not grow with the data, and the
normal equations are summed block by block, so memory does not either. With no more vectors than that it is exact.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Training
from descbench_builtin.classifiers.machine import Folds, KernelMachine, blocks
from descbench_builtin.numerics import similarity
from descbench_builtin.numerics.calibration import fit_sharpness

_CALIBRATION_SHARE = 0.15
_RELATIVE_PENALTIES = (2.0, 0.5, 0.125, 0.03, 0.008)
"""Over the kernel's variance: the same few values then suit any kernel and scale."""


class Ridge(KernelMachine):
    """Kernel ridge on a bounded number of centres; validation chooses the penalty and gamma unless they are given."""

    name = "ridge"
    penalty: float | None = descbench.param(
        None, "The weight of the squared norm against the summed squared errors; none lets validation choose.", gt=0
    )
    centres: int = descbench.param(2000, "Most training vectors that prediction compares with.", ge=2, le=16000)

    def facts(self) -> dict[str, Any]:
        return {"penalty": self.penalty_ * self.kernel_unit} | super().facts()

    def default_penalty(self, gram: Floats) -> float:
        return self.penalty / self.kernel_unit if self.penalty else 0.125 * similarity.variance(gram)

    def held_out_decisions(self, gram: Floats, training: Training, folds: Folds) -> Iterator[tuple[float, Floats]]:
        relative = [penalty * similarity.variance(gram) for penalty in _RELATIVE_PENALTIES]
        # The last column, of ones, solves for the bias.
        targets = np.column_stack([_indicators(training), np.ones(len(gram), np.float32)])
        for penalty in [self.default_penalty(gram)] if self.penalty else relative:
            decisions = []
            for fit, held in folds:
                ridge = penalty / self.sample_weights(training.take(fit))
                duals = _solved(gram[fit].take(fit, axis=1), ridge, targets[fit])
                bias = duals[:, :-1].sum(axis=0) / duals[:, -1].sum()
                decisions.append(gram[held].take(fit, axis=1) @ (duals[:, :-1] - duals[:, -1:] * bias) + bias)
            yield penalty, np.concatenate(decisions)

    def solve(self, vectors: Floats, training: Training, penalty: float) -> None:
        centres, nystrom = self.spanning_centres(vectors, training, self.centres)
        roots = np.sqrt(self.sample_weights(training))[:, None]
        size = len(centres) + 1
        normal, moments = np.zeros((size, size)), np.zeros((size, len(training.classes)))

        def features(rows: Ints) -> Floats:
            mapped = nystrom.features(self.gram(self.scaled(vectors[rows]), centres))
            return np.column_stack([mapped, np.ones(len(rows), np.float32)])

        def solution_after_adding(added: Ints) -> Floats:
            for rows in (added[block] for block in blocks(len(added))):
                weighted = features(rows) * roots[rows]
                normal[:] += weighted.T @ weighted
                moments[:] += weighted.T @ (_indicators(training.take(rows)) * roots[rows])
            return _solved(normal.copy(), np.append(np.full(size - 1, penalty), 0), moments).astype(np.float32)

        withheld = self.withheld_for_calibration(training, _CALIBRATION_SHARE)
        solution = solution_after_adding(np.flatnonzero(~withheld))
        if len(held := np.flatnonzero(withheld & training.original)):
            self.sharpness_ = fit_sharpness(features(held) @ solution, training.labels[held])[0]
            solution = solution_after_adding(np.flatnonzero(withheld))
        self.path_, self.centres_ = "exact" if len(vectors) <= self.centres else "nystrom", centres
        self.weights_, self.bias_ = nystrom.on_kernel(solution[:-1], solution[-1])


def _indicators(training: Training) -> Floats:
    return np.asarray(training.labels[:, None] == np.arange(len(training.classes)), np.float32)


def _solved(matrix: Array, ridge: Array, right: Array) -> Array:
    """(matrix + diag(ridge)) \\ right, overwriting the matrix. The ridge is kept above the rounding of float32."""
    from scipy.linalg import cho_factor, cho_solve

    diagonal = np.diag_indices(len(matrix))
    matrix[diagonal] += np.maximum(ridge, 2e-7 * len(matrix) * np.median(matrix[diagonal]))
    return np.asarray(cho_solve(cho_factor(matrix.T, overwrite_a=True, check_finite=False), right, check_finite=False))
