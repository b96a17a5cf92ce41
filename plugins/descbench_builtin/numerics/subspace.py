"""Principal axes of (m, d) rows."""

import numpy as np

from descbench import Array, Floats

_EXACT_WIDTH = 1024
_SPARE_AXES = 32
_POWER_ROUNDS = 2


def principal_axes(values: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Array, Array]:
    """The mean, (d, k) axes and their k variances, largest first. k is `count`, or less if fewer vary, but at least 1.

    Wide rows are first reduced by subspace iteration (Halko, Martinsson and Tropp 2011).
    """
    if not len(values):
        values = np.zeros((1, values.shape[1]), np.float32)
    mean = values.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = values - mean
    scale = max(float(centred.max()), -float(centred.min())) or 1.0
    centred /= scale
    basis = None
    if centred.shape[1] > max(_EXACT_WIDTH, count + _SPARE_AXES):
        basis = _leading_subspace(centred, min(count + _SPARE_AXES, len(centred)), rng)
        centred = centred @ basis
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    kept = np.argsort(-variances)[: np.clip(np.count_nonzero(variances > 1e-6 * variances[-1]), 1, count)]
    axes = axes[:, kept] if basis is None else basis @ axes[:, kept]
    # An eigenvector's sign depends on the LAPACK build.
    axes *= np.where(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))] < 0, -1, 1)
    return mean, axes, (variances[kept] if variances[-1] > 0 else np.ones(1)) * scale**2


def _leading_subspace(centred: Floats, size: int, rng: np.random.Generator) -> Floats:
    from scipy.linalg import qr

    basis = centred.T @ rng.standard_normal((len(centred), size), np.float32)
    for turn in range(_POWER_ROUNDS + 1):
        basis = qr(centred.T @ (centred @ basis) if turn else basis, mode="economic", check_finite=False)[0]
    return np.asarray(basis, np.float32)
