"""Nystrom features (Williams and Seeger 2001): a few centres' kernel values, mixed so that products give the kernel."""

import numpy as np

from descbench import Floats


class Nystrom:
    """Built from the kernel among the candidate centres. `kept` lists those that add something to the others."""

    def __init__(self, gram: Floats) -> None:
        from scipy.linalg import lapack

        # Below this, what a centre adds is the rounding of float32.
        least = 1e-5 * float(gram.diagonal().mean())
        factor, pivots, rank, _ = lapack.dpstrf(gram.astype(np.float64, order="F"), tol=least, overwrite_a=True)
        self.kept = pivots[: max(rank, 1)] - 1
        self._mean = gram.mean(axis=0)[self.kept]
        mixing = np.triu(lapack.dtrtri(factor[:rank, :rank])[0]) if rank else np.zeros((1, 1))
        self._mixing = np.asfortranarray(mixing, np.float32)

    def features(self, table: Floats) -> Floats:
        """Centred features for (n, kept) kernel values, which are overwritten."""
        from scipy.linalg import blas

        table -= self._mean
        features: Floats = blas.strmm(1.0, self._mixing, table.T, trans_a=True, overwrite_b=True).T
        return features

    def on_kernel(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """The weights and bias that give the same decisions from plain kernel values."""
        mixed = self._mixing @ weights
        return mixed, bias - self._mean @ mixed
