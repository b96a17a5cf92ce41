"""Feature compression: each crop's (m, d) rows become the few (k, d + 1) centroids of its own k-means.

Procedure 1 of Zhou et al., "Perspective scene text recognition with feature compression and ranking", 2014. A linear
regression predicts k, and k-means restarts with more clusters until the required share of the variation is explained
or a cap is reached. Each centroid then gains its distance from the crop's centre.

The paper's measure, a ratio of standard deviations, exceeds 1 from two clusters on; the share here is the usual
1 - (sum of squares within clusters) / (total sum of squares). A centroid's distance is the mean of its members', and
its weight is their share of the crop's weight.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

import descbench
from descbench import Array, Floats, Rows, Training, param
from descbench_builtin.numerics.kmeans import Cloud, Clustering

_LEAST_GROWTH = 1.15
_LADDER_STEPS = 7
_TINY = 1e-9


class Compress(descbench.Encoder):
    """Replaces each crop's rows by the centroids of its own k-means, with as many clusters as its variation needs."""

    name = "compress"
    checkpoint: ClassVar[bool] = True
    share: float | None = param(
        None, "Share of a crop's variation to explain; none finds the one that needs `clusters` on average.", gt=0, lt=1
    )
    clusters: int = param(20, "Mean number of clusters on training crops, if no share is given.", ge=1, le=1024)
    cap: int = param(48, "Most clusters for one crop; equal to `clusters`, it fixes their number.", ge=1, le=1024)
    rounds: int = param(10, "Most rounds of each k-means run.", ge=1, le=1000)
    radius_weight: float = param(1.0, "Scale of the appended distance, which is 1 at the middle of an edge.", ge=0)

    share_: float
    regression_: list[float]
    """log k from 1, log(1 - share) and the log of the rows' standard deviation."""

    def validate(self) -> None:
        if self.share is None and self.clusters > self.cap:
            raise descbench.InputError(
                f"The encoder compress: clusters = {self.clusters} is above cap = {self.cap}. Change both together."
            )

    @property
    def fit_samples(self) -> int:
        return 96

    @property
    def learns(self) -> bool:
        return self.share is not None or self.clusters < self.cap

    def fit(self, rows: Rows, training: Training) -> None:
        if not self.learns:
            return
        ladder = np.unique(np.geomspace(1, self.cap, _LADDER_STEPS).round().astype(int))
        clouds = (cloud for _, cloud in _clouds(rows) if cloud.total)
        measured = np.array([[_log_deviation(cloud), *self._curve(cloud, ladder)] for cloud in clouds])
        if not len(measured):
            self.share_, self.regression_ = self.share or 0.5, [math.log(min(self.clusters, self.cap)), -1.0, 0.0]
            return
        deviations, curves = measured[:, 0], measured[:, 1:]
        self.share_ = self.share or self._share_for_clusters(deviations, curves, ladder)
        self._regress(deviations, curves, ladder)

    def transform(self, rows: Rows) -> Rows:
        counts, parts = np.zeros(len(rows), np.int64), []
        for crop, cloud in _clouds(rows):
            own = slice(rows.offsets[crop], rows.offsets[crop + 1])
            parts.append(self._summary(self._cluster(cloud), rows.positions[own], rows.weights[own]))
            counts[crop] = len(parts[-1])
        descbench.note("clusters", counts)
        descbench.note("rows", rows.counts)
        descbench.note("row length", np.full(len(rows), rows.values.shape[1]))
        descbench.count(rows.weights.size * 4)
        table = np.concatenate(parts) if parts else np.zeros((0, rows.values.shape[1] + 4), np.float32)
        return Rows.of(table[:, :-3].copy(), descbench.offsets_of(counts), table[:, -3:-1].copy(), table[:, -1].copy())

    def facts(self) -> dict[str, Any]:
        shares = [round(copy.state["share_"], 4) for copy in self._copies(1) if "share_" in copy.state]
        return {"required share": shares, "cap": self.cap} if shares else {"cap": self.cap}

    def pictures(self, channels: Sequence[Rows]) -> dict[str, Array]:
        """For one crop, the cluster of each row of each channel."""
        return {
            f"clusters of channel {number}": copy._cluster(Cloud(rows.values)).members
            for number, (copy, rows) in enumerate(zip(self._copies(len(channels)), channels, strict=True), 1)
            if len(rows.values)
        }

    def _copies(self, channels: int) -> list[Compress]:
        return getattr(self, "copies_", [self] * channels)

    def _cluster(self, cloud: Cloud) -> Clustering:
        most = min(self.cap, len(cloud.values)) if cloud.total else 1
        count = min(self._first_count(_log_deviation(cloud)), most) if self.learns else most
        runs = searched = 0
        while True:
            found = cloud.cluster(count, self.rounds)
            runs, searched = runs + 1, searched + found.rounds * count
            if count == most or found.explained >= self.share_:
                break
            count = min(self._next_count(count, _log_rest(found.explained)), most)
        descbench.note("share explained", found.explained)
        descbench.note("k-means runs", runs)
        descbench.note("rounds of the last run", found.rounds)
        return found

    def _first_count(self, log_deviation: float) -> int:
        constant, by_rest, by_deviation = self.regression_
        predicted = constant + by_rest * _log_rest(self.share_) + by_deviation * log_deviation
        return max(round(math.exp(min(predicted, math.log(self.cap)))), 1)

    def _next_count(self, count: int, log_rest: float) -> int:
        """The regression's slope says how many clusters the shortfall needs; restarts are dear, so add a margin."""
        growth = self.regression_[1] * (_log_rest(self.share_) - log_rest)
        return math.ceil(count * _LEAST_GROWTH * math.exp(min(max(growth, 0), math.log(self.cap))))

    def _curve(self, cloud: Cloud, ladder: Array) -> list[float]:
        return [_log_rest(cloud.cluster(min(k, len(cloud.values)), self.rounds).explained) for k in ladder]

    def _regress(self, deviations: Array, curves: Array, ladder: Array) -> None:
        """Least squares on the clusters that each crop needs for shares around the required one."""
        rests = _log_rest(self.share_) + np.array([-0.2, 0, 0.2])
        needed = np.array([np.interp(-rests, np.maximum.accumulate(-curve), np.log(ladder)) for curve in curves])
        inputs = np.column_stack([np.tile(rests, len(curves)), np.repeat(deviations, len(rests))])
        slopes = np.linalg.lstsq(inputs - inputs.mean(axis=0), needed.ravel() - needed.mean(), rcond=1e-6)[0]
        self.regression_ = [float(needed.mean() - inputs.mean(axis=0) @ slopes), *map(float, slopes)]

    def _share_for_clusters(self, deviations: Array, curves: Array, ladder: Array) -> float:
        """Bisect, playing the whole procedure on the measured curves, since its steps overshoot."""
        low, high = 0.0, 1.0
        for _ in range(12):
            self.share_ = (low + high) / 2
            self._regress(deviations, curves, ladder)
            reached = [self._played(*crop, np.log(ladder)) for crop in zip(deviations, curves, strict=True)]
            low, high = (self.share_, high) if np.mean(reached) < self.clusters else (low, self.share_)
        return (low + high) / 2

    def _played(self, log_deviation: float, curve: Array, log_ladder: Array) -> int:
        count = self._first_count(log_deviation)
        while count < self.cap and (rest := np.interp(math.log(count), log_ladder, curve)) > _log_rest(self.share_):
            count = self._next_count(count, float(rest))
        return min(count, self.cap)

    def _summary(self, found: Clustering, positions: Floats, weights: Floats) -> Floats:
        """For each cluster that has members: centroid, radius, the position of its most typical member, and weight."""
        table = np.zeros((len(found.centres), found.centres.shape[1] + 4), np.float32)
        table[:, :-4] = found.centres
        _add_members(found.members, found.distances, positions.copy(), weights.copy(), table)
        table[:, -4] *= self.radius_weight / np.maximum(found.sizes, 1)
        table[:, -1] /= table[:, -1].sum() or 1
        return table[found.sizes > 0]


def _clouds(rows: Rows) -> Iterator[tuple[int, Cloud]]:
    for crop in np.flatnonzero(rows.counts):
        yield int(crop), Cloud(rows.values[rows.offsets[crop] : rows.offsets[crop + 1]])


def _log_deviation(cloud: Cloud) -> float:
    return 0.5 * math.log(max(cloud.total / len(cloud.values), 1e-30))


def _log_rest(share: float) -> float:
    return math.log(max(1 - share, _TINY))


@descbench.kernel
def _add_members(members: Array, distances: Array, positions: Array, weights: Array, table: Array) -> None:
    """Fill the last four columns: the sum of radii, x and y of the member nearest the centroid, the sum of weights."""
    least = np.full(len(table), np.inf)
    for row in range(len(members)):
        cluster, x, y = members[row], positions[row, 0], positions[row, 1]
        table[cluster, -4] += np.sqrt(x * x + y * y)
        table[cluster, -1] += weights[row]
        if distances[row] < least[cluster]:
            least[cluster], table[cluster, -3], table[cluster, -2] = distances[row], x, y
