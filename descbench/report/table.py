"""The table of scores and costs, the cost of each stage, and the same figures as flat records."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from typing import Any

from descbench.evaluation.results import CLEAN, Result, Run
from descbench.evaluation.statistics import interval
from descbench.report import wording
from descbench.report.blocks import Cell, Table
from descbench.report.comparisons import Bench, Comparison, Entry, grouped
from descbench.report.wording import counted, heading, listing, percent, share_cell, value_text
from descbench.text import to_cell

CACHED = "†"
_MARKS_NOTES = {"best": "* Highest.", "tied": "= Cannot be told apart from the highest."}
_CACHED_NOTE = f"{CACHED} Cached, with the original timings."
_LONGEST_FACT = 40


def marked(comparison: Comparison, entry: Entry, text: str, detail: str = "") -> Cell:
    return Cell(text, entry.value, comparison.standing(entry), detail)


def scores(bench: Bench, comparison: Comparison) -> Table:
    """A row for each method: with its costs under the main condition, and else with its change from clean."""
    main = comparison is bench.main
    others = [metric for metric in _stored_metrics(comparison) if metric != bench.metric and not _rescoring(metric)]
    headers = ["Method", f"{heading(bench.metric)} %\n(95% interval)", "Seed\nSD"]
    headers += [heading(metric).replace(" ", "\n", 1) for metric in others]
    headers += ["Ops\n/image", "ms\n/image", "Fit\n(s)", "Model\nsize"] if main else ["Change\nfrom clean"]
    rows = []
    for entry in comparison.entries:
        low, high = map(percent, entry.interval)
        name = entry.name + f" {CACHED}" * (main and _is_cached(entry))
        row = [Cell(name), marked(comparison, entry, f"{percent(entry.value)} ({low}-{high})")]
        row += [share_cell(entry.spread), *(share_cell(entry.mean(metric)) for metric in others)]
        rows.append(row + (_cost_cells(comparison, entry) if main else [change(bench, entry)]))
    for method, status in dict.fromkeys((result.method, result.status) for result in comparison.failures):
        if comparison.named(method) is None:
            rows.append([Cell(method), Cell(status), *[Cell("")] * (len(headers) - 2)])
    return Table(headers, rows, _notes(comparison, main)).without_empty_columns()


def change(bench: Bench, entry: Entry) -> Cell:
    """Relative to the same method's clean score, as in Zhou et al.'s Table 4."""
    clean = bench.main.named(entry.name) if bench.main.condition == CLEAN else None
    if clean is None or clean is entry or not clean.value:
        return Cell("")
    return Cell(f"{round(100 * (entry.value / clean.value - 1)):+d}%", entry.value / clean.value - 1)


def rescored(bench: Bench) -> Table:
    """The accuracy of the same answers under each way of merging labels."""
    entries, metrics = bench.main.entries, list(filter(_rescoring, _stored_metrics(bench.main)))
    rows = [[Cell(entry.name), *(share_cell(entry.mean(metric)) for metric in metrics)] for entry in entries]
    note = "Accuracy in %. Labels are merged only when scoring: every method was trained on the labels as they are."
    return Table(["Method", *map(_rescoring, metrics)], rows if metrics else [], [note])


def sizes(bench: Bench) -> Table:
    rows = [
        [
            Cell(entry.name),
            Cell("") if (length := entry.workload.vector_length) is None else wording.count_cell(length),
            wording.size_cell(entry.workload.model_bytes),
            wording.size_cell(entry.workload.peak_memory_bytes),
            Cell(listing(_extras(entry))),
        ]
        for entry in bench.main.entries
    ]
    return Table(["Method", "Vector length", "Model size", "Peak memory", "Also uses"], rows).without_empty_columns()


def _stored_metrics(comparison: Comparison) -> list[str]:
    return list(dict.fromkeys(metric for entry in comparison.entries for metric in entry.first.metrics))


def _rescoring(metric: str) -> str:
    """The scoring that a metric such as accuracy_case-folded names; empty for any other metric."""
    return metric.removeprefix("accuracy_") if metric.startswith("accuracy_") else ""


def _is_cached(entry: Entry) -> bool:
    return any(result.cached for result in entry.results)


def _cost_cells(comparison: Comparison, entry: Entry) -> list[Cell]:
    workload = entry.workload
    time, fit = wording.time_cell(workload.ms_per_image), wording.seconds_cell(workload.fit_seconds)
    if len(comparison.machines) > 1:
        # Without an order these cells do not sort, and so are not ranked together.
        machine = comparison.machines.index(workload.hardware) + 1
        time, fit = (Cell(cell.text and f"{cell.text} [{machine}]") for cell in (time, fit))
    return [wording.total_operations_cell(workload), time, fit, wording.size_cell(workload.model_bytes)]


def _extras(entry: Entry) -> list[str]:
    """What a method does beyond describing and classifying each crop once."""
    recipe, names = entry.first.recipe, {"augment": "augmentation", "search": "pose search"}
    return [f"{name} ({recipe[key].get('use')})" for key, name in names.items() if recipe.get(key)]


def marks_note(comparisons: Iterable[Comparison]) -> list[str]:
    standings = {each.standing(entry) for each in comparisons for entry in each.entries}
    return [_MARKS_NOTES[standing] for standing in _MARKS_NOTES if standing in standings]


def _notes(comparison: Comparison, main: bool) -> list[str]:
    entries = comparison.entries
    notes = marks_note([comparison]) + [_CACHED_NOTE] * (main and any(map(_is_cached, entries)))
    seeds = sorted({len(entry.results) for entry in entries})
    if seeds and seeds[-1] > 1:
        notes.append(f"Means over {' or '.join(map(str, seeds))} seeds; SD is their standard deviation, in points.")
    if main and len(comparison.machines) > 1:
        machines = "; ".join(f"[{number}] {name}" for number, name in enumerate(comparison.machines, 1))
        notes.append(f"Timed on different hardware, so times do not compare: {machines}.")
    for extras, users in grouped(entries if main else [], lambda entry: listing(_extras(entry))).items():
        notes += [f"With {extras}: {listing([entry.name for entry in users], 12)}."] * bool(extras)
    return notes


def failures(bench: Bench) -> list[str]:
    failed = [result for comparison in bench.comparisons for result in comparison.failures]
    sentences = []
    for (status, stage, cause), alike in grouped(failed, _failure).items():
        methods = listing(list(dict.fromkeys(result.method for result in alike)))
        conditions = list(dict.fromkeys(result.condition for result in alike))
        under = f" under {listing(conditions)}" * (len(conditions) < len(bench.comparisons))
        seeds = sorted({result.seed for result in alike})
        under += f" with seed {listing(list(map(str, seeds)))}" * (len(seeds) < len({r.seed for r in bench.results}))
        sentences.append(f"{methods} {status}{under}{f', in {stage}' * bool(stage)}: {cause}")
    return sentences


def _failure(result: Result) -> tuple[str, str, str]:
    error = result.error or {}
    return result.status, error.get("stage", ""), error.get("cause", "no cause was recorded")


def stages(entry: Entry) -> Table:
    rows = [
        [
            Cell(stage.stage + f" {CACHED}" * (stage.cached and not entry.first.cached)),
            wording.operations_cell(stage.ops_per_image),
            wording.time_cell(stage.ms_per_image),
            wording.seconds_cell(stage.fit_seconds),
            Cell(remarks(stage.facts | stage.notes)),
        ]
        for stage in entry.workload.stages
    ]
    notes = [_CACHED_NOTE] * (any(stage.cached for stage in entry.workload.stages) and not entry.first.cached)
    return Table(["Stage", "Ops\n/image", "ms\n/image", "Fit\n(s)", "Chosen and noted"], rows, notes)


def remarks(values: dict[str, Any]) -> str:
    texts = {name: value_text(value, digits=3) for name, value in values.items()}
    return ", ".join(f"{name.replace('_', ' ')}={text}" for name, text in texts.items() if len(text) <= _LONGEST_FACT)


def sample_sizes(bench: Bench) -> str:
    result = bench.main.entries[0].first if bench.main.entries else bench.results[0]
    groups = len(bench.main.entries[0].sizes) if bench.main.entries else result.n_test
    trained = sorted({entry.first.n_train for entry in bench.main.entries} - {0} or {result.n_train})
    training = " to ".join(f"{count:,}" for count in dict.fromkeys((trained[0], trained[-1])))
    within = f" in {counted(groups, 'group')}" * (groups != result.n_test)
    return f"{training} training and {result.n_test:,} test samples{within}; scoring: {bench.data.scoring}."


def data_notes(bench: Bench) -> list[str]:
    return list(dict.fromkeys(note for result in bench.results for note in result.data.notes))


def records(run: Run) -> list[dict[str, Any]]:
    """A flat row for each result, with scores from 0 to 1. `low` and `high` bound the metric that the run goes by."""
    metrics = list(dict.fromkeys(metric for result in run.results for metric in result.metrics))
    return [_record(result, metrics) for result in run.results]


def _record(result: Result, metrics: list[str]) -> dict[str, Any]:
    own = ("method", "dataset", "condition", "task", "seed", "status", "cached", "n_train", "n_test", "metric")
    costs = ("ops_per_image", "ms_per_image", "fit_seconds", "vector_length", "model_bytes", "peak_memory_bytes")
    low, high = interval(result) if result.status == "ok" else (None, None)
    sweep = result.sweep
    return {
        **{name: getattr(result, name) for name in own},
        **{metric: result.metrics.get(metric) for metric in metrics},
        "low": low,
        "high": high,
        **{name: getattr(result.workload, name) for name in (*costs, "hardware")},
        "scoring": result.data.scoring,
        "synthetic": result.data.synthetic,
        "per_class": result.per_class,
        "sweep": sweep and sweep.name,
        "validation": sweep and sweep.validation,
        "chosen": sweep and sweep.chosen,
        "error": result.error and ": ".join(filter(None, _failure(result)[1:])),
    }


def as_csv(run: Run) -> str:
    rows, text = records(run), io.StringIO()
    writer = csv.writer(text)
    writer.writerows(rows[:1])
    writer.writerows([to_cell(value) if isinstance(value, str) else value for value in row.values()] for row in rows)
    return text.getvalue()
