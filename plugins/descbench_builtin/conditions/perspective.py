"""Seeing a crop from the side, through a pinhole camera that is one and a half crop widths away."""

import math

import numpy as np

import descbench
from descbench_builtin.numerics import canvas

_DISTANCE = 3.0
_CORNERS = np.array([[-1, 1, -1, 1], [-1, -1, 1, 1], [1, 1, 1, 1]])


class Perspective(descbench.Condition):
    """Tilt the crop away from the camera and box it tightly again, at its old size."""

    name = "perspective"
    suite = ("perspective[angle=30,45,60]",)
    moves_text = True
    angle: float = descbench.param(45.0, "Degrees between the line of sight and the surface's normal.", ge=0, le=65)

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        crop = sample.pixels()
        # A word tilts about its upright axis, as a shop sign does; about any other, its line would leave the level.
        direction = math.pi * int(rng.integers(2)) if task == "words" else rng.uniform(0, 2 * math.pi)
        tilt = math.radians(self.angle)
        projection = np.array([[math.cos(tilt), 0, 0], [0, 1, 0], [math.sin(tilt) / _DISTANCE, 0, 1]])
        view = canvas.turn(direction) @ projection @ canvas.turn(-direction)
        seen = view @ _CORNERS
        low, high = (seen[:2] / seen[2]).min(axis=1), (seen[:2] / seen[2]).max(axis=1)
        size = np.array(canvas.size_of(crop))
        to_view = canvas.translation(*low) @ np.diag([*(high - low) / size, 1])
        to_pixels = np.diag([*size / 2, 1]) @ canvas.translation(1, 1)
        return canvas.warped(crop, to_pixels @ np.linalg.inv(view) @ to_view, canvas.size_of(crop))
