"""Gaussian mixtures with diagonal covariances, fitted by expectation maximisation from a k-means start.

Rows are (m, d). Both steps are matrix products with the rows' powers (x, x^2, 1), taken about the mixture's mean and in
units of its spread, so that float32 suffices whatever the offset and scale of the rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import descbench
from descbench import Array, Floats
from descbench_builtin.numerics.kmeans import fit_codebook, nearest_word

_BLOCK_ROWS = 1024
_SOFTMAX_OPERATIONS = 12
_LEAST_MASS = 1e-3


@dataclass(frozen=True, eq=False)
class Mixture:
    """`weights` is (k,); `means` and `variances` are (k, d). Keep those three as a plugin's fitted state."""

    weights: Floats
    means: Floats
    variances: Floats

    def powers(self, values: Floats) -> Floats:
        """(m, 2d + 1): the rows in the units of `standard`, their squares, and 1."""
        powers = np.empty((len(values), 2 * values.shape[1] + 1), np.float32)
        _fill_powers(np.ascontiguousarray(values, np.float32), *self._units, powers)
        descbench.count(2 * values.size)
        return powers

    def posteriors_of_powers(self, powers: Floats, totals: Floats | None = None) -> Floats:
        """(m, k) shares; each row's add up to its entry in `totals`, or to 1."""
        shares: Floats = self._log_density @ powers.T
        _softmax_columns(shares, np.ones(len(powers), np.float32) if totals is None else np.ascontiguousarray(totals))
        descbench.count(shares.size * (powers.shape[1] + _SOFTMAX_OPERATIONS))
        return shares.T

    @cached_property
    def standard(self) -> tuple[Array, Array]:
        """The means and variances in the units of `powers`."""
        centre, factor = (part.astype(np.float64) for part in self._units)
        return (self.means - centre) * factor, self.variances * factor**2

    @cached_property
    def _units(self) -> tuple[Floats, Floats]:
        weights = self.weights.astype(np.float64) / self.weights.sum(dtype=np.float64)
        centre = weights @ self.means
        spread = np.sqrt(weights @ (self.variances + (self.means - centre) ** 2))
        return centre.astype(np.float32), (1 / spread).astype(np.float32)

    @cached_property
    def _log_density(self) -> Floats:
        means, variances = self.standard
        constant = np.log(self.weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
        return np.ascontiguousarray(np.column_stack([means / variances, -0.5 / variances, constant]), np.float32)


def fit_mixture(
    values: Floats, n_components: int, rng: np.random.Generator, rounds: int = 10, floor: float = 1e-3
) -> Mixture:
    """Fewer components if there are fewer distinct rows, but at least one.

    `floor` times a column's overall variance is added to its variance in each component.
    """
    if not len(values):
        values = np.zeros((1, values.shape[1]), np.float32)
    overall = values.var(axis=0, dtype=np.float64)
    overall = np.maximum(overall, 1e-6 * overall.mean() or 1.0)
    means = fit_codebook(values, n_components, rng, rounds=5)
    nearest, count = nearest_word(values, means), len(means)
    mixture = _mixture(np.ones(count), means, np.tile(overall, (count, 1)))
    for turn in range(rounds + 1):
        sums = np.zeros((count, 2 * values.shape[1] + 1))
        for first in range(0, len(values), _BLOCK_ROWS):
            block = slice(first, first + _BLOCK_ROWS)
            powers = mixture.powers(values[block])
            shares = mixture.posteriors_of_powers(powers) if turn else nearest[block, None] == np.arange(count)
            sums += shares.T @ powers
            descbench.count(powers.size * count)
        mixture = _maximised(mixture, sums, floor * overall)
    return mixture


def _maximised(mixture: Mixture, sums: Array, floors: Array) -> Mixture:
    """A trace of the old parameters is mixed in, so that a component without rows stays where it is."""
    means, variances = mixture.standard
    sums = sums + _LEAST_MASS * np.column_stack([means, variances + means**2, np.ones(len(means))])
    first, second = np.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
    centre, factor = (part.astype(np.float64) for part in mixture._units)
    return _mixture(sums[:, -1], centre + first / factor, np.maximum(second - first**2, 0) / factor**2 + floors)


def _mixture(masses: Array, means: Array, variances: Array) -> Mixture:
    return Mixture(*(np.asarray(part, np.float32) for part in (masses / masses.sum(), means, variances)))


@descbench.kernel
def _fill_powers(values: Floats, centre: Floats, factor: Floats, powers: Floats) -> None:
    width = np.uint64(values.shape[1])
    for row in range(len(values)):
        for at in range(width):
            value = (values[row, at] - centre[at]) * factor[at]
            powers[row, at], powers[row, width + at] = value, value * value
        powers[row, width + width] = 1


@descbench.kernel
def _softmax_columns(logits: Floats, totals: Floats) -> None:
    """In place. Components run down the array so that every loop is long and vectorises."""
    count = logits.shape[1]
    tops, sums = np.full(count, -np.inf, np.float32), np.zeros(count, np.float32)
    for k in range(len(logits)):
        for at in range(count):
            tops[at] = logits[k, at] if logits[k, at] > tops[at] else tops[at]
    for k in range(len(logits)):
        for at in range(count):
            # exp(x) as exp(x / 16) ^ 16 by a Taylor series; shares below 1e-7 become 0.
            x = (logits[k, at] - tops[at]) * np.float32(1 / 16)
            power = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * (np.float32(1 / 120) + x * np.float32(1 / 720)))
            power = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * power))
            power = power if x > np.float32(-1) else np.float32(0)
            power *= power
            power *= power
            power *= power
            logits[k, at] = power * power
            sums[at] += power * power
    for at in range(count):
        sums[at] = totals[at] / sums[at]
    for k in range(len(logits)):
        for at in range(count):
            logits[k, at] *= sums[at]
