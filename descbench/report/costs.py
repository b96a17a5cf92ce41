"""Figures that set scores against costs, and the table of every pair."""

from __future__ import annotations

from collections.abc import Mapping

from descbench.report.blocks import Cell, Figure, Table
from descbench.report.charts import Bars, Point, Scatter
from descbench.report.comparisons import Bench, Entry, grouped
from descbench.report.wording import heading, listing, metric_name, p_value, time_cell

_NAMED_COLUMNS = 6
_FRONT = "Bars are 95% intervals. Filled points form the Pareto front: no method is both cheaper and better."


def cost_figures(bench: Bench) -> list[Figure]:
    """Times are drawn for each kind of hardware apart."""
    entries = bench.main.entries
    by_machine = grouped([each for each in entries if each.workload.ms_per_image], lambda each: each.workload.hardware)
    places = {machine: f" Timed on {machine}." * (len(by_machine) > 1) for machine in by_machine}
    figures = []
    for machine, timed in by_machine.items():
        chart = _scatter(bench, "Measured ms an image", {e: e.workload.ms_per_image or 0 for e in timed})
        absent = _absent([entry for entry in entries if not entry.workload.ms_per_image], "not measured")
        figures.append(Figure("time", f"Against measured time. {_FRONT}{places[machine]}{absent}", chart))
    if ops := {entry: count for entry in entries if (count := entry.workload.ops_per_image)}:
        absent = _absent([entry for entry in entries if entry not in ops], "not fully counted")
        chart = _scatter(bench, "Counted multiply-adds an image", ops)
        figures.append(Figure("operations", f"Against counted operations. {_FRONT}{absent}", chart))
    for machine, timed in by_machine.items():
        caption = f"Where the time goes, with each method's total.{places[machine]}"
        figures.append(Figure("stages", caption, _stage_bars(bench, timed)))
    return figures


def _absent(entries: list[Entry], reason: str) -> str:
    return f" Left out as {reason}: {listing([entry.name for entry in entries])}." * bool(entries)


def _scatter(bench: Bench, label: str, costs: Mapping[Entry, float]) -> Scatter:
    def is_beaten(entry: Entry) -> bool:
        others = ((costs[other], other.value) for other in costs)
        own = (costs[entry], entry.value)
        return any(cost <= own[0] and value >= own[1] and (cost, value) != own for cost, value in others)

    points = [
        Point(e.name, e.style, cost, 100 * e.value, 100 * e.interval[0], 100 * e.interval[1], not is_beaten(e))
        for e, cost in costs.items()
    ]
    return Scatter(bench.title, label, f"{heading(bench.metric)} (%)", points)


def _stage_bars(bench: Bench, entries: list[Entry]) -> Bars:
    parts: dict[str, list[float]] = {}
    for place, entry in enumerate(entries):
        times = [(stage.kind, stage.ms_per_image) for stage in entry.workload.stages if stage.ms_per_image]
        total = sum(ms for _, ms in times)
        for kind, ms in times:
            parts.setdefault(kind, [0.0] * len(entries))[place] += 100 * ms / total
    totals = [f"{time_cell(entry.workload.ms_per_image).text} ms" for entry in entries]
    return Bars(bench.title, "Share of the time (%)", [entry.name for entry in entries], parts, totals)


def pairwise(bench: Bench) -> Table:
    comparison, entries = bench.main, bench.main.entries

    def cell(row: Entry, column: Entry) -> Cell:
        if row is column:
            return Cell("")
        pair, gap = comparison.pair(row, column), row.value - column.value
        text = f"{100 * gap:+.1f}{' tie' * (not pair.differs)}"
        return Cell(text, gap, "" if not pair.differs else "ahead" if gap > 0 else "behind", p_value(pair.p))

    names = headers = [entry.name for entry in entries]
    if len(entries) > _NAMED_COLUMNS:
        headers = [f"({place})" for place in range(1, len(entries) + 1)]
        names = [f"{header} {name}" for header, name in zip(headers, names, strict=True)]
    rows = [[Cell(name), *(cell(row, other) for other in entries)] for name, row in zip(names, entries, strict=True)]
    notes = [
        f"Points of {metric_name(bench.metric)} by which the row leads the column. A tie means that these test samples "
        "cannot tell the two apart, not that they are equal.",
        f"Test: {'; '.join(comparison.tests)}. The p-values have Holm's correction for all pairs in this table.",
    ]
    return Table(["Method", *headers], rows if len(entries) > 1 else [], notes)
