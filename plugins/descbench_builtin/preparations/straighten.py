"""Resizing, then an affine correction of each glyph's place, size and slant, measured from its own gradients.

The centre and spread are the moments of the gradient magnitude, so they ignore polarity. The slant is the shear that
best decorrelates the horizontal and vertical gradient. Clutter makes these estimates noisy, and a glyph's size in its
box is a cue to its case, so place and size are corrected only part of the way.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import descbench
from descbench import Floats
from descbench_builtin.numerics.gradients import differences, grey
from descbench_builtin.numerics.warping import warped_views
from descbench_builtin.preparations.resize import Resize

_USUAL_SPREAD = 0.55
"""Of a glyph's edges in a tight box, where the box runs from -1 to 1."""
_USUAL_ASPECT = 0.7
_MOMENT_OPERATIONS = 14


class Straighten(Resize):
    """Stretch each crop to a square, then centre, scale and unslant the glyph."""

    name = "straighten"
    centring: float = descbench.param(0.6, "Share of the glyph's offset that is removed.", ge=0, le=1)
    scaling: float = descbench.param(0.6, "How far the glyph's width and height are made the usual.", ge=0, le=1)
    unslanting: float = descbench.param(1.2, "Multiple of the measured slant that is removed.", ge=0, le=3)
    aspect: float = descbench.param(0.25, "How far the crop's own aspect ratio is restored.", ge=0, le=1)

    def prepare(self, samples: Sequence[descbench.Sample]) -> descbench.Batch:
        batch = super().prepare(samples)
        moments = np.empty((len(batch), 5), np.float32)
        _measure(grey(batch.images), moments)
        descbench.count(len(batch) * self.size**2 * _MOMENT_OPERATIONS)
        scale = (moments[:, 2:4].clip(0.15) / _USUAL_SPREAD) ** self.scaling
        scale[:, 0] /= (batch.sizes[:, 0] / batch.sizes[:, 1] / _USUAL_ASPECT).clip(0.2, 5) ** self.aspect
        maps = np.zeros((len(batch), 1, 2, 3), np.float32)
        maps[:, 0, 0, 0], maps[:, 0, 1, 1] = scale.T
        maps[:, 0, 0, 1] = self.unslanting * moments[:, 4] * scale[:, 1]
        maps[:, 0, :, 2] = self.centring * moments[:, :2]
        return replace(warped_views(batch, maps), sizes=batch.sizes)


@descbench.kernel
def _measure(images: Floats, moments: Floats) -> None:
    """Each image's centre x and y, spread along x and y, and slant."""
    side = images.shape[1]
    work = np.empty((4, side, side), np.float32)
    for row in range(side):
        for column in range(side):
            work[2, row, column], work[3, row, column] = (2 * column + 1) / side - 1, (2 * row + 1) / side - 1
    flat = work.reshape(4, -1)
    for index in range(len(images)):
        differences(images[index], work[0], work[1])
        mass = sum_x = sum_y = sum_xx = sum_yy = mixed = upright = np.float32(0)
        for at in range(side * side):
            dx, dy, x, y = flat[0, at], flat[1, at], flat[2, at], flat[3, at]
            length = np.sqrt(dx * dx + dy * dy) + np.float32(1e-7)
            mass += length
            sum_x += length * x
            sum_y += length * y
            sum_xx += length * x * x
            sum_yy += length * y * y
            mixed += dx * dy / length
            # A share of the vertical gradient keeps the slant small where a glyph has no upright strokes.
            upright += (dx * dx + np.float32(0.3) * dy * dy) / length
        moments[index, 0], moments[index, 1] = sum_x / mass, sum_y / mass
        moments[index, 2] = np.sqrt(abs(sum_xx / mass - (sum_x / mass) ** 2))
        moments[index, 3] = np.sqrt(abs(sum_yy / mass - (sum_y / mass) ** 2))
        moments[index, 4] = -mixed / (upright + np.float32(1e-7))
