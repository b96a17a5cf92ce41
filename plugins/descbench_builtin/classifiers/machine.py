"""What the kernel classifiers share: scaling, the search for gamma and the penalty, and prediction from centres."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Training
from descbench_builtin.numerics import similarity
from descbench_builtin.numerics.calibration import fit_sharpness, softmax
from descbench_builtin.numerics.nystrom import Nystrom

Folds = Sequence[tuple[Ints, Ints]]
BLOCK_ROWS = 2048
_TUNING_CLASSES = 100
_GAMMA_STEPS = 5
_UNEVEN_SPREAD = 10
_CALIBRATION_SAMPLES = (200, 1500)


@dataclass(frozen=True)
class Trial:
    """Settings and how they fared out of fold. `gamma` applies to scaled vectors; `penalty` is the subclass's own."""

    gamma: float
    penalty: float
    score: float | None = None
    loss: float = 0.0
    sharpness: float = 4.0

    @property
    def merit(self) -> tuple[float, float]:
        return self.score or 0.0, -self.loss


class KernelMachine(descbench.Classifier):
    """Decisions are kernel(vector, centres_) @ weights_ + bias_. Subclasses say how the weights are found."""

    kernel: similarity.KernelName = descbench.param("rbf", "chi2 and intersection need values of at least 0.")
    gamma: float | None = descbench.param(
        None, "The kernel is exp(-gamma * distance), for rbf and chi2; none lets validation choose.", gt=0
    )
    class_weight: Literal["auto", "equal", "balanced"] = descbench.param(
        "auto", "balanced gives each class the same total weight; auto does so when tuning by balanced accuracy."
    )
    standardise: bool | None = descbench.param(
        None, "Give every value the same spread; none lets validation choose, where spreads differ tenfold."
    )
    tuning_samples: int = descbench.param(2500, "Validation uses at most this many vectors.", ge=10, le=16000)

    centres_: Floats
    weights_: Floats
    bias_: Floats
    path_: str

    def held_out_decisions(self, gram: Floats, training: Training, folds: Folds) -> Iterator[tuple[float, Floats]]:
        """Each penalty worth trying, with the decisions for the folds' held samples in turn. May overwrite `gram`."""
        raise NotImplementedError

    def default_penalty(self, gram: Floats) -> float:
        raise NotImplementedError

    def solve(self, vectors: Floats, training: Training, penalty: float) -> None:
        """Set `centres_` (scaled), `weights_` and `bias_`. Every class of `training` has a sample."""
        raise NotImplementedError

    def fit(self, vectors: Floats, training: Training) -> None:
        self._check_signs(vectors)
        self.n_classes_, self.present_ = len(training.classes), np.unique(training.labels)
        chosen = _tuning_subset(training, self.tuning_samples)
        trial = self._tune_scaling(vectors[chosen], _compacted(training.take(chosen)))
        self.gamma_, self.penalty_, self.sharpness_ = trial.gamma, trial.penalty, trial.sharpness
        self.validation_, self.tuned_on_ = trial.score, len(chosen)
        self.solve(vectors, _compacted(training), trial.penalty)
        if self.kernel == "linear":
            self.weights_ = self.centres_.T @ self.weights_
            self.centres_ = self.centres_[:0]

    def predict(self, vectors: Floats) -> Floats:
        self._check_signs(vectors)
        scores = np.zeros((len(vectors), self.n_classes_), np.float32)
        for rows in blocks(len(vectors)):
            scaled = self.scaled(vectors[rows])
            basis = scaled if self.kernel == "linear" else self.gram(scaled, self.centres_, self._centre_squares)
            scores[rows, self.present_] = softmax((basis @ self.weights_ + self.bias_) * self.sharpness_)
        descbench.count(vectors.size + len(vectors) * (self.weights_.size + len(self.centres_)))
        return scores

    def facts(self) -> dict[str, Any]:
        facts = {"path": self.path_, "centres": len(self.centres_), "standardised": self.standardised_}
        if self.kernel in similarity.WITH_GAMMA:
            facts["gamma"] = self.gamma_ / self.unit_
        return facts | {"validation score": self.validation_, "tuned on": self.tuned_on_}

    def scaled(self, vectors: Floats) -> Floats:
        scaled: Floats = np.subtract(vectors, self.shift_, order="C")
        scaled *= self.factor_
        return scaled

    def gram(self, left: Floats, right: Floats, right_squares: Floats | None = None) -> Floats:
        """The kernel between scaled vectors."""
        return self._finished(similarity.compare(self.kernel, left, right, right_squares), self.gamma_)

    def spanning_centres(self, vectors: Floats, training: Training, limit: int) -> tuple[Floats, Nystrom]:
        """At most `limit` scaled training vectors, and the features that they span."""
        candidates = self.scaled(vectors[_spread_over_classes(training, limit)])
        nystrom = Nystrom(self.gram(candidates, candidates))
        return candidates[nystrom.kept], nystrom

    def withheld_for_calibration(self, training: Training, share: float) -> Array:
        """Marks whole groups to calibrate on anew, because more data and classes change the scale of the decisions.

        None are marked if tuning saw all the data or too few could be spared. No class loses over a quarter.
        """
        fewest, most = _CALIBRATION_SAMPLES
        chance = min(share, most / training.original.sum())
        drawn = (training.rng("calibration").random(training.groups.max() + 1) < chance)[training.groups]
        depleted = 4 * np.bincount(training.labels, drawn) > np.bincount(training.labels)
        drawn &= ~np.isin(training.groups, training.groups[drawn & depleted[training.labels]])
        return np.asarray(drawn & (len(drawn) > self.tuned_on_ and (drawn & training.original).sum() >= fewest))

    def sample_weights(self, training: Training) -> Floats:
        """They average 1."""
        by_metric = self.class_weight == "auto" and training.metric == "balanced_accuracy"
        if self.class_weight != "balanced" and not by_metric:
            return np.ones(len(training.labels), np.float32)
        weights = 1 / np.bincount(training.labels)[training.labels]
        return np.asarray(weights / weights.mean(), np.float32)

    @property
    def kernel_unit(self) -> float:
        """Scaling the vectors divides a kernel that has no gamma by this, and a given penalty must make up for it."""
        return 1.0 if self.kernel in similarity.WITH_GAMMA else self.unit_

    @cached_property
    def _centre_squares(self) -> Floats:
        return similarity.squares(self.centres_)

    def _finished(self, table: Floats, gamma: float) -> Floats:
        return similarity.exponentiate(table, gamma) if self.kernel in similarity.WITH_GAMMA else table

    def _check_signs(self, vectors: Floats) -> None:
        if self.kernel in similarity.FOR_HISTOGRAMS and (lowest := vectors.min(initial=0)) < 0:
            raise descbench.InputError(
                f"The {self.kernel} kernel compares histograms, but the vectors hold negative values "
                f"(down to {lowest:.3g}). Use {self.name}.kernel=rbf or {self.name}.kernel=linear."
            )

    def _tune_scaling(self, vectors: Floats, training: Training) -> Trial:
        spreads = vectors.std(axis=0, dtype=np.float64)
        varying = spreads[spreads > 0]
        uneven = len(varying) > 1 and varying.max() > _UNEVEN_SPREAD * np.quantile(varying, 0.5, method="lower")
        # A given gamma was meant for the vectors as they are.
        open_choice = self.standardise is None and uneven and self.gamma is None
        trials = {}
        for standardised in (False, True) if open_choice else (bool(self.standardise),):
            self._set_scaling(vectors, spreads, standardised)
            trials[standardised] = self._tune_gamma(self.scaled(vectors), training)
        best = max(trials, key=lambda standardised: trials[standardised].merit)
        self._set_scaling(vectors, spreads, best)
        return trials[best]

    def _set_scaling(self, vectors: Floats, spreads: Array, standardised: bool) -> None:
        """Bring vectors to about unit length, where float32 is safe. `unit_` converts the user's gamma and C."""
        histograms = self.kernel in similarity.FOR_HISTOGRAMS
        self.standardised_ = standardised
        self.shift_ = np.asarray(vectors.mean(axis=0, dtype=np.float64) * (not histograms), np.float32)
        divisors = np.where(standardised & (spreads > 0), spreads, 1)
        if histograms:
            size = float((vectors.mean(axis=0, dtype=np.float64) / divisors).sum()) or 1.0
        else:
            size = float(np.linalg.norm(spreads / divisors)) or 1.0
        self.factor_ = np.minimum(1 / (divisors * size), 1e38).astype(np.float32)
        self.unit_ = size if histograms else size**2

    def _tune_gamma(self, scaled: Floats, training: Training) -> Trial:
        """Climb from the first gamma in steps of 2, for as long as validation improves."""
        table = similarity.compare(self.kernel, scaled, scaled)
        folds = _informative_folds(training)

        def attempt(gamma: float) -> Trial:
            return self._tune_penalty(self._finished(table.copy(), gamma), gamma, training, folds)

        if self.gamma or self.kernel not in similarity.WITH_GAMMA:
            return attempt((self.gamma or 0) * self.unit_)
        best = first = attempt(1 / max(float(np.median(table[:256])), 1e-3 * float(table.mean()), 1e-9))
        for factor in (0.5, 2):
            for _ in range(_GAMMA_STEPS):
                trial = attempt(best.gamma * factor)
                if trial.merit <= best.merit:
                    break
                best, gained = trial, trial.score != best.score
                if not gained:
                    break
            if best is not first:
                break
        return best

    def _tune_penalty(self, gram: Floats, gamma: float, training: Training, folds: Folds) -> Trial:
        """Walk along the subclass's penalties until validation gets no better."""
        if not folds:
            return Trial(gamma, self.default_penalty(gram))
        held = np.concatenate([held for _, held in folds])
        trials: list[Trial] = []
        for penalty, decisions in self.held_out_decisions(gram, training, folds):
            sharpness, loss = fit_sharpness(decisions, training.labels[held])
            trials.append(Trial(gamma, penalty, training.score(held, decisions.argmax(axis=1)), loss, sharpness))
            if len(trials) > 1 and trials[-1].merit[0] <= trials[-2].merit[0] and loss > 0.99 * trials[-2].loss:
                break
        return max(trials, key=lambda trial: trial.merit)


