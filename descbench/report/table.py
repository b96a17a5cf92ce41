"""The table of scores and costs, the cost of each stage, and the same figures as flat records."""

from __future__ import annotations

import csv
import io
from typing import Any, cast

from descbench.evaluation.results import Result, Run, StageCost
from descbench.evaluation.statistics import interval
from descbench.report import wording
from descbench.report.blocks import Cell, Table
from descbench.report.comparisons import Bench, Comparison, Entry, grouped
from descbench.report.wording import counted, heading, listing, percent, share_cell, value_text
from descbench.text import to_cell

MARKS = {"best": " *", "tied": " =", "": ""}
MARKS_NOTE = "* highest; = cannot be told apart from the highest."
CACHED = "†"
_LONGEST_FACT = 40


def marked(comparison: Comparison, entry: Entry, text: str) -> Cell:
    standing = comparison.standing(entry)
    return Cell(text + MARKS[standing], entry.value, cast(Any, standing))


def scores(bench: Bench, comparison: Comparison, *, costs: bool = True, brief: bool = False) -> Table:
    """A row for each method. `brief` keeps to the columns that a terminal has room for."""
    entries = comparison.entries
    metrics = _other_metrics(bench, entries)
    others = [metric for metric in metrics if not (brief and _is_rescoring(metric))]
    headers = ["Method", f"{heading(bench.metric)} %\n(95% interval)", "Seed\nSD", *map(heading, others)]
    headers += ["Ops\n/image", "ms\n/image", "Fit\ns", "Model\nsize"] * costs
    headers += ["Vector\nlength", "Peak\nmemory", "Also uses"] * (costs and not brief)
    rows = []
    for entry in entries:
        low, high = map(percent, entry.interval)
        name = entry.name + f" {CACHED}" * any(result.cached for result in entry.results)
        row = [Cell(name), marked(comparison, entry, f"{percent(entry.value)} ({low}-{high})")]
        row += [share_cell(entry.spread), *(share_cell(entry.mean(metric)) for metric in others)]
        rows.append([*row, *_cost_cells(comparison, entry)][: len(headers)])
    for (method, status), _ in grouped(comparison.failures, lambda result: (result.method, result.status)).items():
        if comparison.named(method) is None:
            rows.append([Cell(method), Cell(status), *[Cell("")] * (len(headers) - 2)])
    return Table(headers, rows, _notes(comparison, costs)).without_empty_columns()


def _other_metrics(bench: Bench, entries: list[Entry]) -> list[str]:
    """Without the rescoring that is in force, which would repeat the accuracy."""
    stored = dict.fromkeys(metric for entry in entries for metric in entry.first.metrics)
    return [metric for metric in stored if metric not in (bench.metric, f"accuracy_{bench.data.scoring}")]


def _is_rescoring(metric: str) -> bool:
    return metric.startswith("accuracy_")


def _cost_cells(comparison: Comparison, entry: Entry) -> list[Cell]:
    workload = entry.workload
    time, fit = wording.time_cell(workload.ms_per_image), wording.seconds_cell(workload.fit_seconds)
    if len(comparison.machines) > 1:
        # Without an order these cells do not sort, and so are not ranked together.
        machine = comparison.machines.index(workload.hardware) + 1
        time, fit = (Cell(cell.text and f"{cell.text} [{machine}]") for cell in (time, fit))
    return [
        wording.total_operations_cell(workload),
        time,
        fit,
        wording.size_cell(workload.model_bytes),
        Cell("") if workload.vector_length is None else wording.count_cell(workload.vector_length),
        wording.size_cell(workload.peak_memory_bytes),
        Cell("; ".join(extras(entry))),
    ]


def extras(entry: Entry) -> list[str]:
    """What a method does beyond describing and classifying each crop once."""
    recipe, names = entry.first.recipe, {"augment": "augmentation", "search": "pose search"}
    return [f"{name} ({recipe[key].get('use')})" for key, name in names.items() if recipe.get(key)]


def _notes(comparison: Comparison, costs: bool) -> list[str]:
    entries = comparison.entries
    notes = [MARKS_NOTE] * (len(entries) > 1)
    if any(result.cached for entry in entries for result in entry.results):
        notes.append(f"{CACHED} from the cache, with the original timings.")
    seeds = sorted({len(entry.results) for entry in entries})
    if seeds and seeds[-1] > 1:
        notes.append(f"Means over {' or '.join(map(str, seeds))} seeds; SD is their standard deviation, in points.")
    if costs and len(comparison.machines) > 1:
        machines = "; ".join(f"[{number}] {name}" for number, name in enumerate(comparison.machines, 1))
        notes.append(f"Timed on different hardware, so times do not compare: {machines}.")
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
            Cell(stage.stage),
            wording.operations_cell(stage.ops_per_image),
            wording.time_cell(stage.ms_per_image),
            wording.seconds_cell(stage.fit_seconds),
            Cell(remarks(stage)),
        ]
        for stage in entry.workload.stages
    ]
    return Table(["Stage", "Ops\n/image", "ms\n/image", "Fit\ns", "Chosen and noted"], rows)


def remarks(stage: StageCost) -> str:
    texts = {name: value_text(value) for name, value in (stage.facts | stage.notes).items()}
    return ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in texts.items() if len(text) <= _LONGEST_FACT)


def sample_sizes(bench: Bench) -> str:
    result = bench.main.entries[0].first if bench.main.entries else bench.results[0]
    groups = len(bench.main.entries[0].sizes) if bench.main.entries else result.n_test
    trained = sorted({entry.first.n_train for entry in bench.main.entries} or {result.n_train})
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
