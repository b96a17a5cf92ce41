"""The encoder for a descriptor that nothing is known about: any (m, d) rows in, one row a crop out."""

from __future__ import annotations

from typing import Any

import numpy as np

import descbench
from descbench import Floats, Rows, Training, param
from descbench_builtin.encoders.bow import BagOfWords

_COMPARABLE_RANGES = 10.0
"""Columns whose ranges are within this factor are taken to share a unit, and keep their ratios."""


class Auto(descbench.Encoder):
    """Passes one row a crop through, and makes a soft bag of words of any other number."""

    name = "auto"
    words: int = param(512, "Words in the vocabulary, if one is needed.", ge=1, le=4096)

    bag_: BagOfWords | None
    mean_: Floats
    spread_: Floats

    @property
    def fit_rows(self) -> int:
        # Thinning must leave at least two rows of a crop that has several.
        return max(100 * self.words, 4 * (self.fit_samples or 0))

    def fit(self, rows: Rows, training: Training) -> None:
        if (rows.counts == 1).all():
            self.bag_ = None
            return
        self.mean_, self.spread_ = _scaling(rows.values)
        self.bag_ = BagOfWords(words=self.words, assignment="soft", norm="sqrt")
        self.bag_.fit(self._scaled(rows), training)

    def transform(self, rows: Rows) -> Rows:
        if self.bag_ is not None:
            return self.bag_.transform(self._scaled(rows))
        if (rows.counts != 1).any():
            raise descbench.InputError(
                f"every training crop had one row, but this one has {rows.counts[rows.counts != 1][0]}. "
                "Return one row for every crop, or name the encoder bow in a recipe."
            )
        descbench.count(0)
        return rows

    def facts(self) -> dict[str, Any]:
        copies = [copy.state for copy in getattr(self, "copies_", [self])]
        return {"encoding": ", ".join("none" if copy["bag_"] is None else "bag of words" for copy in copies)}

    def _scaled(self, rows: Rows) -> Rows:
        if not len(rows.values):
            return rows
        descbench.count(rows.values.size)
        return rows.with_values((rows.values - self.mean_) / self.spread_)


def _scaling(values: Floats) -> tuple[Floats, Floats]:
    """What to subtract and what to divide by: each column's own spread if their scales differ, else the largest.

    Scales are judged by the range, which a rarely filled histogram bin shares with its neighbours.
    """
    if not len(values):
        return np.zeros(1, np.float32), np.ones(1, np.float32)
    exact = values.astype(np.float64)
    spreads, ranges = exact.std(axis=0), np.ptp(exact, axis=0)
    if ranges.any() and ranges.max() <= _COMPARABLE_RANGES * np.quantile(ranges[ranges > 0], 0.25, method="lower"):
        spreads[:] = spreads.max()
    return exact.mean(axis=0).astype(np.float32), np.where(spreads > 1e-37, spreads, 1).astype(np.float32)