def blocks(count: int) -> list[slice]:
    return [slice(first, first + BLOCK_ROWS) for first in range(0, count, BLOCK_ROWS)]


def _spread_over_classes(training: Training, limit: int) -> Ints:
    """A seeded draw of samples in which a class's share follows the square root of its size, so rare ones appear."""
    rng, labels = training.rng("centres"), training.labels
    order = np.lexsort((rng.random(len(labels)), ~training.original, labels))
    counts = np.bincount(labels)
    rank = np.arange(len(labels)) - descbench.offsets_of(counts)[labels[order]]
    turn = (rank + 1e-3 * rng.random(len(labels))) / np.sqrt(counts[labels[order]])
    return np.sort(order[np.argsort(turn, kind="stable")[:limit]])


def _tuning_subset(training: Training, limit: int) -> Ints:
    """Of very many classes only some are drawn, so that each keeps enough samples to learn from."""
    if len(training.labels) <= limit:
        return np.arange(len(training.labels))
    rng = training.rng("tuning")
    classes = rng.permutation(np.unique(training.labels))
    enough = np.searchsorted(np.cumsum(np.bincount(training.labels)[classes]), limit) + 1
    eligible = np.flatnonzero(np.isin(training.labels, classes[: max(_TUNING_CLASSES, int(enough))]))
    # Only originals are validated on, so they get up to half the places however many copies there are.
    originals = rng.permutation(eligible[training.original[eligible]])
    copies = rng.permutation(eligible[~training.original[eligible]])
    kept = originals[: max(limit // 2, limit - len(copies))]
    return np.sort(np.concatenate([kept, copies[: limit - len(kept)]]))


def _compacted(training: Training) -> Training:
    present, labels = np.unique(training.labels, return_inverse=True)
    return replace(training, labels=labels.astype(np.int64), classes=[training.classes[index] for index in present])


def _informative_folds(training: Training) -> Folds:
    """A held sample whose class is missing from the rest is wrong under any setting, and would spoil calibration."""
    folds = training.folds(5 if len(training.labels) <= 1500 else 3)
    known = [(fit, held[np.isin(training.labels[held], training.labels[fit])]) for fit, held in folds]
    return [(fit, held) for fit, held in known if len(held)]
