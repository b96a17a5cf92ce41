"""Stroke configuration (Yi and Tian, IEEE TIP 2014): a character's stroke map, aligned to each class's mean map.

A region is stretched to 128 x 128 and gives one row: its least alignment energy against each class, then its own map,
side x side x 5, under the transform of the best fit. The paper learns the means from rendered glyphs, but does not say
how a photograph is segmented or what the classifier sees, so those two steps are ours.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np

import descbench
from descbench import Array, Batch, Floats, Pixels, Regions, Rows, Training
from descbench_builtin.datasets import glyphs
from descbench_builtin.numerics.gradients import grey
from descbench_builtin.numerics.ink import ink_mask
from descbench_builtin.numerics.stroke_alignment import Transforms, aligned_mean
from descbench_builtin.numerics.strokes import CHANNELS, ORIENTATIONS, Strokes, find_strokes, stroke_map
from descbench_builtin.preparations.resize import stretch

_PATCH = 128
_GLYPH_EM, _GLYPH_MARGIN = 64, 6
_MAPS_AT_ONCE = 32
_ORIENTATION_COLOURS = np.array([(1, 0.2, 0.2), (0.9, 0.8, 0), (0.1, 0.9, 0.3), (0.3, 0.5, 1)], np.float32)


class StrokeConfiguration(descbench.Descriptor):
    """Stroke maps from a character's boundary, aligned to each class's mean."""

    name = "strokes"
    uses_labels = True
    wants = {"size": _PATCH}  # noqa: RUF012
    source: Literal["fonts", "crops"] = descbench.param(
        "fonts", "What class means are learnt from. A class that the fonts lack always uses its training crops."
    )
    smoothing: float = descbench.param(1.5, "Sigma of a Gaussian blur before thresholding, in pixels.", ge=0, le=16)
    relevance: float = descbench.param(1.0, "Contour evolution keeps vertices this relevant, in pixels.", ge=0)
    samples: int = descbench.param(128, "Points sampled on the boundary.", ge=8, le=2048)
    width_gap: float = descbench.param(3.0, "Neighbours in a stroke differ in width by at most this, in pixels.", ge=0)
    angle_gap: float = descbench.param(22.5, "And in orientation by at most this, in degrees.", ge=0, le=90)
    side: int = descbench.param(12, "Cells along each side of a stroke map.", ge=4, le=32)
    spread: float = descbench.param(0.7, "Sigma of the stroke map's blur, in cells.", ge=0, le=8)
    stiffness: float = descbench.param(1.0, "Weight of a transform's size in the alignment energy.", ge=0, le=1000)

    means_: Floats
    classes_: list[str]
    from_fonts_: int

    @property
    def fit_samples(self) -> int | None:
        return 4096

    def fit(self, batch: Batch, regions: Regions, training: Training) -> None:
        self.classes_, self.from_fonts_ = list(training.classes), 0
        self.means_ = np.zeros((len(self.classes_), self.side**2 * CHANNELS), np.float32)
        for number, label in enumerate(self.classes_):
            if rendered := (_glyph_masks(label) if self.source == "fonts" else []):
                maps = self._maps(rendered)
                self.from_fonts_ += 1
            else:
                own = np.flatnonzero(training.labels == number)[:_MAPS_AT_ONCE]
                maps = self._maps(self._masks(batch.take(own), regions.take(own)))[:_MAPS_AT_ONCE]
            if len(maps):
                self.means_[number] = aligned_mean(maps, self._transforms)[0]

    def describe(self, batch: Batch, regions: Regions) -> Rows:
        maps = self._maps(self._masks(batch, regions))
        values = np.empty((len(maps), sum(self.means_.shape)), np.float32)
        for first in range(0, len(maps), _MAPS_AT_ONCE):
            values[first : first + _MAPS_AT_ONCE] = np.hstack(self._aligned(maps[first : first + _MAPS_AT_ONCE]))
        return Rows.of(values, regions.offsets, regions.positions(batch))

    def facts(self) -> dict[str, Any]:
        return {"classes from fonts": self.from_fonts_, "classes from crops": len(self.classes_) - self.from_fonts_}

    def pictures(self, batch: Batch) -> dict[str, Array]:
        ink = ink_mask(_patch(_levels(batch)[0]), self.smoothing)
        maps = self._maps([ink])
        energies, aligned = self._aligned(maps)
        best = int(energies.argmin())
        return {
            "ink": ink.astype(np.float32),
            "strokes (green), junctions (red), skeleton": _drawing(self._strokes(ink)),
            "stroke map, coloured by orientation": self._coloured(maps),
            "aligned": self._coloured(aligned),
            f"nearest class mean: {self.classes_[best]}": self._coloured(self.means_[best]),
        }

    @cached_property
    def _transforms(self) -> Transforms:
        return Transforms.of(self.side, self.stiffness)

    def _masks(self, batch: Batch, regions: Regions) -> Iterator[Pixels]:
        levels, centres, extents = _levels(batch), regions.boxes[:, :2], regions.boxes[:, 2:4]
        starts = np.clip(np.round(centres - extents / 2), 0, np.array(levels.shape[:0:-1]) - 1).astype(int)
        stops = np.maximum(np.round(centres + extents / 2).astype(int), starts + 1)
        owners = np.repeat(np.arange(len(regions)), np.diff(regions.offsets))
        for owner, (left, top), (right, bottom) in zip(owners, starts, stops, strict=True):
            yield ink_mask(_patch(levels[owner, top:bottom, left:right]), self.smoothing)

    def _strokes(self, ink: Pixels) -> Strokes:
        return find_strokes(ink, self.samples, self.relevance, self.width_gap, np.radians(self.angle_gap))

    def _maps(self, masks: Iterable[Pixels]) -> Floats:
        maps = [stroke_map(self._strokes(ink), self.side, self.spread) for ink in masks]
        return np.array(maps, np.float32).reshape(-1, self.side, self.side, CHANNELS)

    def _aligned(self, maps: Floats) -> tuple[Floats, Floats]:
        """(n, classes) least energies, and each map as it best fits any class."""
        moved = self._transforms.apply(maps)
        energies = self._transforms.energies(moved, self.means_)
        return energies.min(axis=0).T, moved[energies.min(axis=1).argmin(axis=0), :, np.arange(len(maps))]

    def _coloured(self, values: Floats) -> Floats:
        picture = values.reshape(self.side, self.side, CHANNELS)[..., :ORIENTATIONS] ** 2 @ _ORIENTATION_COLOURS
        return np.asarray(picture / max(picture.max(), 1e-9))


def _levels(batch: Batch) -> Pixels:
    return (grey(batch.images) * 255 + 0.5).astype(np.uint8)


def _patch(crop: Pixels) -> Floats:
    patch = np.empty((_PATCH, _PATCH, 1), np.float32)
    descbench.count(stretch(crop, patch))
    return patch[..., 0]


def _glyph_masks(label: str) -> list[Pixels]:
    fonts = [font for font in glyphs.FONTS if len(label) == 1 and not label.isspace() and glyphs.covers(font, label)]
    inks = [np.pad(glyphs.glyph_mask(label, font, _GLYPH_EM, weight=1), _GLYPH_MARGIN) for font in fonts]
    return [(_patch(ink) > 0.5).astype(np.uint8) for ink in inks]


def _drawing(strokes: Strokes, zoom: int = 3) -> Floats:
    from PIL import Image, ImageDraw

    picture = Image.new("RGB", (_PATCH * zoom, _PATCH * zoom), "white")
    pen = ImageDraw.Draw(picture)
    for polygon in strokes.polygons:
        pen.polygon(((polygon + 0.5) * zoom).ravel().tolist(), outline="grey")
    dots = {"blue": strokes.skeleton[strokes.in_stroke], "green": strokes.points[strokes.in_stroke]}
    for colour, points in (dots | {"red": strokes.points[~strokes.in_stroke]}).items():
        for centre in ((points + 0.5) * zoom).tolist():
            pen.circle(centre, zoom, colour)
    return np.asarray(picture, np.float32) / np.float32(255)
