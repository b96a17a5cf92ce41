"""Nearest neighbours by Euclidean distance.

A class's decision is minus the mean distance to its `neighbours` closest vectors. With one neighbour that is the plain
nearest-neighbour rule; unlike a vote, it ranks every class, so the decisions can be calibrated.
"""

from typing import Any

import numpy as np

import descbench
from descbench import Floats, Ints, Training
from descbench_builtin.numerics import similarity
from descbench_builtin.numerics.calibration import fit_sharpness, softmax

_CALIBRATION_SAMPLES = 1000
_TABLE_ENTRIES = 2**24


class NearestNeighbour(descbench.Classifier):
    """The class of the nearest training vector."""

    name = "knn"
    neighbours: int = descbench.param(1, "A class is as far as the mean of this many of its nearest.", ge=1, le=100)

    def fit(self, vectors: Floats, training: Training) -> None:
        order = np.argsort(training.labels, kind="stable")
        self.n_classes_ = len(training.classes)
        self.present_, counts = np.unique(training.labels, return_counts=True)
        self.offsets_ = descbench.offsets_of(counts)
        self.shift_ = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.vectors_ = vectors[order]
        self.vectors_ -= self.shift_
        self.scale_ = max(float(self.vectors_.max()), -float(self.vectors_.min())) or 1.0
        self.vectors_ /= self.scale_
        self.squares_ = similarity.squares(self.vectors_)
        self.sharpness_ = self._calibrated(training.take(order))

    def predict(self, vectors: Floats) -> Floats:
        scores = np.zeros((len(vectors), self.n_classes_), np.float32)
        scores[:, self.present_] = softmax(self._decisions((vectors - self.shift_) / self.scale_) * self.sharpness_)
        return scores

    def facts(self) -> dict[str, Any]:
        return {"stored vectors": len(self.vectors_)}

    def _calibrated(self, training: Training) -> float:
        """Each of a draw of samples is classified with its own group left out."""
        held = training.rng("calibration").permutation(np.flatnonzero(training.original))[:_CALIBRATION_SAMPLES]
        decisions = self._decisions(self.vectors_[held], (training.groups[held], training.groups))
        labels = np.searchsorted(self.present_, training.labels[held])
        answerable = np.isfinite(decisions[np.arange(len(held)), labels])
        if not answerable.any():
            return 16.0
        return fit_sharpness(np.maximum(decisions[answerable], -10), labels[answerable])[0]

    def _decisions(self, scaled: Floats, groups: tuple[Ints, Ints] | None = None) -> Floats:
        """In units of the training vectors' spread."""
        distances = np.empty((len(scaled), len(self.present_)), np.float32)
        step = max(1, _TABLE_ENTRIES // len(self.vectors_))
        for first in range(0, len(scaled), step):
            rows = slice(first, first + step)
            table = similarity.compare("rbf", scaled[rows], self.vectors_, self.squares_)
            if groups:
                table[groups[0][rows, None] == groups[1]] = np.inf
            distances[rows] = self._class_distances(table)
        return distances / -np.float32(np.sqrt(self.squares_.mean()) or 1)

    def _class_distances(self, table: Floats) -> Floats:
        if self.neighbours == 1:
            return np.asarray(np.sqrt(np.minimum.reduceat(table, self.offsets_[:-1], axis=1).clip(0)), np.float32)
        columns = np.split(table, self.offsets_[1:-1], axis=1)
        nearest = [np.sort(part, axis=1)[:, : self.neighbours] for part in columns]
        return np.stack([np.sqrt(part.clip(0)).mean(axis=1) for part in nearest], axis=1)
