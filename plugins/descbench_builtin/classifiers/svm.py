"""Support vector machines, one for each class against all others, with the squared hinge loss.

As in LIBLINEAR, the bias is the weight of a constant feature; here the kernel is centred first, so that it hardly feels
the penalty. Past `exact_limit` vectors the kernel is replaced by its Nystrom approximation.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

import descbench
from descbench import Floats, Ints, Training
from descbench_builtin.classifiers.machine import Folds, KernelMachine, blocks
from descbench_builtin.numerics import margins, similarity
from descbench_builtin.numerics.calibration import fit_sharpness

_RELATIVE_COSTS = (0.25, 1.0, 4.0, 16.0, 64.0)
"""C times the kernel's variance: the same few values then suit any kernel and scale."""
_BIAS_SHARE = 0.25
_REFERENCES = 64
_CALIBRATION_SHARE = 0.04
_NO_COST = 1e-20
_TUNING_TOLERANCE, _FINAL_TOLERANCE = 0.05, 0.01


class Svm(KernelMachine):
    """Support vector machine; validation chooses C and gamma unless they are given."""

    name = "svm"
    C: float | None = descbench.param(None, "The cost of a margin error; none lets validation choose.", gt=0, le=1e12)
    exact_limit: int = descbench.param(16000, "More vectors than this take the Nystrom path.", ge=2, le=50000)
    centres: int = descbench.param(2560, "Vectors that span the kernel on the Nystrom path.", ge=2, le=16000)

    def facts(self) -> dict[str, Any]:
        return {"C": self.penalty_ / self.kernel_unit} | super().facts()

    def default_penalty(self, gram: Floats) -> float:
        return self.C * self.kernel_unit if self.C else 4 / similarity.variance(gram)

    def held_out_decisions(self, gram: Floats, training: Training, folds: Folds) -> Iterator[tuple[float, Floats]]:
        costs = (
            [self.default_penalty(gram)] if self.C else [cost / similarity.variance(gram) for cost in _RELATIVE_COSTS]
        )
        _centre(gram, _references(training))
        weights = np.zeros((len(folds), len(gram)), np.float32)
        for row, (fit, _) in zip(weights, folds, strict=True):
            row[fit] = self.sample_weights(training.take(fit))
        duals, decisions = np.zeros((2, len(folds), len(training.classes), len(gram)), np.float32)
        for cost in costs:
            for k in range(len(folds)):
                fold_costs = weights[k] * np.float32(cost)
                margins.solve_on_kernel(gram, training.labels, fold_costs, duals[k], decisions[k], _TUNING_TOLERANCE)
            yield cost, np.concatenate([decisions[k].T[held] for k, (_, held) in enumerate(folds)])

    def solve(self, vectors: Floats, training: Training, penalty: float) -> None:
        costs = self.sample_weights(training) * np.float32(penalty)
        if len(vectors) <= self.exact_limit:
            self._solve_exactly(self.scaled(vectors), training, costs)
        else:
            self._solve_by_nystrom(vectors, training, costs)

    def _solve_exactly(self, scaled: Floats, training: Training, costs: Floats) -> None:
        gram, references = self.gram(scaled, scaled), _references(training)
        offsets = _centre(gram, references)
        duals, decisions = np.zeros((2, len(training.classes), len(gram)), np.float32)
        margins.solve_on_kernel(gram, training.labels, costs, duals, decisions, _FINAL_TOLERANCE)
        del gram
        # Undo the centring, so that prediction needs the plain kernel only.
        self.bias_ = -duals @ offsets
        duals[:, references] -= duals.sum(axis=1, keepdims=True) / len(references)
        support = duals.any(axis=0)
        self.path_, self.centres_, self.weights_ = "exact", scaled[support], np.ascontiguousarray(duals.T[support])

    def _solve_by_nystrom(self, vectors: Floats, training: Training, costs: Floats) -> None:
        centres, nystrom = self.spanning_centres(vectors, training, self.centres)
        features = np.empty((len(vectors), len(centres) + 1), np.float32)
        for rows in blocks(len(vectors)):
            features[rows, :-1] = nystrom.features(self.gram(self.scaled(vectors[rows]), centres))
        spread = np.sqrt(_BIAS_SHARE * similarity.squares(features[:, :-1]).mean()) or np.float32(1)
        features[:, -1] = spread
        withheld = self.withheld_for_calibration(training, _CALIBRATION_SHARE)
        costs[withheld] = _NO_COST
        weights = margins.solve_on_features(features, training.labels, costs, training.rng("sweeps")).T
        if len(held := np.flatnonzero(withheld & training.original)):
            self.sharpness_ = fit_sharpness(features[held] @ weights, training.labels[held])[0]
        self.path_, self.centres_ = "nystrom", centres
        self.weights_, self.bias_ = nystrom.on_kernel(weights[:-1], spread * weights[-1])


def _references(training: Training) -> Ints:
    """Centring on the mean of all samples would make each of them a support vector; a few serve as well."""
    return training.rng("references").permutation(len(training.labels))[:_REFERENCES]


def _centre(gram: Floats, references: Ints) -> Floats:
    """Move the origin to the references' mean and add the bias constant, in place; returns what the columns lost."""
    means = gram[references].mean(axis=0)
    offsets: Floats = means - np.float32(means[references].mean() + _BIAS_SHARE * similarity.variance(gram))
    gram -= means[:, None]
    gram -= offsets
    return offsets
