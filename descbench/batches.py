"""What stages pass to each other. Each holds a whole batch in a few arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from descbench.arrays import Array, Floats, Ints
from descbench.samples import Sample


def offsets_of(counts: Array | Sequence[int]) -> Ints:
    """Where each sample's rows start, and where the last one's end."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _indices(offsets: Ints, chosen: Array) -> tuple[Ints, Ints]:
    counts = np.diff(offsets)[chosen]
    kept = offsets_of(counts)
    return np.repeat(offsets[:-1][chosen] - kept[:-1], counts) + np.arange(kept[-1]), kept


@dataclass(frozen=True, eq=False)
class Batch:
    """Prepared crops: `images` is (n, height, width) or (n, height, width, 3), from 0 to 1.

    `sizes` is each crop's original (width, height). `shared` is a scratch dict that lives as long as the batch, where
    a descriptor can keep a field that it will need again for another branch's regions.
    """

    images: Floats
    sizes: Floats
    samples: Sequence[Sample]
    shared: dict[Any, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.images)

    def take(self, chosen: Array) -> Batch:
        return Batch(self.images[chosen], self.sizes[chosen], [self.samples[index] for index in chosen])

    @staticmethod
    def join(parts: Sequence[Batch]) -> Batch:
        images, sizes = np.concatenate([p.images for p in parts]), np.concatenate([p.sizes for p in parts])
        return Batch(images, sizes, [sample for part in parts for sample in part.samples])


@dataclass(frozen=True, eq=False)
class Regions:
    """`boxes` is (m, 6): centre x, centre y, width, height, angle in radians, score.

    Sample i owns boxes[offsets[i]:offsets[i + 1]]. Coordinates are in pixels of the prepared image, whose top left
    corner is (0, 0): the first pixel's centre is (0.5, 0.5).
    """

    boxes: Floats
    offsets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @staticmethod
    def repeated(boxes: Array, n_samples: int) -> Regions:
        """The same boxes for each sample."""
        return Regions(np.tile(boxes.astype(np.float32), (n_samples, 1)), offsets_of([len(boxes)] * n_samples))

    def positions(self, batch: Batch) -> Floats:
        """The centres in the form that rows carry: from -1 to 1 across the image."""
        height, width = batch.images.shape[1:3]
        return self.boxes[:, :2] * np.array([2 / width, 2 / height], np.float32) - np.float32(1)

    def take(self, chosen: Array) -> Regions:
        indices, offsets = _indices(self.offsets, chosen)
        return Regions(self.boxes[indices], offsets)

    @staticmethod
    def join(parts: Sequence[Regions]) -> Regions:
        counts = np.concatenate([np.diff(part.offsets) for part in parts])
        return Regions(np.concatenate([part.boxes for part in parts]), offsets_of(counts))


@dataclass(frozen=True, eq=False)
class Rows:
    """One channel of features: `values` is (m, d), and sample i owns rows offsets[i]:offsets[i + 1], possibly none.

    `positions` is (m, 2), x and y from -1 to 1 across the image; `weights` is (m,).
    """

    values: Floats
    offsets: Ints
    positions: Floats
    weights: Floats

    def __len__(self) -> int:
        """The number of samples."""
        return len(self.offsets) - 1

    @staticmethod
    def of(
        values: Array, offsets: Ints | None = None, positions: Array | None = None, weights: Array | None = None
    ) -> Rows:
        """Rows with defaults: one a sample, at the centre, of weight 1."""
        count = len(values)
        return Rows(
            np.asarray(values, np.float32),
            np.arange(count + 1) if offsets is None else offsets,
            np.zeros((count, 2), np.float32) if positions is None else np.asarray(positions, np.float32),
            np.ones(count, np.float32) if weights is None else np.asarray(weights, np.float32),
        )

    @property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ints:
        """The sample that each row belongs to."""
        return np.repeat(np.arange(len(self)), self.counts)

    def with_values(self, values: Array) -> Rows:
        return replace(self, values=np.asarray(values, np.float32))

    def take(self, chosen: Array) -> Rows:
        """The rows of the chosen samples."""
        return self.select(*_indices(self.offsets, chosen))

    def select(self, indices: Ints, offsets: Ints) -> Rows:
        return Rows(self.values[indices], offsets, self.positions[indices], self.weights[indices])

    @staticmethod
    def join(parts: Sequence[Rows]) -> Rows:
        if len(parts) == 1:
            return parts[0]
        # A part without rows may not know its width.
        filled = [part for part in parts if len(part.values)] or parts[:1]
        return Rows(
            np.concatenate([part.values for part in filled]),
            offsets_of(np.concatenate([part.counts for part in parts])),
            np.concatenate([part.positions for part in filled]),
            np.concatenate([part.weights for part in filled]),
        )
