"""Running stages on a batch, and holding each to its contract."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from descbench.arrays import Array, Floats
from descbench.batches import Batch, Regions, Rows, offsets_of
from descbench.hashing import digest, keyed_rng
from descbench.meter import charged_to, note
from descbench.samples import Sample
from descbench.stages import Descriptor, Detector, Encoder, Preparation, Stage, Views
from descbench.training import Training


@dataclass(frozen=True, eq=False)
class Flow:
    """A batch on its way through a branch: samples, then images, then regions too, then only rows."""

    samples: Sequence[Sample] = ()
    batch: Batch | None = None
    regions: Regions | None = None
    channels: Sequence[Rows] = ()

    def __len__(self) -> int:
        return len(self.channels[0] if self.channels else self.batch or self.samples)

    def take(self, chosen: Array) -> Flow:
        return Flow(
            [self.samples[index] for index in chosen] if self.samples else (),
            self.batch and self.batch.take(chosen),
            self.regions and self.regions.take(chosen),
            [rows.take(chosen) for rows in self.channels],
        )

    @staticmethod
    def join(parts: Sequence[Flow]) -> Flow:
        if len(parts) == 1:
            return parts[0]
        return Flow(
            [sample for part in parts for sample in part.samples],
            parts[0].batch and Batch.join([part.batch for part in parts if part.batch]),
            parts[0].regions and Regions.join([part.regions for part in parts if part.regions]),
            [Rows.join(channel) for channel in zip(*(part.channels for part in parts), strict=True)],
        )

    def thinned(self, quota: int, rng: np.random.Generator) -> Flow:
        """At most `quota` rows of each sample."""
        channels = []
        for rows in self.channels:
            shuffled = np.argsort(rows.owners + rng.random(len(rows.values)))
            rank = np.arange(len(shuffled)) - np.repeat(rows.offsets[:-1], rows.counts)
            channels.append(rows.select(np.sort(shuffled[rank < quota]), offsets_of(np.minimum(rows.counts, quota))))
        return replace(self, channels=channels)

    def vectors(self) -> Floats:
        """The channels side by side, one row a sample."""
        for rows in self.channels:
            if (rows.counts != 1).any():
                count = rows.counts[rows.counts != 1][0]
                raise ValueError(f"a crop has {count} rows but the classifier needs one; add an encoder such as bow")
        return self.channels[0].values if len(self.channels) == 1 else np.hstack([r.values for r in self.channels])


@dataclass(frozen=True, eq=False)
class Step:
    """A stage in its place in a method. Branches that share a stage share the Step."""

    label: str
    stage: Stage
    seed: int = 0
    kept: bool = False

    @property
    def checkpoint(self) -> bool:
        """Whether the output is cached: the encoder asks for that, or a fit found it small and needed twice."""
        return self.kept or (isinstance(self.stage, Encoder) and self.stage.checkpoint)

    @cached_property
    def digest(self) -> str:
        return digest(self.label, self.stage, self.seed if isinstance(self.stage, Views) else None)

    def run(self, flow: Flow) -> Flow:
        with charged_to(self.label):
            output = self._apply(flow)
            expected = len(flow) * (self.stage.n_views if isinstance(self.stage, Views) else 1)
            for part in (output.batch, output.regions, *output.channels):
                if part is not None and len(part) != expected:
                    raise ValueError(f"wrong shape: it gave output for {len(part)} samples, not {expected}")
            return output

    def fitted(self, flow: Flow, training: Training) -> Step:
        stage = self.stage.clone()
        with charged_to(self.label):
            if isinstance(stage, Encoder):
                stage.fit_channels(flow.channels, training)
            elif isinstance(stage, Descriptor) and flow.batch and flow.regions:
                stage.fit(flow.batch, flow.regions, training)
            elif isinstance(stage, Detector) and flow.batch:
                stage.fit(flow.batch, training)
            require_plain_state(stage)
        return replace(self, stage=stage)

    def _apply(self, flow: Flow) -> Flow:
        stage = self.stage
        if isinstance(stage, Preparation):
            return Flow(batch=stage.prepare(flow.samples))
        if isinstance(stage, Encoder):
            return Flow(channels=_checked(stage.transform_channels(flow.channels)))
        assert flow.batch is not None
        if isinstance(stage, Views):
            return Flow(batch=stage.expand(flow.batch, _SampleRngs(self.seed, flow.batch.samples)))
        if isinstance(stage, Detector):
            regions = stage.detect(flow.batch)
            if not isinstance(regions, Regions) or regions.boxes.shape != (regions.offsets[-1], 6):
                raise ValueError("wrong shape: detect must return Regions whose boxes are (offsets[-1], 6)")
            require_finite(regions.boxes)
            note("share without keypoints", np.diff(regions.offsets) == 0)
            return Flow(batch=flow.batch, regions=regions)
        assert isinstance(stage, Descriptor) and flow.regions is not None
        return Flow(channels=_checked(stage.describe(flow.batch, flow.regions)))


class _SampleRngs(Sequence[np.random.Generator]):
    """A generator for each crop, keyed by its pixels; made on demand, as a fixed pose search needs none."""

    def __init__(self, seed: int, samples: Sequence[Sample]) -> None:
        self.seed, self.samples = seed, samples

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: Any) -> Any:
        return keyed_rng(self.seed, "views", self.samples[index].pixels())


def require_finite(values: Array) -> None:
    if not np.isfinite(values).all():
        raise ValueError("it returned NaN or infinite values")


def require_plain_state(stage: Any) -> None:
    """Refuse a fit that left state where the cache, the workers and model files would lose it."""
    for copy in getattr(stage, "copies_", ()):
        require_plain_state(copy)
    memos = {name for owner in type(stage).__mro__ for name, v in vars(owner).items() if isinstance(v, cached_property)}
    for name in vars(stage).keys() - stage.__getstate__().keys() - memos:
        raise ValueError(
            f"fit set `{name}`; fitted state needs a name that ends in an underscore: `{name.strip('_')}_`"
        )


def _checked(output: Rows | Sequence[Rows]) -> Sequence[Rows]:
    channels = output if isinstance(output, list | tuple) else [output]
    for rows in channels:
        if not isinstance(rows, Rows):
            raise TypeError(f"it returned a {type(rows).__name__}; wrap arrays with descbench.Rows.of")
        if (
            rows.values.ndim != 2
            or len(rows.values) != rows.offsets[-1]
            or (rows.values.size == 0 and rows.offsets[-1])
        ):
            raise ValueError(f"wrong shape: values are {rows.values.shape} for {rows.offsets[-1]} rows")
        if rows.values.dtype != np.float32:
            raise TypeError(f"values are {rows.values.dtype}, not float32")
        require_finite(rows.values)
    return list(channels)  # type: ignore[arg-type]
