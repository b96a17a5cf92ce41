"""Where the one line of text in a picture lies, at any angle.

Along the line's direction the strong gradients pile up in the narrowest profile (Postl's measure of skew).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Pixels
from descbench_builtin.readers.strips import box_pose, shrunk

_AREA = 80 * 80
_POINTS = 1200
_ANGLES = np.radians(np.arange(-90, 90, 3))
_PROFILE_STEPS = 5
"""Profiles are smoothed over about this many pixels, or they would favour single strokes."""


@dataclass(frozen=True)
class Line:
    """A box about its centre, in pixels. The angle runs from +x towards +y; the text may be upside down."""

    x: float
    y: float
    length: float
    height: float
    angle: float


def text_line(pixels: Pixels) -> Line:
    import cv2

    small = shrunk(pixels, (_AREA / (pixels.shape[0] * pixels.shape[1])) ** 0.5)
    # The weaker direction of the structure tensor passes letters and not the long edges of a sign.
    strength = np.sqrt(np.maximum(cv2.cornerMinEigenVal(small, 5), 0)).ravel()
    strength = np.clip(strength - 0.2 * strength.max(), 0, 0.4 * strength.max())
    chosen = np.flatnonzero(strength)
    if not len(chosen):
        return Line(pixels.shape[1] / 2, pixels.shape[0] / 2, pixels.shape[1], pixels.shape[0], 0.0)
    chosen = chosen[:: -(-len(chosen) // _POINTS)]
    points, weights = np.array(np.divmod(chosen, small.shape[1])[::-1]) + 0.5, strength[chosen]
    angle = float(_ANGLES[_sharpness(points, weights).argmax()])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    along, across = turn @ points
    top, bottom = np.quantile(across, [0.03, 0.97], weights=weights, method="inverted_cdf")
    inside = along[(across >= top) & (across <= bottom)]
    scale = pixels.shape[1] / small.shape[1]
    x, y = turn.T @ [inside.min() + inside.max(), top + bottom] * scale / 2
    descbench.count(40 * small.size + 4 * len(chosen) * len(_ANGLES))
    return Line(x, y, (np.ptp(inside) + 2) * scale, (bottom - top + 2) * scale, angle)


def straightened(pixels: Pixels, line: Line, rows: int) -> Pixels:
    """The line with a margin, level and `rows` pixels high."""
    import cv2

    length, height = line.length + 0.3 * line.height, 1.2 * line.height
    # Warping does not average, so it keeps the picture's own scale unless that is smaller.
    size = np.maximum(np.array([length, height]) * max(rows / height, 1), 1).round().astype(int)
    pose = box_pose(line.x, line.y, length, height, line.angle)
    steps = 2 * pose[:, 1:3] / size
    matrix = np.column_stack([steps, pose[:, 0] - pose[:, 1] - pose[:, 2] + steps.sum(axis=1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _sharpness(points: Array, weights: Array) -> Array:
    import cv2

    across = np.column_stack([-np.sin(_ANGLES), np.cos(_ANGLES)]) @ points
    bins = (across - across.min(axis=1, keepdims=True)).astype(np.intp) + _PROFILE_STEPS
    size = int(bins.max()) + _PROFILE_STEPS + 1
    bins += size * np.arange(len(_ANGLES))[:, None]
    profiles = np.bincount(bins.ravel(), np.tile(weights, len(_ANGLES)), size * len(_ANGLES)).reshape(-1, size)
    return np.asarray((cv2.blur(profiles, (_PROFILE_STEPS, 1)) ** 2).sum(axis=1))
