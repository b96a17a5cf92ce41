"""The report in a terminal: the verdict and the tables, at any width, with long lists cut short."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rich.console import Console

from descbench.evaluation.results import Run, StageCost
from descbench.report import curves, table, verdict
from descbench.report.blocks import Block, Cell, Section, Table, Text, section
from descbench.report.comparisons import Bench, Comparison, benches
from descbench.report.screen import show
from descbench.report.wording import time_cell

FULL_CONDITIONS = 2
"""Up to this many further conditions get a verdict and a table of their own."""
FULL_METHODS = 3
"""Up to this many methods have every stage and every condition on a line of its own."""
SWEEP_ROWS = 10


def print_run(run: Run, console: Console) -> None:
    for place, bench in enumerate(benches(run)):
        if place:
            console.line()
        show(Section(bench.title, list(_blocks(bench))), console)


def _blocks(bench: Bench) -> Iterator[Block]:
    main, *damaged = bench.comparisons
    yield verdict.as_text(bench, verdict.verdict(bench, main))
    yield table.scores(bench, main)
    yield from section("Failed or skipped", [Text(table.failures(bench))])
    if len(damaged) > FULL_CONDITIONS:
        yield from section("Robustness", _robustness(bench))
    else:
        for each in damaged:
            findings = verdict.as_text(bench, verdict.findings(bench, each)[:2])
            yield from section(f"Under {each.condition}", [findings, table.scores(bench, each)])
    for name, points in curves.sweeps(bench).items():
        best = sorted(points, key=lambda point: (not curves.is_chosen(point), -(curves.validation(point) or 0)))
        swept = curves.sweep_table(bench, [point for point in points if point in best[:SWEEP_ROWS]])
        cut = [f"{SWEEP_ROWS} of {len(points)} points, by validation; the report has all."] * (len(points) > SWEEP_ROWS)
        yield Section(f"Sweep {name}", [replace(swept, notes=cut + swept.notes)])
    yield from section("Learning curve", [curves.learning_table(bench)])
    yield from section("Cost by stage", _stages(main))
    data = [*filter(None, [bench.data.protocol]), table.sample_sizes(bench), *table.data_notes(bench)]
    yield Text(data, "note")


def _robustness(bench: Bench) -> list[Block]:
    summary = verdict.as_text(bench, verdict.robustness(bench))
    if len(bench.main.entries) <= FULL_METHODS or not summary.lines:
        return [summary, curves.degradation(bench)]
    weak = curves.weak_points_table(bench)
    return [summary, replace(weak, notes=[*weak.notes, "The report has each of them."])]


def _stages(comparison: Comparison) -> list[Block]:
    if len(comparison.entries) > FULL_METHODS:
        rows = [[Cell(entry.name), Cell(_in_brief(entry.workload.stages))] for entry in comparison.entries]
        note = "The report has every stage, with what its fit chose."
        return [Table(["Method", "Slowest stages, in ms an image; what stages noted"], rows, [note])]
    tables = [(entry.name, table.stages(entry)) for entry in comparison.entries if entry.workload.stages]
    rows = [
        row
        for name, stages in tables
        for row in ([Cell(name, tone="strong")], *([Cell(f"  {first.text}"), *rest] for first, *rest in stages.rows))
    ]
    notes = list(dict.fromkeys(note for _, stages in tables for note in stages.notes))
    return [Table(stages.headers, rows, notes) for _, stages in tables[:1]]


def _in_brief(stages: list[StageCost]) -> str:
    slowest = sorted(stages, key=lambda stage: -(stage.ms_per_image or 0))[:3]
    times = ", ".join(f"{stage.stage} {time_cell(stage.ms_per_image).text}" for stage in slowest)
    noted = {stage.stage: {name: value for name, value in stage.notes.items() if value} for stage in stages}
    return "; ".join([times, *(f"{stage}: {table.remarks(notes)}" for stage, notes in noted.items() if notes)])
