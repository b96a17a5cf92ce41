"""Spatial pooling: each sample's (m, d) rows become one vector of grid x grid x d values, cells in reading order."""

from typing import Literal

import numpy as np

import descbench
from descbench import Floats, Ints, Rows
from descbench_builtin.numerics.pooling import cell_shares, normalised


class Pool(descbench.Encoder):
    """The rows' weighted sums or maxima in overlapping cells, power- and L2-normalised."""

    name = "pool"
    grid: int = descbench.param(3, "Cells along each side of the crop; 1 ignores position.", ge=1, le=32)
    spread: float = descbench.param(0.45, "Sigma of a cell's Gaussian, over the cell's side.", ge=0.25, le=4)
    statistic: Literal["sum", "max"] = descbench.param("sum", "What a cell keeps; a maximum is at least 0.")
    power: float = descbench.param(0.5, "Pooled values are raised to this, keeping their sign.", gt=0, le=1)

    def transform(self, rows: Rows) -> Rows:
        pooled = np.zeros((len(rows), self.grid**2, rows.values.shape[1]), np.float32)
        shares = cell_shares(rows, self.grid, self.spread)
        _pool(np.ascontiguousarray(rows.values), shares, rows.owners, self.statistic == "max", pooled)
        descbench.count(np.count_nonzero(shares) * rows.values.shape[1])
        return Rows.of(normalised(pooled.reshape(len(rows), -1), self.power))


@descbench.kernel
def _pool(values: Floats, shares: Floats, owners: Ints, maximum: bool, pooled: Floats) -> None:
    for row in range(len(values)):
        for cell in range(shares.shape[1]):
            share, total = shares[row, cell], pooled[owners[row], cell]
            if share != 0:
                for at in range(len(total)):
                    value = share * values[row, at]
                    total[at] = max(total[at], value) if maximum else total[at] + value
