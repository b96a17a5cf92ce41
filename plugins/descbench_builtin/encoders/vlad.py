"""Vectors of locally aggregated descriptors (Jegou et al., CVPR 2010), with signed roots and L2 normalisation.

A sample's (m, d) rows become words x d values: for each word, the weighted sum of its rows' differences from it. Beyond
the paper, a row's position may be appended to it first, which adds 2 to d, and a row may be shared among a few words.
"""

import numpy as np

import descbench
from descbench import Floats, Ints, Rows
from descbench_builtin.numerics.calibration import softmax
from descbench_builtin.numerics.kmeans import fit_codebook, nearest_words
from descbench_builtin.numerics.placing import placed, position_scale
from descbench_builtin.numerics.pooling import normalised


class Vlad(descbench.Encoder):
    """Sums of the rows' differences from their nearest words."""

    name = "vlad"
    words: int = descbench.param(64, "Size of the codebook.", ge=1, le=4096)
    neighbours: int = descbench.param(4, "Nearest words that share a row; 1 is the paper's hard assignment.", ge=1)
    softness: float = descbench.param(0.25, "Width of the sharing, over the mean squared distance to a word.", gt=0)
    position: float = descbench.param(0.7, "Weight of a row's position beside its values; 0 leaves it out.", ge=0)
    power: float = descbench.param(0.5, "Values are raised to this, keeping their sign.", gt=0, le=1)

    @property
    def fit_rows(self) -> int:
        return max(30_000, 50 * self.words)

    def fit(self, rows: Rows, training: descbench.Training) -> None:
        self.scale_ = position_scale(rows, self.position)
        values = placed(rows, self.scale_)
        self.words_ = fit_codebook(values, self.words, training.rng("vlad"))
        self.distortion_ = float(nearest_words(values, self.words_, 1)[1].sum()) / max(len(values), 1) or 1.0

    def transform(self, rows: Rows) -> Rows:
        values = np.ascontiguousarray(placed(rows, self.scale_))
        nearest, distances = nearest_words(values, self.words_, self.neighbours)
        shares = softmax(distances / (-self.softness * self.distortion_)) * rows.weights[:, None]
        sums = np.zeros((len(rows), *self.words_.shape), np.float32)
        _add_residuals(values, self.words_, nearest, shares, rows.owners, sums)
        descbench.count(values.size * nearest.shape[1])
        return Rows.of(normalised(sums.reshape(len(rows), -1), self.power))


@descbench.kernel
def _add_residuals(values: Floats, words: Floats, nearest: Ints, shares: Floats, owners: Ints, sums: Floats) -> None:
    for row in range(len(values)):
        for rank in range(nearest.shape[1]):
            owner, word, share = np.uint64(owners[row]), np.uint64(nearest[row, rank]), shares[row, rank]
            for at in range(values.shape[1]):
                sums[owner, word, at] += share * (values[row, at] - words[word, at])
