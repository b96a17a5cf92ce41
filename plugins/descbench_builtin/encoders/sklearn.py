"""Any scikit-learn transformer: (m, d) rows to (m, e) rows. Its operations are not counted."""

import numpy as np

import descbench
from descbench_builtin.numerics.sklearn_stage import SklearnStage


class SklearnEncoder(SklearnStage, descbench.Encoder):
    """A scikit-learn transformer, by name, applied to each row."""

    name = "sklearn"
    needs = "transform"
    estimator: str = descbench.param("StandardScaler", "A class of scikit-learn, or another package's dotted path.")
    rows: int = descbench.param(100_000, "About how many local rows it is fitted on.", ge=1)
    width_: int

    @property
    def fit_samples(self) -> None:
        return None

    @property
    def fit_rows(self) -> int:
        return self.rows

    def fit(self, rows: descbench.Rows, training: descbench.Training) -> None:
        self._fit(self._unfitted(), rows.values, training.labels[rows.owners], training.seed)
        self.width_ = self._transformed(rows.values[:1]).shape[1]

    def transform(self, rows: descbench.Rows) -> descbench.Rows:
        return rows.with_values(self._transformed(rows.values) if len(rows.values) else np.zeros((0, self.width_)))

    def _transformed(self, values: descbench.Floats) -> descbench.Array:
        from scipy.sparse import issparse

        result = self._fitted.transform(values.copy())
        return np.asarray(result.toarray() if issparse(result) else result)
