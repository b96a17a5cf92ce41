"""The encoder for a descriptor that nothing is known about: any (m, d) rows in, one row a crop out."""

from __future__ import annotations

from typing import Any

import numpy as np

import descbench
from descbench import Floats, Rows, Training, param
from descbench_builtin.encoders.bow import BagOfWords

_COMPARABLE_SPREADS = 10.0
"""Columns whose spreads are within this factor of the typical one are taken to share a unit, and keep their ratios."""


class Auto(descbench.Encoder):
    """Passes one row a crop through, and makes a bag of words of any other number; evens out mixed scales."""

    name = "auto"
    words: int = param(512, "Words in the vocabulary, if one is needed.", ge=1, le=65536)
    rescale: bool = param(True, "Standardise the columns if their spreads differ by orders of magnitude.")

    mean_: Floats | None
    scale_: Floats | None
    bag_: BagOfWords | None

    @property
    def fit_rows(self) -> int:
        # Thinning must leave at least two rows of a crop that has several.
        return max(100 * self.words, 4 * (self.fit_samples or 0))

    def fit(self, rows: Rows, training: Training) -> None:
        self.mean_ = self.scale_ = self.bag_ = None
        local = bool((rows.counts != 1).any())
        if len(rows.values):
            mean, spread = rows.values.mean(axis=0, dtype=np.float64), rows.values.std(axis=0, dtype=np.float64)
            if self.rescale and _mixed_scales(rows.values):
                self.mean_, self.scale_ = mean.astype(np.float32), _inverse(spread)
            elif local and spread.any():
                self.mean_, self.scale_ = mean.astype(np.float32), _inverse(np.full_like(spread, spread.max()))
        if local:
            self.bag_ = BagOfWords(words=self.words, assignment="soft", norm="sqrt")
            self.bag_.fit(self._scaled(rows), training)

    def transform(self, rows: Rows) -> Rows:
        descbench.count(0)
        if self.bag_ is not None:
            return self.bag_.transform(self._scaled(rows))
        if (rows.counts != 1).any():
            raise descbench.InputError(
                f"every training crop had one row, but this one has {rows.counts[rows.counts != 1][0]}. "
                "Return one row for every crop, or name the encoder bow in a recipe."
            )
        return self._scaled(rows)

    def facts(self) -> dict[str, Any]:
        copies = [copy.state for copy in getattr(self, "copies_", [self])]
        return {"encoding": ", ".join("none" if copy["bag_"] is None else "bag of words" for copy in copies)}

    def _scaled(self, rows: Rows) -> Rows:
        if self.mean_ is None or self.scale_ is None or not len(rows.values):
            return rows
        descbench.count(rows.values.size)
        return rows.with_values((rows.values - self.mean_) * self.scale_)


def _mixed_scales(values: Floats) -> bool:
    """Judged by each column's range, which a rarely filled histogram bin shares with its neighbours."""
    ranges = values.max(axis=0).astype(np.float64) - values.min(axis=0)
    ranges = ranges[ranges > 0]
    return bool(len(ranges) and ranges.max() > _COMPARABLE_SPREADS * np.quantile(ranges, 0.25, method="lower"))


def _inverse(spread: descbench.Array) -> Floats:
    return (1 / np.where(spread > 1e-30, spread, 1)).astype(np.float32)
