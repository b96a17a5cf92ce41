"""Improved Fisher vectors (Perronnin, Sanchez and Mensink, ECCV 2010).

A sample's (m, d) rows become 2 x components x d values: the gradients of a diagonal Gaussian mixture's log-likelihood
by each mean, then by each deviation, signed-rooted and L2-normalised. Rows count by their weights. Beyond the paper, a
row's position may be appended to it first, which adds 2 to d. Decorrelate the rows with `pca` before this stage.
"""

from functools import cached_property

import numpy as np

import descbench
from descbench import Floats, Rows
from descbench_builtin.numerics.gmm import Mixture, fit_mixture
from descbench_builtin.numerics.placing import placed, position_scale
from descbench_builtin.numerics.pooling import normalised

_BLOCK_ROWS = 1024


class Fisher(descbench.Encoder):
    """How a crop's rows pull on the means and variances of a Gaussian mixture."""

    name = "fisher"
    components: int = descbench.param(64, "Gaussians in the mixture.", ge=1, le=4096)
    position: float = descbench.param(0.7, "Weight of a row's position beside its values; 0 leaves it out.", ge=0)
    power: float = descbench.param(0.5, "Values are raised to this, keeping their sign.", gt=0, le=1)

    @property
    def fit_rows(self) -> int:
        return max(30_000, 100 * self.components)

    def fit(self, rows: Rows, training: descbench.Training) -> None:
        self.scale_ = position_scale(rows, self.position)
        mixture = fit_mixture(placed(rows, self.scale_), self.components, training.rng("fisher"))
        self.weights_, self.means_, self.variances_ = mixture.weights, mixture.means, mixture.variances

    def transform(self, rows: Rows) -> Rows:
        values, (count, width) = placed(rows, self.scale_), self.means_.shape
        sums = np.empty((len(rows), count, 2 * width + 1), np.float32)
        step = max(1, _BLOCK_ROWS // max(1, int(rows.counts.max(initial=0))))
        for first in range(0, len(rows), step):
            offsets = rows.offsets[first : first + step + 1]
            block = slice(offsets[0], offsets[-1])
            powers = self._mixture.powers(values[block])
            shares = self._mixture.posteriors_of_powers(powers, rows.weights[block])
            bounds = (offsets - offsets[0]).tolist()
            for total, start, stop in zip(sums[first:], bounds, bounds[1:], strict=False):
                np.matmul(shares[start:stop].T, powers[start:stop], out=total)
        vectors = np.empty((len(rows), 2, count, width), np.float32)
        _gradients(sums, *self._constants, vectors)
        descbench.count(len(values) * sums[:1].size + 3 * vectors.size)
        return Rows.of(normalised(vectors.reshape(len(rows), -1), self.power))

    @cached_property
    def _mixture(self) -> Mixture:
        return Mixture(self.weights_, self.means_, self.variances_)

    @cached_property
    def _constants(self) -> tuple[Floats, Floats, Floats]:
        means, variances = self._mixture.standard
        return means.astype(np.float32), (variances**-0.5).astype(np.float32), self.weights_ ** np.float32(-0.5)


@descbench.kernel
def _gradients(sums: Floats, means: Floats, sharpness: Floats, factors: Floats, out: Floats) -> None:
    """From each component's sums of x, x^2 and 1. `sharpness` is one over the deviation."""
    width = np.uint64(means.shape[1])
    for index in range(len(sums)):
        for k in range(len(means)):
            mass, factor = sums[index, k, width + width], factors[k]
            for at in range(width):
                first, mean, sharp = sums[index, k, at], means[k, at], sharpness[k, at]
                pull = first - mass * mean
                scatter = sums[index, k, width + at] - mean * (first + pull)
                out[index, 0, k, at] = factor * pull * sharp
                out[index, 1, k, at] = factor * np.float32(0.5**0.5) * (scatter * sharp * sharp - mass)
