"""Gathering each sample's rows on a grid of overlapping cells, and normalising the pooled vectors."""

import numpy as np

import descbench
from descbench import Floats, Rows

_LEAST_SHARE = 0.02


def cell_shares(rows: Rows, grid: int, spread: float) -> Floats:
    """(m, grid * grid): a row's weight times a Gaussian of its distance to each cell's centre, cut off when small.

    `spread` is the Gaussian's sigma over a cell's side. A single cell takes all rows alike.
    """
    if grid == 1:
        return np.array(rows.weights[:, None], np.float32)
    centres = np.arange(grid, dtype=np.float32) - np.float32((grid - 1) / 2)
    gaps = (rows.positions.T[:, None] * np.float32(grid / 2) - centres[:, None]) / np.float32(spread)
    across, down = np.exp(np.float32(-0.5) * gaps * gaps)
    shares = (down[:, None] * across).reshape(grid * grid, -1)
    shares *= (shares >= _LEAST_SHARE) * rows.weights
    descbench.count(2 * shares.size)
    return np.ascontiguousarray(shares.T)


def normalised(vectors: Floats, power: float) -> Floats:
    """Each value raised to `power` with its sign kept, then each row at unit length, in place."""
    if power == 0.5:
        _signed_roots(vectors.reshape(-1))
    elif power != 1:
        np.copysign(np.abs(vectors) ** np.float32(power), vectors, out=vectors)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + np.float32(1e-20)
    descbench.count(3 * vectors.size)
    return vectors


@descbench.kernel
def _signed_roots(values: Floats) -> None:
    for at in range(len(values)):
        values[at] = np.copysign(np.sqrt(abs(values[at])), values[at])
