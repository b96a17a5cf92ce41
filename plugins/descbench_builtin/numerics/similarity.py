"""Kernel functions between two sets of vectors, (n, d) and (m, d) to (n, m), in two steps.

`compare` does the costly part, which does not depend on gamma; `exponentiate` finishes the kernels that have one.
"""

from typing import Literal

import numpy as np

import descbench
from descbench import Floats

KernelName = Literal["linear", "rbf", "chi2", "intersection"]
WITH_GAMMA = ("rbf", "chi2")
FOR_HISTOGRAMS = ("chi2", "intersection")
_TILE = 32


def compare(kernel: KernelName, left: Floats, right: Floats, right_squares: Floats | None = None) -> Floats:
    """Distances (squared Euclidean, chi-square) for the kernels with a gamma; the kernel itself for the others."""
    descbench.count(left.size * len(right) * (3 if kernel == "chi2" else 1))
    if kernel in FOR_HISTOGRAMS:
        table = np.empty((len(left), len(right)), np.float32)
        _compare_histograms(left, right, kernel == "chi2", left is right, table)
        return table
    table = left @ right.T
    if kernel == "rbf":
        _products_to_distances(table, squares(left), squares(right) if right_squares is None else right_squares)
    return table


def squares(vectors: Floats) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return lengths


def exponentiate(distances: Floats, gamma: float) -> Floats:
    """exp(-gamma * distances), in place."""
    distances *= np.float32(-gamma)
    # Subnormal results would slow every product that follows.
    np.clip(distances, -40, 0, out=distances)
    return np.exp(distances, out=distances)


def variance(gram: Floats) -> float:
    """The samples' mean squared distance from their mean, in the kernel's feature space."""
    return max(float(gram.diagonal().mean() - gram[:: len(gram) // 256 + 1].mean()), 1e-6)


def _products_to_distances(table: Floats, left_squares: Floats, right_squares: Floats) -> None:
    for first in range(0, len(table), _TILE):
        block = table[first : first + _TILE]
        block *= np.float32(-2)
        block += left_squares[first : first + _TILE, None]
        block += right_squares


@descbench.kernel
def _compare_histograms(left: Floats, right: Floats, chi2: bool, symmetric: bool, table: Floats) -> None:
    for first in range(0, len(left), _TILE):
        last = min(first + _TILE, len(left))
        for j in range(last if symmetric else len(right)):
            other = right[j]
            for i in range(first, last):
                one, total = left[i], np.float32(0)
                if chi2:
                    for k in range(len(one)):
                        gap = one[k] - other[k]
                        total += gap * gap / (one[k] + other[k] + np.float32(1e-20))
                else:
                    for k in range(len(one)):
                        total += one[k] if one[k] < other[k] else other[k]
                table[i, j] = total
                if symmetric:
                    table[j, i] = total
