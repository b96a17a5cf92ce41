"""Turning a crop in its plane, the test of Zhou's paper. The result is a square whose side ignores the angle."""

import math

import numpy as np

import descbench
from descbench_builtin.numerics import canvas

# Turning a smaller square would blur it by an amount that depends on the angle.
_SMALLEST_SIDE = 96
_LARGEST_SIDE = 1024


class Rotate(descbench.Condition):
    """Turn the crop about its centre, by a fixed or a uniformly random angle."""

    name = "rotate"
    suite = ("rotate[angle=15,30,45,90,180]", "rotate")
    moves_text = True
    angle: float | None = descbench.param(
        None, "Degrees, anticlockwise; none draws a uniform angle for each crop.", ge=-360, le=360
    )

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        radians = math.radians(rng.uniform(0, 360) if self.angle is None else self.angle)
        picture, side = _bordered_word(sample.pixels()) if task == "words" else _stretched(sample.pixels())
        width, height = canvas.size_of(picture)
        to_centre = canvas.translation(width / 2, height / 2)
        to_source = to_centre @ canvas.turn(radians) @ canvas.translation(-side / 2, -side / 2)
        return canvas.warped(picture, to_source, (side, side))


def _stretched(crop: descbench.Pixels) -> tuple[descbench.Pixels, int]:
    side = min(max(*crop.shape[:2], _SMALLEST_SIDE), _LARGEST_SIDE)
    return canvas.resized(crop, (side, side)), side


def _bordered_word(crop: descbench.Pixels) -> tuple[descbench.Pixels, int]:
    """The word fading into its background colour, and the side of a square that holds it at any angle.

    Replicated edges would draw each letter that touches the border out into a streak across the whole square.
    """
    scale = min(_LARGEST_SIDE / math.hypot(*crop.shape[:2]), 1)
    width, height = (max(round(length * scale), 1) for length in canvas.size_of(crop))
    word = np.atleast_3d(canvas.resized(crop, (width, height)))
    background = np.median(np.concatenate([word[0], word[-1], word[:, 0], word[:, -1]]), axis=0)
    reach = max(min(width, height) // 4, 2)
    kept = np.pad(np.ones((height, width)), reach, "linear_ramp")[..., None]
    faded = background + kept * (canvas.cut(word, -reach, -reach, width + reach, height + reach) - background)
    return canvas.rounded(faded if crop.ndim == 3 else faded[..., 0]), math.ceil(math.hypot(width, height))
