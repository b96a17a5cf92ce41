"""Fixed poses of the prepared image, the same for every crop: turns about its centre, zooms, slants and shifts."""

from collections.abc import Sequence

import numpy as np

import descbench
from descbench import Array
from descbench_builtin.numerics.warping import pose_maps, warped_views


class Turns(descbench.Views):
    """The crop turned in equal steps, and in any further fixed poses."""

    name = "turns"
    count: int = descbench.param(8, "Equal steps around the circle, the first upright.", ge=1, le=360)
    angles: tuple[float, ...] = descbench.param((), "A further view for each: degrees clockwise.")
    zooms: tuple[float, ...] = descbench.param((), "A further view for each: above 1 enlarges the glyph.")
    slants: tuple[float, ...] = descbench.param((), "A further view for each: shear, positive leaning right.")
    shifts: tuple[float, ...] = descbench.param((), "A further view for each: a move right, as a share of the width.")

    def validate(self) -> None:
        if not all(0.1 <= zoom <= 10 for zoom in self.zooms):
            problem = f"zooms = {list(self.zooms)} is not allowed; each must be from 0.1 to 10"
            raise descbench.InputError(f"The views {self.name}: {problem}.")

    @property
    def n_views(self) -> int:
        return len(self._poses())

    def expand(self, batch: descbench.Batch, rngs: Sequence[np.random.Generator]) -> descbench.Batch:
        degrees, slant, zoom, shift = self._poses().T
        maps = pose_maps(degrees, slant, np.outer(zoom, (1, 1)), np.outer(shift, (1, 0)))
        return warped_views(batch, np.broadcast_to(maps, (len(batch), *maps.shape)))

    def _poses(self) -> Array:
        """Degrees, slant, zoom and shift for each view."""
        angles = [*(360 * step / self.count for step in range(self.count)), *self.angles]
        poses = [(angle, 0.0, 1.0, 0.0) for angle in angles]
        poses += [(0, 0, zoom, 0) for zoom in self.zooms]
        poses += [(0, slant, 1, 0) for slant in self.slants]
        poses += [(0, 0, 1, shift) for shift in self.shifts]
        return np.array(poses)
