"""Where a method goes wrong: by class, by confidence, by group and by a manifest's columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descbench.answers import Predictions
from descbench.arrays import Array
from descbench.evaluation.results import CLEAN
from descbench.report.blocks import Block, Cell, Figure, Gallery, Table, Text, section
from descbench.report.charts import Lines, Matrix, Series
from descbench.report.comparisons import Bench, Entry
from descbench.report.wording import count_cell, counted, heading, percent, share_cell

MATRIX_CLASSES = 64
CONFUSED_PAIRS = 8
SLICES = 20
SLICED_COLUMNS = 8
ACCEPTED = (0.25, 0.5, 0.75, 0.9, 1.0)
_CURVE_POINTS = 50
_CROPS_A_PAIR = 5
_CROPS = 12


def judges_each_sample(entry: Entry) -> bool:
    return "accuracy" in entry.first.metrics


def has_classes(entry: Entry) -> bool:
    return "balanced_accuracy" in entry.first.metrics


@dataclass(frozen=True)
class Confusions:
    """True and predicted classes under the scoring in force, and the number of each pair."""

    predictions: Predictions

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        renames = self.predictions.merges.get(self.predictions.scoring, {})
        both = zip(self.predictions.labels, self.predictions.answers.predicted, strict=True)
        return [(renames.get(label, label), renames.get(said, said)) for label, said in both]

    @cached_property
    def counts(self) -> Counter[tuple[str, str]]:
        return Counter(self.pairs)

    @cached_property
    def mistakes(self) -> list[tuple[tuple[str, str], int]]:
        """The commonest first."""
        return sorted(((p, n) for p, n in self.counts.items() if p[0] != p[1]), key=lambda item: (-item[1], item[0]))

    @cached_property
    def true(self) -> Counter[str]:
        return Counter(label for label, _ in self.pairs)

    @cached_property
    def said(self) -> Counter[str]:
        return Counter(said for _, said in self.pairs)

    def table(self) -> Table:
        usual = {label: f"{said} ({count})" for (label, said), count in reversed(self.mistakes)}
        rows = [
            [
                Cell(label),
                count_cell(self.true[label]),
                share_cell(self.counts[label, label] / self.said[label] if self.said[label] else None),
                share_cell(self.counts[label, label] / self.true[label] if self.true[label] else None),
                Cell(usual.get(label, "")),
            ]
            for label in sorted(self.true | self.said)
        ]
        return Table(["Class", "Count", "Precision %", "Recall %", "Most often read as"], rows)

    def figure(self, bench: Bench, name: str) -> Figure:
        classes = everything = sorted(self.true | self.said)
        caption = "Confusion matrix: a darker cell holds more of its row's crops."
        if len(everything) > MATRIX_CLASSES:
            involved = dict.fromkeys([*(label for pair, _ in self.mistakes for label in pair), *everything])
            classes = sorted(list(involved)[: MATRIX_CLASSES * 2 // 3])
            caption += f" It shows the {len(classes)} most confused of {len(everything):,} classes."
        counts = [[self.counts[label, said] for said in classes] for label in classes]
        rest = ["(other)"] * (len(classes) < len(everything))
        counts = [row + [self.true[label] - sum(row)] * len(rest) for label, row in zip(classes, counts, strict=True)]
        return Figure(f"confusion-{name}", caption, Matrix(f"{name} on {bench.title}", classes, classes + rest, counts))


def most_confused(entry: Entry) -> Table:
    confusions = Confusions(entry.shown)
    rows = [
        [Cell(label), Cell(said), count_cell(count), share_cell(count / confusions.true[label])]
        for (label, said), count in (confusions.mistakes[:CONFUSED_PAIRS] if has_classes(entry) else [])
    ]
    return Table(["True class", "Read as", "Crops", "% of the class"], rows)


def by_class(bench: Bench, entry: Entry) -> Iterator[Block]:
    if has_classes(entry):
        confusions = Confusions(entry.shown)
        yield from section("Confusion matrix", [confusions.figure(bench, entry.name)], page_only=True)
        yield from section("Precision and recall by class", [confusions.table()], folded=True, page_only=True)
    figures = entry.task.by_class(entry.shown)
    names = list(dict.fromkeys(name for each in figures.values() for name in each))
    rows = [[Cell(label), *(share_cell(each.get(name)) for name in names)] for label, each in figures.items()]
    table = Table(["Class", *(f"{heading(name)} %" for name in names)], rows)
    yield from section("By class", [table], folded=True, page_only=True)


def galleries(bench: Bench, entry: Entry) -> Iterator[Block]:
    if not judges_each_sample(entry):
        return
    source, shown = entry.first.data.test_fingerprint, entry.shown
    if has_classes(entry):
        confusions = Confusions(shown)
        wrong = np.flatnonzero(~_right(shown)).tolist()
        pairs = [
            Gallery(
                f"“{pair[0]}” read as “{pair[1]}”: {counted(count, 'crop')}",
                source,
                shown,
                [row for row in wrong if confusions.pairs[row] == pair],
                _CROPS_A_PAIR,
            )
            for pair, count in confusions.mistakes[:CONFUSED_PAIRS]
        ]
        yield from section("The confused crops", pairs, page_only=True)
    found = [_gallery("Wrong, and most confident", entry, ~_right(shown))]
    rival = next((other for other in bench.main.entries if other is not entry), None)
    for wrong_one, right_one in ((entry, rival), (rival, entry)) if rival else ():
        rows = ~_right(wrong_one.shown) & _right(right_one.shown)
        title = f"{right_one.name} is right and {wrong_one.name} wrong: {counted(int(rows.sum()), 'crop')}"
        found.append(_gallery(title, wrong_one, rows))
    untouched = f" Crops are shown as they were before {bench.main.condition}." * (bench.main.condition != CLEAN)
    yield from section(
        "Mistakes", [*found, Text([f"Under each crop: true → read as.{untouched}"], "note")], page_only=True
    )


def _gallery(title: str, entry: Entry, chosen: Array) -> Gallery:
    rows = np.flatnonzero(chosen)
    order = np.argsort(-entry.shown.answers.score[rows], kind="stable")
    return Gallery(title, entry.first.data.test_fingerprint, entry.shown, rows[order].tolist(), _CROPS)


def _right(predictions: Predictions) -> Array:
    return np.asarray(predictions.correct, bool)


def error_when_accepting(predictions: Predictions, shares: Array) -> Array:
    """The error among the most confident `shares` of the answers. Equal confidences are accepted in random order."""
    _, level, counts = np.unique(-predictions.answers.score, return_inverse=True, return_counts=True)
    accepted, wrong = np.cumsum([0, *counts]), np.cumsum([0, *np.bincount(level, ~_right(predictions))])
    return np.asarray(np.interp(shares * accepted[-1], accepted, wrong) / (shares * accepted[-1]))


def rejection(bench: Bench) -> list[Block]:
    entries = [entry for entry in bench.main.entries if judges_each_sample(entry)]
    if not entries:
        return []

    def errors(entry: Entry, shares: Array) -> list[float]:
        return [float(x) for x in np.mean([error_when_accepting(p, shares) for p in entry.predictions], axis=0)]

    shares = np.linspace(0, 1, _CURVE_POINTS + 1)[2:]
    series = [Series(e.name, e.style, (100 * shares).tolist(), [100 * y for y in errors(e, shares)]) for e in entries]
    chart = Lines(bench.title, "Share accepted (%)", "Error among the accepted (%)", series)
    rows = [[Cell(entry.name), *map(share_cell, errors(entry, np.array(ACCEPTED)))] for entry in entries]
    note = "Error in % when only that share of the answers is accepted, the most confident first."
    table = Table(["Method", *(f"{share:.0%} accepted" for share in ACCEPTED)], rows, [note])
    return [Figure("rejection", "Error against the share of answers accepted.", chart), table]


def whole_groups(bench: Bench) -> Table:
    entries = [entry for entry in bench.main.entries if judges_each_sample(entry)]
    if not entries or (count := len(entries[0].sizes)) == len(entries[0].groups):
        return Table([], [])

    def all_right(entry: Entry) -> float:
        return float(np.mean([np.bincount(entry.groups, ~_right(each)) == 0 for each in entry.predictions]))

    size = len(entries[0].groups) / count
    note = f"A group counts only if all its samples are right. There are {count:,}, of {size:.1f} samples on average."
    rows = [[Cell(entry.name), share_cell(all_right(entry))] for entry in entries]
    return Table(["Method", "Whole groups right %"], rows, [note])


def slices(bench: Bench) -> Iterator[Block]:
    entries = bench.main.entries
    columns = {name: values for entry in entries for name, values in entry.shown.columns.items()}
    parts = {name: found for name, values in columns.items() if len(found := _sliced(values)) > 1}
    for name in list(parts)[:SLICED_COLUMNS]:
        task, weights = entries[0].task, np.array(list(parts[name].values()), np.float32)
        scores = [np.mean([task.measure(bench.metric, p, weights) for p in e.predictions], axis=0) for e in entries]
        rows = [
            [Cell(value), count_cell(int(members.sum())), *(share_cell(float(each[place])) for each in scores)]
            for place, (value, members) in enumerate(parts[name].items())
        ]
        covered = weights.sum() / weights.shape[1]
        note = f"{heading(bench.metric)} in %, by {name}."
        note += f" These {len(rows)} commonest values cover {percent(covered)}% of the samples." * bool(covered < 1)
        yield Table([name, "Samples", *(entry.name for entry in entries)], rows, [note])


def _sliced(values: list[str]) -> dict[str, Array]:
    """The samples of each value; of each quarter for a measurement; nothing for a column that only names samples."""
    counts, texts = Counter(values), np.array(values, object)
    if len(counts) > SLICES:
        try:
            return _quarters(np.array([float(value or "nan") for value in values]))
        except ValueError:
            if len(counts) > len(values) / 2:
                return {}
    return {value or "(empty)": texts == value for value in sorted(dict(counts.most_common(SLICES)))}


def _quarters(numbers: Array) -> dict[str, Array]:
    known = np.isfinite(numbers)
    quarter = np.searchsorted(np.quantile(numbers[known], (0.25, 0.5, 0.75)), numbers)
    members = [known & (quarter == each) for each in np.unique(quarter[known])]
    named = {f"{numbers[each].min():g} to {numbers[each].max():g}": each for each in members}
    return named | ({} if known.all() else {"(empty)": ~known})
