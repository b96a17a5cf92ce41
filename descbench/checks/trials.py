"""Running one plugin on its own for `check`: making its input, and laying out its output in one form for all kinds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from descbench.arrays import Array
from descbench.batches import Batch, Regions, Rows, offsets_of
from descbench.flow import Flow
from descbench.hashing import digest, keyed_rng
from descbench.plugin import Plugin
from descbench.recipe import DEFAULT_METHOD, Branch, load_recipe
from descbench.registry import create
from descbench.samples import ArraySource, Sample
from descbench.specs import Spec
from descbench.stages import Classifier, Descriptor, Detector, Encoder, Preparation, Views
from descbench.tasks import Condition
from descbench.training import Training

_GRID = 6


class ShapeError(ValueError):
    """The output does not have the form that the stage's contract gives."""


@dataclass(frozen=True, eq=False)
class Field:
    """One array of a plugin's output, cut into a piece for each crop."""

    name: str
    pieces: list[Array]
    dtype: type = np.float32


@dataclass(frozen=True, eq=False)
class Trial:
    """A plugin and the stages that feed it. An encoder gets local rows or, if not `local`, one row a crop."""

    plugin: Plugin
    prepare: Preparation
    detector: Detector
    local: bool = True

    @staticmethod
    def of(plugin: Plugin, branch: Branch | None = None) -> Trial:
        """A detector or a descriptor is fed as in its branch; without one, as in the default method."""
        if branch and isinstance(plugin, Detector | Descriptor):
            return Trial(plugin, branch.prepare, branch.detector)
        default, wants = load_recipe(DEFAULT_METHOD).branches[0], dict(getattr(plugin, "wants", {}))
        detector = Spec.parse(str(wants.pop("detector", default.detector.name)))
        return Trial(plugin, default.prepare.clone(**wants), create("detector", detector.name, **detector.values))

    def inputs(self, samples: Sequence[Sample]) -> Flow:
        """What the plugin would get for these crops, in arrays of its own."""
        samples = [Sample(sample.id, ArraySource(sample.pixels().copy())) for sample in samples]
        if isinstance(self.plugin, Preparation | Condition):
            return Flow(samples)
        batch = self.prepare.prepare(samples)
        if isinstance(self.plugin, Descriptor):
            return Flow(batch=batch, regions=self.detector.detect(batch))
        if isinstance(self.plugin, Encoder) and self.local:
            return Flow(channels=[_cells(batch.images), _cells(1 - batch.images)])
        if isinstance(self.plugin, Encoder | Classifier):
            return Flow(channels=[Rows.of(batch.images[:, ::_GRID, ::_GRID].reshape(len(batch), -1).copy())])
        return Flow(batch=batch)

    def fitted(self, flow: Flow, training: Training) -> Trial:
        plugin: Any = self.plugin.clone()
        if isinstance(plugin, Classifier):
            plugin.fit(flow.vectors(), training)
        elif isinstance(plugin, Encoder) and plugin.learns:
            plugin.fit_channels(flow.channels, training)
        elif plugin.kind in ("detector", "descriptor") and plugin.learns:
            plugin.fit(*filter(None, (flow.batch, flow.regions)), training)
        return replace(self, plugin=plugin)

    def run(self, flow: Flow, n_classes: int) -> list[Field]:
        plugin, count = self.plugin, len(flow)
        if isinstance(plugin, Condition):
            return [_picture_field([plugin.apply(s, keyed_rng(s.id), "characters") for s in flow.samples])]
        if isinstance(plugin, Preparation):
            shape = (plugin.size, plugin.size, 3) if plugin.colour else (plugin.size, plugin.size)
            return _batch_fields(plugin.prepare(flow.samples), count, 1, shape)
        if isinstance(plugin, Classifier):
            return [_score_field(plugin.predict(flow.vectors()), count, n_classes)]
        if isinstance(plugin, Encoder):
            return _row_fields(plugin.transform_channels(flow.channels), count)
        assert flow.batch is not None
        if isinstance(plugin, Views):
            return _view_fields(plugin, flow.batch)
        if isinstance(plugin, Detector):
            regions = _of_type(plugin.detect(flow.batch), Regions)
            return [_field("boxes", regions.boxes, _offsets(regions.offsets, count), (6,))]
        assert isinstance(plugin, Descriptor) and flow.regions is not None
        return _row_fields(plugin.describe(flow.batch, flow.regions), count)


