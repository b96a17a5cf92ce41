"""Intervals and paired tests. The independent unit is the group: neither its crops nor further seeds add evidence."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from descbench.answers import Predictions
from descbench.arrays import Array
from descbench.evaluation.results import Result
from descbench.hashing import keyed_rng
from descbench.registry import registry
from descbench.tasks import Task

ALPHA = 0.05
DRAWS = 400
JACKKNIFE_BLOCKS = 100
_Z = 1.959963984540054
_WEIGHTS_AT_ONCE = 2**21
# One odd scene among dozens would otherwise leave one degree of freedom, and an interval from 0 to 1.
_FEWEST_UNITS = 6
# The stored interval, the terminal and the files all ask for the same resamples.
_resampled: WeakKeyDictionary[Predictions, dict[str, Array]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Estimate:
    """A metric of one method on one test part, from `results`: an ok result for each seed."""

    results: Sequence[Result]
    metric: str

    @cached_property
    def predictions(self) -> list[Predictions]:
        return [result.predictions for result in self.results if result.predictions is not None]

    @cached_property
    def task(self) -> Task:
        # Not validated again: a file that it names, such as a lexicon, was needed only to pose the task.
        task: Task = registry().get("task", self.results[0].task)(**self.results[0].task_options)
        return task

    @cached_property
    def by_seed(self) -> Array:
        stored = [result.metrics.get(self.metric) for result in self.results]
        if None not in stored:
            return np.array(stored)
        once = np.ones((1, len(self.groups)), np.float32)
        return np.array([self.task.measure(self.metric, each, once)[0] for each in self.predictions], float)

    @cached_property
    def value(self) -> float:
        return float(self.by_seed.mean())

    @property
    def spread(self) -> float | None:
        """The standard deviation over seeds."""
        return round(float(self.by_seed.std(ddof=1)), 12) if len(self.by_seed) > 1 else None

    @cached_property
    def groups(self) -> Array:
        return np.unique(self.predictions[0].groups, return_inverse=True)[1]

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.groups)

    @cached_property
    def right(self) -> Array:
        """The number of right answers in each group, summed over seeds."""
        return np.bincount(self.groups, np.sum([each.correct for each in self.predictions], axis=0))

    @cached_property
    def is_share(self) -> bool:
        """Whether the metric is the share of right answers, for which closed forms and an exact test exist."""
        share = self.right.sum() / len(self.groups) / len(self.results)
        return self.metric == "accuracy" and math.isclose(self.value, share, abs_tol=1e-6)

    @cached_property
    def deviations(self) -> Array:
        """How the metric moves when groups are resampled. Each row's sum of squares estimates the variance.

        Equal groups get equal resamples, so the difference of two methods' deviations is paired.
        """
        if len(self.sizes) < 2:
            return np.zeros((1, 1))
        if self.is_share:
            right = self.right / len(self.results)
            return _jackknife((right.sum() - right) / (self.sizes.sum() - self.sizes))[None]
        return np.asarray(np.mean([self._resample(each) for each in self.predictions], axis=0))

    def _resample(self, predictions: Predictions) -> Array:
        known = _resampled.setdefault(predictions, {})
        if self.metric not in known:
            known[self.metric] = _deviations(lambda w: self.task.measure(self.metric, predictions, w), self.groups)
        return known[self.metric]

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, for as many independent samples as would give the variance seen (Korn & Graubard)."""
        share, n = min(max(self.value, 0.0), 1.0), len(self.groups)
        if self.is_share and len(self.sizes) == n and not self.spread:
            return _wilson(share, n)
        if len(self.sizes) < 2:
            return 0.0, 1.0
        variance, freedom = _variance(self.deviations, [self])
        if variance < 1e-15 or not 0 < share < 1:
            # No variation was seen, so nothing shows that a group is worth more than one sample.
            return _wilson(share, n**2 / float(np.square(self.sizes).sum()))
        from scipy.special import stdtrit

        effective = min(share * (1 - share) / variance, n if self.is_share else math.inf)
        return _wilson(share, effective * (_Z / stdtrit(freedom, 1 - ALPHA / 2)) ** 2)


def interval(result: Result) -> tuple[float, float]:
    """The 95% interval of the metric that an ok result goes by."""
    return Estimate([result], result.metric).interval


