"""Yi and Tian's histogram of binary comparisons under a Gaussian mixture (IEEE TIP 2014).

A crop's (m, d) rows become one histogram of 2^components bins. Two rows give a code whose bit s says whether the first
is at least as likely as the second under component s. The component's weight and normaliser cancel, so the rows'
Mahalanobis distances are compared. The paper does not say which pairs are coded: here it is each pair once, the earlier
row first, so the histogram carries layout only for a detector with fixed places in a fixed order.
"""

from typing import Literal

import numpy as np

import descbench
from descbench import Floats, Ints, Rows, Training
from descbench_builtin.numerics.gmm import fit_mixture


class GmmComparisons(descbench.Encoder):
    """A histogram of how pairs of rows compare under each component of a Gaussian mixture."""

    name = "gmm"
    components: int = descbench.param(8, "Gaussians; the histogram has 2 to this power of bins.", ge=1, le=12)
    rounds: int = descbench.param(10, "Rounds of expectation maximisation after k-means.", ge=0, le=1000)
    floor: float = descbench.param(0.01, "Share of each column's overall variance added to every component's.", gt=0)
    norm: Literal["l1", "sqrt"] = descbench.param("l1", "Unit sum, or the root of that.")

    means_: Floats
    variances_: Floats

    @property
    def fit_rows(self) -> int | None:
        return 1000 * self.components

    def fit(self, rows: Rows, training: Training) -> None:
        mixture = fit_mixture(rows.values, self.components, training.rng("mixture"), self.rounds, self.floor)
        self.means_, self.variances_ = mixture.means, mixture.variances

    def transform(self, rows: Rows) -> Rows:
        histograms = np.zeros((len(rows), 2**self.components), np.float32)
        # A mixture fitted on no rows may not know their width.
        if self.means_.shape[1] == rows.values.shape[1]:
            precisions = np.reciprocal(self.variances_)
            _count_codes(np.ascontiguousarray(rows.values), rows.offsets, self.means_, precisions, histograms)
        pairs = rows.counts * (rows.counts - 1) // 2
        descbench.count(len(self.means_) * (2 * rows.values.size + pairs.sum()))
        histograms /= np.maximum(pairs, 1)[:, None]
        return Rows.of(np.sqrt(histograms) if self.norm == "sqrt" else histograms)


@descbench.kernel
def _count_codes(values: Floats, offsets: Ints, means: Floats, precisions: Floats, histograms: Floats) -> None:
    for crop in range(len(histograms)):
        rows = values[offsets[crop] : offsets[crop + 1]]
        distances, codes = np.empty((len(means), len(rows)), np.float32), np.empty(len(rows), np.uint32)
        counts = np.zeros(histograms.shape[1], np.int64)
        for second in range(len(rows)):
            codes[:] = 0
            for component in range(len(means)):
                distance, bit = np.float32(0), np.uint32(1 << component)
                for at in range(rows.shape[1]):
                    gap = rows[second, at] - means[component, at]
                    distance += gap * gap * precisions[component, at]
                distances[component, second] = distance
                for first in range(second):
                    codes[first] |= bit if distances[component, first] <= distance else np.uint32(0)
            for first in range(second):
                counts[codes[first]] += 1
        for code in range(len(counts)):
            histograms[crop, code] = counts[code]
