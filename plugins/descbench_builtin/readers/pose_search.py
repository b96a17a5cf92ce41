"""Finding the poses in which a word reads best, by the reader's own confidence and without a lexicon.

The crop is read as it is. If that leaves doubt, it is also read wider, and along its text line both ways up. The best
poses are then tilted, slanted, trimmed, bent and stretched.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from descbench import Array, Floats, Pixels
from descbench_builtin.readers.strips import HEIGHT, ROWS, box_pose, cut_strip, shrunk
from descbench_builtin.readers.text_line import text_line

_CENTRE, _ALONG, _DOWN, _TAPER, _BEND = range(5)
_STRETCH = 1.3
_WIDEST = 64
"""No starting pose is widened past this many columns: a long crop is not a foreshortened one."""
_KEPT = 10
_UPRIGHT_BONUS, _SAMENESS_COST = 1.0, 0.7


@dataclass(frozen=True, eq=False)
class Look:
    """`pose` lies in `picture`; `stretch` widens the strip."""

    picture: Floats
    pose: Array
    stretch: float = _STRETCH

    @property
    def aspect(self) -> float:
        return float(np.hypot(*self.pose[:, _ALONG]) / np.hypot(*self.pose[:, _DOWN]))

    @property
    def columns(self) -> float:
        return ROWS * self.stretch * self.aspect

    @property
    def rightwards(self) -> bool:
        return bool(self.pose[0, _ALONG] > 0)

    @property
    def upright(self) -> bool:
        return bool(self.pose[0, _ALONG] > abs(self.pose[1, _ALONG]))

    def strip(self) -> Floats:
        return cut_strip(self.picture, self.pose, self.columns)

    def widened(self, factor: float) -> Look:
        return replace(self, stretch=self.stretch * factor)

    def moved(self, *changes: tuple[int, float, int]) -> Look:
        """Each change adds to one term of the pose a multiple of another."""
        pose = self.pose.copy()
        for target, share, source in changes:
            pose[:, target] += share * self.pose[:, source]
        return replace(self, pose=pose)

    def neighbours(self) -> Iterator[Look]:
        for sign in (-1, 1):
            yield self.moved((_ALONG, sign * 0.4, _DOWN), (_DOWN, -0.15, _DOWN))
            yield self.moved((_DOWN, sign * 0.3 / self.aspect, _ALONG))
            yield self.moved((_CENTRE, sign * 0.15, _DOWN), (_DOWN, -0.15, _DOWN))
            yield self.moved((_BEND, sign * 0.4, _DOWN), (_CENTRE, -sign * 0.2, _DOWN), (_DOWN, -0.1, _DOWN))
            yield self.widened(1.35**sign)
        yield self.moved((_DOWN, 0.2, _DOWN), (_ALONG, 0.3 / self.aspect, _ALONG))


@dataclass(frozen=True, eq=False)
class Reading:
    """`probabilities` is (columns, classes); `evidence` grows with each letter that is read with confidence."""

    look: Look
    probabilities: Floats
    evidence: float
    sure: bool


def best_readings(pixels: Pixels, read: Callable[[Sequence[Look]], list[Reading]], rounds: int) -> list[Reading]:
    """The most promising readings, best first. With no rounds the crop is read only as it is."""
    height, width = pixels.shape[:2]
    readings = read([_look(pixels, width / 2, height / 2, width + height / 8, height, 0)])
    if readings[0].sure or not rounds:
        return readings
    readings += read(_other_starts(pixels, readings[0].look))
    tried: list[Reading] = []
    while len(tried) < rounds and not _next_best(readings, []).sure:
        tried.append(_next_best(readings, tried))
        readings += read(list(tried[-1].look.neighbours()))
    kept: list[Reading] = []
    while len(kept) < min(len(readings), _KEPT):
        kept.append(_next_best(readings, kept))
    return kept


def _look(pixels: Pixels, x: float, y: float, length: float, height: float, angle: float) -> Look:
    picture = shrunk(pixels, 1.25 * HEIGHT / height)
    scales = np.array(picture.shape[::-1]) / pixels.shape[1::-1]
    return Look(picture, box_pose(x, y, length, height, angle) * scales[:, None])


def _other_starts(pixels: Pixels, plain: Look) -> list[Look]:
    line = text_line(pixels)
    along = _look(pixels, line.x, line.y, line.length + 0.4 * line.height, 1.25 * line.height, line.angle)
    from_the_side = [_with_upright_stems(along)] if along.upright else []
    wider = [look.widened(factor) for look in (plain, *from_the_side) for factor in (1.5, 2.2)]
    turned = along.moved((_ALONG, -2, _ALONG), (_DOWN, -2, _DOWN))
    return [along, turned, *from_the_side, *(look for look in wider if look.columns < _WIDEST)]


def _with_upright_stems(look: Look) -> Look:
    pose, down = look.pose.copy(), look.pose[:, _DOWN]
    pose[:, _DOWN] = 0, down @ down / down[1]
    return replace(look, pose=pose)


def _next_best(readings: Sequence[Reading], taken: Sequence[Reading]) -> Reading:
    """Most words are upright, and each pose that is taken makes others that run the same way less interesting."""
    rightwards = sum(reading.look.rightwards for reading in taken)

    def merit(reading: Reading) -> float:
        alike = rightwards if reading.look.rightwards else len(taken) - rightwards
        return reading.evidence + _UPRIGHT_BONUS * reading.look.upright - _SAMENESS_COST * alike

    return max((reading for reading in readings if reading not in taken), key=merit)