def fingerprint(flow: Flow) -> str:
    """Changes if any array of the input does."""
    holders = [holder for holder in (flow.batch, flow.regions, *flow.channels) if holder is not None]
    arrays = [value for holder in holders for value in vars(holder).values() if isinstance(value, np.ndarray)]
    return digest(arrays, [sample.pixels() for sample in (flow.batch.samples if flow.batch else flow.samples)])


def _cells(images: Array) -> Rows:
    """Local rows as a descriptor might give them: a thinned copy of each cell that is not flat."""
    count, side = len(images), images.shape[1] // _GRID
    cells = images.reshape(count, _GRID, side, _GRID, side)[:, :, ::2, :, ::2].swapaxes(2, 3)
    cells = cells.reshape(count, _GRID**2, -1)
    axis = (np.arange(_GRID) + 0.5) * 2 / _GRID - 1
    places = np.tile(np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2), (count, 1, 1))
    kept = np.ptp(cells, axis=2) > 0.05
    return Rows.of(cells[kept], offsets_of(kept.sum(axis=1)), places[kept])


def _of_type(value: Any, expected: type) -> Any:
    if not isinstance(value, expected):
        raise ShapeError(f"it gave a {type(value).__name__} where the contract has {expected.__name__}")
    return value


def _offsets(offsets: Array, count: int) -> Array:
    _of_type(offsets, np.ndarray)
    if offsets.shape != (count + 1,) or offsets.dtype.kind != "i" or offsets[0] or (np.diff(offsets) < 0).any():
        raise ShapeError(f"for {count} crops, offsets must be {count + 1} integers that rise from 0")
    return offsets


def _field(name: str, values: Array, offsets: Array, tail: tuple[int, ...], dtype: type = np.float32) -> Field:
    if _of_type(values, np.ndarray).shape != (offsets[-1], *tail):
        raise ShapeError(f"{name} are {values.shape}, not {(int(offsets[-1]), *tail)}")
    return Field(name, np.split(values.copy(), offsets[1:-1]), dtype)


def _row_fields(output: Any, count: int) -> list[Field]:
    fields = []
    for rows in output if isinstance(output, list | tuple) else [output]:
        offsets = _offsets(_of_type(rows, Rows).offsets, count)
        if np.ndim(rows.values) != 2 or (offsets[-1] and not rows.values.size):
            raise ShapeError(f"values are {np.shape(rows.values)}, not (rows, length)")
        tails = {"values": rows.values.shape[1:], "positions": (2,), "weights": ()}
        fields += [_field(name, getattr(rows, name), offsets, tail) for name, tail in tails.items()]
    if not fields:
        raise ShapeError("it gave no channel of rows")
    return fields


def _batch_fields(batch: Batch, count: int, each: int, shape: tuple[int, ...]) -> list[Field]:
    offsets = np.arange(count + 1) * each
    if len(_of_type(batch, Batch).samples) != count * each:
        raise ShapeError(f"the batch lists {len(batch.samples)} samples, not {count * each}")
    return [_field("images", batch.images, offsets, shape), _field("sizes", batch.sizes, offsets, (2,))]


def _view_fields(views: Views, batch: Batch) -> list[Field]:
    before = batch.images.copy()
    expanded = views.expand(batch, [keyed_rng(sample.id) for sample in batch.samples])
    fields = _batch_fields(expanded, len(batch), views.n_views, before.shape[1:])
    if (abs(expanded.images[:: views.n_views] - before) > 1e-5).any():
        raise ShapeError("each crop's first view must be the crop itself")
    return fields


def _score_field(scores: Array, count: int, n_classes: int) -> Field:
    field = _field("scores", scores, np.arange(count + 1), (n_classes,), np.floating)
    if (scores < 0).any() or (abs(scores.sum(axis=1) - 1) > 1e-3).any():
        raise ShapeError("each row of scores must be probabilities: none negative, and 1 in all")
    return field


def _picture_field(pictures: list[Array]) -> Field:
    for picture in pictures:
        if _of_type(picture, np.ndarray).ndim < 2 or picture.shape[2:] not in ((), (3,)) or not picture.size:
            raise ShapeError(f"pixels are {picture.shape}, not (height, width) or (height, width, 3)")
    return Field("pixels", [picture.copy() for picture in pictures], np.uint8)
