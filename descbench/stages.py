"""The contracts of a method's stages.

A stage works on whole batches, never changes its input, and gives a sample the same output whatever shares its batch.
It reports its multiply-adds with `descbench.count`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np

from descbench.arrays import Array, Floats
from descbench.batches import Batch, Regions, Rows
from descbench.plugin import Plugin, param
from descbench.samples import Sample
from descbench.training import Training

INVARIANCES = ("rotation", "inversion", "contrast")


class Stage(Plugin):
    uses_labels: ClassVar[bool] = False
    """Whether `fit` reads the labels. Validation refits such a stage in each fold."""

    @property
    def learns(self) -> bool:
        """Whether the stage must be fitted; by default, whether its class defines `fit`."""
        methods = [getattr(type(self), name, None) for name in ("fit", "fit_channels")]
        return any(method is not None and method.__module__ != __name__ for method in methods)

    @property
    def fit_samples(self) -> int | None:
        """At most about this many training crops, a seeded draw, are shown to `fit`; None shows all."""
        return 2048

    @property
    def fit_rows(self) -> int | None:
        """Each crop's local rows are thinned so that about this many reach `fit`, a channel; None keeps all."""
        return None

    @property
    def invariances(self) -> Sequence[str]:
        """Claims that `descbench check` tests: any of "rotation", "inversion" and "contrast"."""
        return ()


class Preparation(Stage):
    """Crops of any size to one array."""

    kind = "preparation"
    size: int = param(48, "Side of the prepared image in pixels.", ge=4, le=1024)
    colour: bool = param(False, "Keep red, green and blue instead of turning to grey.")

    def prepare(self, samples: Sequence[Sample]) -> Batch:
        raise NotImplementedError


class Views(Stage):
    """Several versions of each crop: a recipe's `augment` for training, its `search` for prediction."""

    kind = "views"
    pool: Literal["mean", "max"] = param("mean", "In a pose search, how the views' class scores are combined.")

    @property
    def n_views(self) -> int:
        raise NotImplementedError

    def expand(self, batch: Batch, rngs: Sequence[np.random.Generator]) -> Batch:
        """`n_views` images for each crop in turn, the first unaltered. `rngs` has a generator for each crop."""
        raise NotImplementedError


class Detector(Stage):
    """Prepared crops to regions."""

    kind = "detector"

    def fit(self, batch: Batch, training: Training) -> None:
        """Learn from training crops, if there is anything to learn."""

    def detect(self, batch: Batch) -> Regions:
        raise NotImplementedError


class Descriptor(Stage):
    """Regions to rows."""

    kind = "descriptor"
    wants: ClassVar[dict[str, object]] = {}
    """Settings for a recipe that leaves them open: the preparation's `size` and `colour`, and a `detector`'s name."""
    measured: ClassVar[bool] = True
    """False if the real work was done elsewhere, so that no time can be reported."""

    def fit(self, batch: Batch, regions: Regions, training: Training) -> None:
        """Learn from training crops, if there is anything to learn."""

    def describe(self, batch: Batch, regions: Regions) -> Rows | Sequence[Rows]:
        """Usually a row for each region. A sequence holds several channels, each encoded on its own."""
        raise NotImplementedError

    def pictures(self, batch: Batch) -> dict[str, Array]:
        """For `descbench show --image`: by title, images of what the descriptor sees in a batch of one crop."""
        return {}


class Encoder(Stage):
    """Rows to fewer or better rows. Encoders chain; the last leaves one row a sample.

    Define `fit` and `transform` for one channel, and each channel gets its own fitted copy. One that works across
    channels defines `fit_channels` and `transform_channels` instead.
    """

    kind = "encoder"
    checkpoint: ClassVar[bool] = False
    """True if the output is a few costly rows a crop, worth caching although it is not yet one row a sample."""
    copies_: list[Encoder]

    def fit(self, rows: Rows, training: Training) -> None:
        """Learn from training rows, if there is anything to learn."""

    def transform(self, rows: Rows) -> Rows:
        raise NotImplementedError

    def fit_channels(self, channels: Sequence[Rows], training: Training) -> None:
        if len(channels) == 1:
            self.fit(channels[0], training)
            return
        self.copies_ = [self.clone() for _ in channels]
        for copy, rows in zip(self.copies_, channels, strict=True):
            copy.fit(rows, training)

    def transform_channels(self, channels: Sequence[Rows]) -> Sequence[Rows]:
        copies = getattr(self, "copies_", [self] * len(channels))
        return [copy.transform(rows) for copy, rows in zip(copies, channels, strict=True)]

    def pictures(self, channels: Sequence[Rows]) -> dict[str, Array]:
        """For `descbench show --image`: by title, a value for each input row of one crop, such as its cluster."""
        return {}

    def top_words(self, channels: Sequence[Rows], class_index: int, count: int) -> list[Array]:
        """For `descbench show --image`: the positions, (m, 2), of one crop's rows in each of a class's best words."""
        return []


class Classifier(Stage):
    """One row a sample to a score for each class."""

    kind = "classifier"
    uses_labels = True

    def fit(self, vectors: Floats, training: Training) -> None:
        """Tune on `training.folds`. In a validation fold, some of `training.classes` may have no sample."""
        raise NotImplementedError

    def predict(self, vectors: Floats) -> Floats:
        """(n, classes) probabilities, in the order of `training.classes`."""
        raise NotImplementedError
