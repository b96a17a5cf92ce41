"""A discriminative projection of whole vectors, learnt from augmentation: regularised LDA with each crop as a class.

After PCA, it keeps the directions along which vectors vary most, compared with how much they vary among the augmented
copies of one crop, and scales them by that ratio. It reads no labels, so the classifier's validation stays honest.
Without copies it is plain PCA.
"""

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Rows
from descbench_builtin.numerics.subspace import principal_axes


class Discriminant(descbench.Encoder):
    """Project vectors onto the directions that tell crops apart and that augmentation leaves alone."""

    name = "discriminant"
    dimensions: int = descbench.param(256, "Directions to keep.", ge=1, le=4096)
    components: int = descbench.param(1024, "Principal axes among which they are sought.", ge=1, le=8192)
    shrinkage: float = descbench.param(1.5, "Added to the variance among copies, as a multiple of its mean.", gt=0)

    @property
    def fit_samples(self) -> int:
        return 12_000

    def fit(self, rows: Rows, training: descbench.Training) -> None:
        from scipy.linalg import eigh

        self.mean_, axes, variances = principal_axes(rows.values, self.components, training.rng("discriminant"))
        axes /= np.sqrt(variances.sum())
        reduced = (rows.values - self.mean_) @ axes.astype(np.float32)
        unwanted = _scatter_within(reduced, np.cumsum(training.original)[rows.owners])
        unwanted += self.shrinkage * max(unwanted.diagonal().mean(), 1e-9) * np.eye(len(unwanted))
        ratios, directions = eigh(np.diag(variances / variances.sum()), unwanted)
        kept = np.argsort(-ratios)[: self.dimensions]
        self.axes_ = np.ascontiguousarray(axes @ directions[:, kept] / np.sqrt(ratios[kept].sum()), np.float32)

    def transform(self, rows: Rows) -> Rows:
        descbench.count(len(rows.values) * self.axes_.size)
        return rows.with_values((rows.values - self.mean_) @ self.axes_)


def _scatter_within(values: Floats, sets: Ints) -> Array:
    _, members, counts = np.unique(sets, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), values.shape[1]), np.float32)
    np.add.at(sums, members, values)
    residuals = values - (sums / counts[:, None].astype(np.float32))[members]
    return np.asarray(residuals.T @ residuals, np.float64) / max(len(values), 1)
