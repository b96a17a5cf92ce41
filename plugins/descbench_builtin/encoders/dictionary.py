"""A learnt patch dictionary with soft-threshold codes and spatial pooling (after Coates and Ng, ICML 2011).

Local rows, best whitened by `pca` first, become one vector of grid x grid x atoms values. Atoms are the directions of
k-means centres. A row's code for an atom is its cosine with it less a threshold, or 0. Unlike the paper, rows are
brought to unit length and pooling cells are Gaussian. Coding and pooling are one stage so that the codes, many times
larger than the rows, never leave the processor's cache.
"""

import numpy as np

import descbench
from descbench import Floats, Ints, Rows
from descbench_builtin.numerics.kmeans import fit_codebook
from descbench_builtin.numerics.pooling import cell_shares, normalised

_BLOCK_CODES = 1 << 17


class Dictionary(descbench.Encoder):
    """Thresholded similarities to learnt atoms, pooled on a grid."""

    name = "dictionary"
    atoms: int = descbench.param(256, "Size of the dictionary.", ge=1, le=16384)
    threshold: float = descbench.param(0.25, "Cosines below this count as 0.", ge=0, lt=1)
    grid: int = descbench.param(3, "Pooling cells along each side of the crop.", ge=1, le=16)
    spread: float = descbench.param(0.45, "Sigma of a pooling cell's Gaussian, over the cell's side.", ge=0.25, le=4)
    power: float = descbench.param(0.5, "Pooled values are raised to this before the L2 normalisation.", gt=0, le=1)

    @property
    def fit_rows(self) -> int:
        return max(30_000, 50 * self.atoms)

    def fit(self, rows: Rows, training: descbench.Training) -> None:
        centres = fit_codebook(_directions(rows.values), self.atoms, training.rng("dictionary"))
        self.atoms_ = np.ascontiguousarray(_directions(centres).T)

    def transform(self, rows: Rows) -> Rows:
        atoms = self.atoms_.shape[1]
        pooled = np.zeros((len(rows), self.grid**2, atoms), np.float32)
        shares, owners, directions = cell_shares(rows, self.grid, self.spread), rows.owners, _directions(rows.values)
        step = max(1, _BLOCK_CODES // atoms)
        for first in range(0, len(owners), step):
            block = slice(first, first + step)
            _pool_codes(directions[block] @ self.atoms_, self.threshold, shares[block], owners[block], pooled)
        descbench.count(rows.values.size * (atoms + 2) + (len(owners) + np.count_nonzero(shares)) * atoms)
        return Rows.of(normalised(pooled.reshape(len(rows), -1), self.power))


def _directions(values: Floats) -> Floats:
    directions: Floats = values / (np.sqrt(np.einsum("ij,ij->i", values, values))[:, None] + np.float32(1e-20))
    return directions


@descbench.kernel
def _pool_codes(cosines: Floats, threshold: float, shares: Floats, owners: Ints, pooled: Floats) -> None:
    cut = np.float32(threshold)
    for row in range(len(cosines)):
        owner = np.uint64(owners[row])
        for cell in range(shares.shape[1]):
            share = shares[row, cell]
            if share != 0:
                for atom in range(cosines.shape[1]):
                    pooled[owner, cell, atom] += share * max(cosines[row, atom] - cut, np.float32(0))
