"""Appending a row's position to its values, so that a codebook learns what lies where (Sanchez et al. 2012)."""

import numpy as np

from descbench import Floats, Rows


def position_scale(rows: Rows, weight: float) -> float:
    """`weight` times the rows' spread, so that one weight suits any descriptor."""
    spread = np.sqrt(rows.values.var(axis=0, dtype=np.float64).sum()) if len(rows.values) else 0.0
    return weight * float(spread or 1)


def placed(rows: Rows, scale: float) -> Floats:
    """The values, and after them x and y times `scale` unless that is 0."""
    return np.hstack([rows.values, rows.positions * np.float32(scale)]) if scale else rows.values
