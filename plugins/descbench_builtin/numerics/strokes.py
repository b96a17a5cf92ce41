"""A character's strokes (Yi and Tian, IEEE TIP 2014): width and orientation along its boundary, and its stroke map.

The paper takes a sample's tangent from a line or a parabola through it and its two neighbours. With evenly spaced
samples either is parallel to the chord between the neighbours, so the chord serves for both.
"""

from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels
from descbench_builtin.numerics.contour_evolution import evolve
from descbench_builtin.numerics.gradients import blur, gaussian_taps

ORIENTATIONS = 4
CHANNELS = ORIENTATIONS + 1
"""A stroke map has the skeleton by orientation (level, falling, upright, rising), then the junction sections."""
_LEAST_SAMPLES = 3
_WIDEST = 2.5


@dataclass(frozen=True, eq=False)
class Strokes:
    """The boundary's `polygons`, and one entry for each sample on them.

    `points` are x, y with the first pixel's centre at 0; `normals` point into the ink; `widths` are 0 where no boundary
    lies opposite. Samples that are not `in_stroke` make up the junction sections.
    """

    polygons: list[Floats]
    points: Array
    normals: Array
    widths: Array
    in_stroke: Array

    @property
    def orientations(self) -> Array:
        """From 0 to pi, from +x towards +y."""
        return np.asarray(np.arctan2(-self.normals[:, 0], self.normals[:, 1]) % np.pi)

    @property
    def skeleton(self) -> Array:
        """The middle of each sample's way across the ink."""
        return np.asarray(self.points + self.normals * np.maximum(self.widths - 1, 0)[:, None] / 2)


def find_strokes(
    ink: Pixels, samples: int = 128, relevance: float = 1.0, width_gap: float = 3.0, angle_gap: float = np.pi / 8
) -> Strokes:
    """The strokes of a mask. A sample is in a stroke if it agrees with a neighbour within the two gaps."""
    polygons, counts = _share_out(_polygons(ink, relevance), samples)
    if not polygons:
        return Strokes([], np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0), np.zeros(0, bool))
    sides = np.concatenate([np.hstack([polygon, np.roll(polygon, -1, axis=0)]) for polygon in polygons])
    points = np.concatenate([_evenly(polygon, count) for polygon, count in zip(polygons, counts, strict=True)])
    offsets, after = descbench.offsets_of(counts), np.arange(len(points)) + 1
    after[offsets[1:] - 1] = offsets[:-1]
    before = np.argsort(after)
    chords = points[after] - points[before]
    normals = chords[:, ::-1] * (1, -1) / np.maximum(np.hypot(*chords.T), 1e-9)[:, None]
    widths = _widths(points, normals, sides)
    parallel = np.abs((normals * normals[after]).sum(axis=1)) >= np.cos(angle_gap)
    agrees = parallel & (np.abs(widths - widths[after]) <= width_gap)
    # A stroke's blunt end agrees with itself too, but looks along the stroke instead of across it.
    across = (widths > 0) & (widths <= _WIDEST * np.median(widths))
    descbench.count(len(points) * (6 * len(sides) + 20))
    return Strokes(polygons, points, normals, widths, (agrees | agrees[before]) & across)


def stroke_map(strokes: Strokes, side: int, sigma: float) -> Floats:
    """(side, side, CHANNELS), of length 1 or 0: the strokes stretched to fill the map, and blurred by `sigma` cells."""
    votes, spread = np.zeros((2, side, side * CHANNELS), np.float32)
    if len(strokes.points):
        low, high = strokes.points.min(axis=0), strokes.points.max(axis=0)
        places = np.where(strokes.in_stroke[:, None], strokes.skeleton, strokes.points)
        places = np.clip((places - low) / np.maximum(high - low, 1), 0, 1) * (side - 3) + 1
        _vote(places, strokes.orientations * ORIENTATIONS / np.pi, strokes.in_stroke, votes.reshape(side, side, -1))
    taps = gaussian_taps(sigma)
    blur(votes, taps, CHANNELS, spread)
    descbench.count(8 * len(strokes.points) + spread.size * (2 * len(taps) + 2))
    return np.asarray(np.sqrt(spread / max(spread.sum(), 1e-9)).reshape(side, side, CHANNELS))


def _polygons(ink: Pixels, relevance: float) -> list[Floats]:
    """Outlines and holes alike run with the ink on their left, as seen on the screen."""
    import cv2

    contours = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    descbench.count(ink.size)
    return [evolve(contour[:, 0], relevance) for contour in contours if len(contour) >= 3]


def _distances(polygon: Floats) -> Array:
    """How far along the polygon each vertex is, and at the end its perimeter."""
    return np.append(0, np.hypot(*np.diff(polygon, axis=0, append=polygon[:1]).T).cumsum())


def _share_out(polygons: list[Floats], samples: int) -> tuple[list[Floats], Ints]:
    """The polygons that are long enough for a tangent, and their shares of exactly `samples`, by length."""
    lengths = np.array([_distances(polygon)[-1] for polygon in polygons])
    kept = np.flatnonzero(lengths * samples >= _LEAST_SAMPLES * lengths.sum())
    ends = np.floor(lengths[kept].cumsum() * samples / (lengths[kept].sum() or 1) + 0.5).astype(np.int64)
    return [polygons[index] for index in kept], np.diff(ends, prepend=0)


def _evenly(polygon: Floats, count: int) -> Array:
    distances = _distances(polygon)
    wanted = (np.arange(count) + 0.5) * distances[-1] / count
    return np.column_stack([np.interp(wanted, distances, np.append(axis, axis[0])) for axis in polygon.T])


@descbench.kernel
def _widths(points: Array, normals: Array, sides: Floats) -> Array:
    """Outlines run through the centres of the outermost pixels, so the ink is one pixel wider than the ray is long."""
    widths = np.zeros(len(points))
    for sample in range(len(points)):
        nearest, nx, ny = np.inf, normals[sample, 0], normals[sample, 1]
        for side in range(len(sides)):
            ax, ay = sides[side, 0] - points[sample, 0], sides[side, 1] - points[sample, 1]
            ex, ey = sides[side, 2] - sides[side, 0], sides[side, 3] - sides[side, 1]
            leaving = ny * ex - nx * ey  # Positive for a side through which the ray leaves the ink.
            reach, along = ay * ex - ax * ey, ay * nx - ax * ny
            if leaving > 0 and reach > 0 and 0 <= along <= leaving:
                nearest = min(nearest, reach / leaving)
        widths[sample] = nearest + 1 if nearest < np.inf else 0
    return widths


@descbench.kernel
def _vote(places: Array, orientations: Array, in_stroke: Array, votes: Floats) -> None:
    for sample in range(len(places)):
        x, y, low = places[sample, 0], places[sample, 1], int(orientations[sample])
        for row in range(int(y), int(y) + 2):
            for column in range(int(x), int(x) + 2):
                weight = (1 - abs(row - y)) * (1 - abs(column - x))
                if in_stroke[sample]:
                    votes[row, column, low % ORIENTATIONS] += weight * (low + 1 - orientations[sample])
                    votes[row, column, (low + 1) % ORIENTATIONS] += weight * (orientations[sample] - low)
                else:
                    votes[row, column, ORIENTATIONS] += weight
