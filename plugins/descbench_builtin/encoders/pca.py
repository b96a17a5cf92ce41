"""Principal component analysis: (m, d) rows to (m, dimensions), local rows or whole vectors alike."""

from typing import Any

import numpy as np

import descbench
from descbench import Rows
from descbench_builtin.numerics.subspace import principal_axes


class Pca(descbench.Encoder):
    """Project each row onto its principal axes, and whiten it if asked."""

    name = "pca"
    dimensions: int = descbench.param(32, "Axes to keep; fewer if the training rows span fewer.", ge=1, le=8192)
    whiten: float = descbench.param(0.0, "0 keeps the axes' variances, 1 makes them equal.", ge=0, le=1)

    @property
    def fit_samples(self) -> int:
        return max(2048, 16 * self.dimensions)

    @property
    def fit_rows(self) -> int:
        return max(30_000, self.fit_samples)

    def fit(self, rows: Rows, training: descbench.Training) -> None:
        self.mean_, axes, variances = principal_axes(rows.values, self.dimensions, training.rng("pca"))
        self.axes_ = np.ascontiguousarray(axes / variances ** (self.whiten / 2), np.float32)

    def transform(self, rows: Rows) -> Rows:
        descbench.count(len(rows.values) * self.axes_.size)
        projected = rows.values @ self.axes_
        projected -= self.mean_ @ self.axes_
        return rows.with_values(projected)

    def facts(self) -> dict[str, Any]:
        return {"dimensions": self.axes_.shape[1]} if "axes_" in self.state else {}