def paired_test(first: Estimate, second: Estimate) -> tuple[float, str]:
    """The two-sided p-value for equal methods, and the name of the test. Both must be of the same test samples."""
    shares, seeds = first.is_share and second.is_share, (len(first.results), len(second.results))
    lead = np.rint(first.right * seeds[1] - second.right * seeds[0]).astype(np.int64)
    if shares and not first.spread and not second.spread:
        grouped = len(first.sizes) < len(first.groups)
        return sign_flip(lead), "exact McNemar test" + " over groups" * grouped
    variance, freedom = _variance(first.deviations - second.deviations, [first, second])
    gap = abs(first.value - second.value)
    p = _student(gap / math.sqrt(variance), freedom) if variance > 1e-15 else float(gap < 1e-9)
    # A variance cannot be trusted when few groups differ; what chance alone would do with so few is a floor.
    differing = np.count_nonzero(lead) if first.metric == "balanced_accuracy" else len(lead)
    floor = sign_flip(lead) if shares else min(1.0, 2.0 ** (1 - int(differing)))
    name = "exact McNemar test over groups" if shares else "paired bootstrap over groups"
    return max(p, floor), name + ", widened by the spread over seeds" * bool(first.spread or second.spread)


def sign_flip(leads: Array) -> float:
    """The exact chance of so large a total if each group's whole-number lead were as likely to go the other way.

    With one sample a group this is McNemar's exact test.
    """
    leads = leads[leads != 0]
    if not leads.sum():
        return 1.0
    leads = leads // np.gcd.reduce(leads)
    # The total of the positive leads is a sum of scaled coin tosses: multiply their Fourier transforms.
    length = 1 << int(np.abs(leads).sum()).bit_length()
    angle = np.pi * np.arange(length // 2 + 1) / length
    transform = np.exp(-1j * angle * np.abs(leads).sum())
    for size, count in zip(*np.unique(np.abs(leads), return_counts=True), strict=True):
        transform *= np.cos(angle * size) ** count
    smaller = min(leads[leads > 0].sum(), -leads[leads < 0].sum())
    return float(np.clip(2 * np.fft.irfft(transform, length)[: smaller + 1].sum(), 0, 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false difference in the family stays within the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]


def _deviations(measure: Callable[[Array], Array], groups: Array) -> Array:
    """A row from the bootstrap and one from the jackknife, of which the larger variance counts.

    The bootstrap alone is too narrow for a mean over rare classes, since a class of one sample never varies.
    """
    count = int(groups.max()) + 1
    rng, blocks = keyed_rng("resample", count), min(count, JACKKNIFE_BLOCKS)
    block = (rng.permutation(count) % blocks)[groups]

    def measured(draws: int, weights: Callable[[int], Array]) -> Array:
        step = max(1, _WEIGHTS_AT_ONCE // len(groups))
        parts = (range(start, min(start + step, draws)) for start in range(0, draws, step))
        return np.concatenate([measure(np.array([weights(draw) for draw in part], np.float32)) for part in parts])

    drawn = measured(DRAWS, lambda _: np.bincount(rng.integers(count, size=count), minlength=count)[groups])
    rows = np.zeros((2, DRAWS))
    rows[0] = (drawn - drawn.mean()) * math.sqrt(count / (count - 1) / (DRAWS - 1))
    rows[1, :blocks] = _jackknife(measured(blocks, lambda left_out: block != left_out))
    return np.nan_to_num(rows)


def _jackknife(left_out: Array) -> Array:
    return np.asarray((left_out - left_out.mean()) * math.sqrt(1 - 1 / len(left_out)))


def _variance(deviations: Array, estimates: Sequence[Estimate]) -> tuple[float, float]:
    """The variance from groups plus that from seeds, and its degrees of freedom (Satterthwaite)."""
    sizes = estimates[0].sizes.astype(float)
    # A few large groups among small ones carry the variance alone.
    units = sizes.sum() ** 2 / np.square(sizes).sum()
    if not all(each.is_share for each in estimates) and (squares := np.square(deviations[-1])).any():
        # So do the few samples of rare classes in a mean over classes.
        units = min(units, max(squares.sum() ** 2 / np.square(squares).sum() + 1, _FEWEST_UNITS))
    parts = [(float(np.square(deviations).sum(axis=1).max()), max(units - 1, 1))]
    parts += [(each.spread**2 / len(each.results), len(each.results) - 1) for each in estimates if each.spread]
    total = sum(variance for variance, _ in parts)
    return total, total**2 / sum(variance**2 / freedom for variance, freedom in parts) if total > 1e-15 else 1.0


def _student(t: float, freedom: float) -> float:
    from scipy.special import stdtr

    return float(2 * stdtr(freedom, -t))


def _wilson(share: float, n: float) -> tuple[float, float]:
    pull = _Z**2 / n
    centre, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return float(low) if share > 0 else 0.0, float(high) if share < 1 else 1.0
