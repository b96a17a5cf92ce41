"""Sorting a run's results into the sets that can be compared, and comparing them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal, TypeVar

from descbench.answers import Predictions
from descbench.errors import InputError
from descbench.evaluation.results import CLEAN, Data, Result, Run, Workload
from descbench.evaluation.statistics import ALPHA, Estimate, holm, paired_test
from descbench.report.wording import value_text

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


@dataclass(frozen=True, eq=False)
class Entry(Estimate):
    """One row of a comparison: a method with its seeds. `style` numbers its colour, the same in every figure."""

    name: str = ""
    style: int = 0

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def shown(self) -> Predictions:
        """The predictions that diagnostics go by: the first seed's."""
        return self.predictions[0]

    def mean(self, metric: str) -> float | None:
        return _mean([result.metrics.get(metric) for result in self.results])

    @cached_property
    def workload(self) -> Workload:
        """Totals are means over the seeds that ran on the first one's hardware; all else is the first seed's."""
        alike = [r.workload for r in self.results if r.workload.hardware == self.first.workload.hardware]
        return replace(
            self.first.workload,
            ops_per_image=_mean([each.ops_per_image for each in alike]),
            ms_per_image=_mean([each.ms_per_image for each in alike]),
            fit_seconds=_mean([each.fit_seconds for each in alike]),
        )


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else fmean(value or 0 for value in values)


@dataclass(frozen=True)
class Pair:
    """`p` has Holm's correction for all the pairs of its comparison."""

    p: float
    test: str

    @property
    def differs(self) -> bool:
        return self.p < ALPHA


@dataclass(frozen=True, eq=False)
class Comparison:
    """The methods that were scored on one data set under one condition, best first, and the results that failed."""

    condition: str
    entries: list[Entry]
    failures: list[Result]

    @cached_property
    def _pairs(self) -> dict[frozenset[Entry], Pair]:
        tests = {frozenset(pair): paired_test(*pair) for pair in itertools.combinations(self.entries, 2)}
        adjusted = holm([p for p, _ in tests.values()])
        return {pair: Pair(p, test) for (pair, (_, test)), p in zip(tests.items(), adjusted, strict=True)}

    def pair(self, first: Entry, second: Entry) -> Pair:
        return self._pairs[frozenset((first, second))]

    @property
    def tests(self) -> list[str]:
        return sorted({pair.test for pair in self._pairs.values()})

    @cached_property
    def leaders(self) -> list[Entry]:
        """The best, and those that cannot be told apart from it."""
        best = self.entries[:1]
        return best + [entry for entry in self.entries[1:] if not self.pair(best[0], entry).differs]

    def standing(self, entry: Entry) -> Literal["best", "tied", ""]:
        if len(self.entries) < 2 or entry not in self.leaders:
            return ""
        return "best" if entry.value >= self.entries[0].value - 1e-9 else "tied"

    def named(self, name: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.name == name), None)

    @property
    def machines(self) -> list[str]:
        return list(dict.fromkeys(entry.workload.hardware for entry in self.entries))


@dataclass(frozen=True, eq=False)
class Bench:
    """All results for one task on one data set, with equal options and scoring."""

    title: str
    results: list[Result]
    styles: dict[str, int]

    @property
    def data(self) -> Data:
        return self.results[0].data

    @property
    def metric(self) -> str:
        return self.results[0].metric

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """One for each condition; the first, clean if there is one, is the one reported in full."""
        by_condition = grouped(self.results, lambda result: result.condition)
        return [self._compare(name, by_condition[name]) for name in sorted(by_condition, key=CLEAN.__ne__)]

    @property
    def main(self) -> Comparison:
        return self.comparisons[0]

    def entry(self, name: str, results: list[Result]) -> Entry:
        return Entry(sorted(results, key=lambda result: result.seed), self.metric, name, self.styles.get(name, 0))

    def _compare(self, condition: str, results: list[Result]) -> Comparison:
        standing = contestants([result for result in results if result.status == "ok"])
        entries = [self.entry(name, fullest(own)) for name, own in standing.items()]
        entries.sort(key=lambda entry: -entry.value)
        return Comparison(condition, entries, [result for result in results if result.status != "ok"])


def fullest(results: Sequence[Result]) -> list[Result]:
    """Those with the most training data, and not the other points of a learning curve."""
    most = max(results, key=lambda result: result.per_class or float("inf")).per_class
    return [result for result in results if result.per_class == most]


def contestants(results: Sequence[Result]) -> dict[str, list[Result]]:
    """By name. Only the point chosen on validation stands for a sweep; where none was, every point stands alone."""
    named: dict[str, list[Result]] = {}
    for sweep, points in grouped(results, lambda result: result.sweep.name if result.sweep else None).items():
        chosen = [result for result in points if result.sweep and result.sweep.chosen]
        if chosen:
            # Seeds may choose differently, and then no one point's name fits.
            winners = {result.method for result in fullest(chosen)}
            named.setdefault(winners.pop() if len(winners) == 1 else str(sweep), chosen)
        else:
            # The same point may also have been run by its own name: that is no further seed.
            named = grouped(points, lambda result: result.method) | named
    order = {id(result): place for place, result in enumerate(results)}
    return dict(sorted(named.items(), key=lambda item: order[id(item[1][0])]))


def benches(run: Run) -> list[Bench]:
    """Raises InputError for results that carry one data set's name but were tested on different samples."""
    by_data = list(grouped(run.results, lambda result: (result.dataset, repr(_setting(result)))).values())
    names = [name for results in by_data for name in contestants(results)]
    styles = {name: number for number, name in enumerate(dict.fromkeys(names))}
    found = []
    for results in by_data:
        _check_pairing(results)
        namesakes = [other[0] for other in by_data if other[0].dataset == results[0].dataset]
        found.append(Bench(_title(results[0], namesakes), results, styles))
    return found


def _setting(result: Result) -> dict[str, object]:
    """What must be equal, besides the data, for two scores to mean the same."""
    return {"task": result.task, **result.task_options, "scoring": result.data.scoring}


def _title(result: Result, namesakes: list[Result]) -> str:
    """The data set, with whatever sets this bench apart from others on it."""
    own = _setting(result)
    tags = [
        f"{key} {value_text(own[key])}"
        for key in own
        if any(_setting(r).get(key, own[key]) != own[key] for r in namesakes)
    ]
    tags += ["synthetic data" if "synthetic" not in result.dataset else "not real images"] * result.data.synthetic
    return result.dataset + f" ({', '.join(tags)})" * bool(tags)


def _test_part(result: Result) -> tuple[str, bytes]:
    return result.data.test_fingerprint, result.predictions.groups.tobytes() if result.predictions else b""


def _check_pairing(results: Sequence[Result]) -> None:
    tested = grouped([result for result in results if result.status == "ok"], _test_part)
    if len(tested) > 1:
        one, other, *_ = (alike[0] for alike in tested.values())
        raise InputError(
            f"The results of {one.method} and {other.method} on {one.dataset} cannot be paired: their test samples "
            f"differ ({one.n_test:,} and {other.n_test:,} samples). "
            "Run both on the same data, or report them separately."
        )
