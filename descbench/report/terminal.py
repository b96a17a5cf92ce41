"""The report in a terminal: the verdict and the tables, at any width, with long lists cut short."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text as Styled

from descbench.evaluation.results import Run
from descbench.report import curves, table, verdict
from descbench.report.blocks import Block, Cell, Section, Table, Text, section
from descbench.report.comparisons import Bench, Comparison, benches, grouped
from descbench.report.wording import number
from descbench.specs import Spec
from descbench.text import printable

FULL_CONDITIONS = 2
"""Up to this many further conditions get a verdict and a table of their own."""
FULL_STAGES = 3
"""Up to this many methods have each stage on a line of its own."""
SWEEP_ROWS = 10
_GAP = 2
_LEAST_WRAPPED = 20
_STYLES = {"best": "bold", "tied": "bold", "note": "dim"}


def print_run(run: Run, console: Console) -> None:
    for place, bench in enumerate(benches(run)):
        if place:
            console.line()
        _show(Section(bench.title, list(_blocks(bench))), console)


def _blocks(bench: Bench) -> Iterator[Block]:
    main, *damaged = bench.comparisons
    yield Text(verdict.verdict(bench, main), "verdict")
    yield table.scores(bench, main, brief=True)
    yield from section("Failed or skipped", [Text(table.failures(bench))])
    if len(damaged) <= FULL_CONDITIONS:
        for each in damaged:
            findings = Text(verdict.findings(bench, each)[:2], "verdict")
            yield from section(
                f"Under {each.condition}", [findings, table.scores(bench, each, costs=False, brief=True)]
            )
    yield from section("Robustness", _robustness(bench, damaged))
    for name, points in curves.sweeps(bench).items():
        best = sorted(points, key=lambda point: (not curves.is_chosen(point), -(curves.validation(point) or 0)))
        swept = curves.sweep_table(bench, [point for point in points if point in best[:SWEEP_ROWS]])
        cut = [f"{SWEEP_ROWS} of {len(points)} points, by validation; the report has all."] * (len(points) > SWEEP_ROWS)
        yield Section(f"Sweep {name}", [replace(swept, notes=cut + swept.notes)])
    yield from section("Learning curve", [curves.learning_table(bench)])
    yield from section("Cost by stage", _stages(main))
    uses = [f"{entry.name} uses {' and '.join(more)}." for entry in main.entries if (more := table.extras(entry))]
    data = [*filter(None, [bench.data.protocol]), table.sample_sizes(bench), *table.data_notes(bench)]
    yield Text([*uses, *data], "note")


def _robustness(bench: Bench, damaged: list[Comparison]) -> list[Block]:
    if len(damaged) <= FULL_CONDITIONS:
        return [curves.degradation(bench, damaged)]
    summary = Text(verdict.robustness(bench), "verdict")
    if len(damaged) * len(bench.main.entries) <= 120:
        return [summary, curves.degradation(bench, damaged)]
    kinds = grouped(damaged, lambda comparison: Spec.parse(comparison.condition).name)
    worst = curves.degradation(bench, [min(levels, key=curves.mean_score) for levels in kinds.values()])
    return [summary, replace(worst, notes=["The hardest level of each; the report has all.", *worst.notes])]


def _stages(comparison: Comparison) -> list[Block]:
    if len(comparison.entries) > FULL_STAGES:
        rows = []
        for entry in comparison.entries:
            times = {stage.stage: stage.ms_per_image for stage in entry.workload.stages if stage.ms_per_image}
            slowest = sorted(times, key=lambda stage: -times[stage])[:3]
            rows.append([Cell(entry.name), Cell(", ".join(f"{s} {number(round(times[s], 3))}" for s in slowest))])
        note = "The report has every stage, with what it chose and noted."
        return [Table(["Method", "Slowest stages, ms an image"], rows, [note])]
    tables = [(entry.name, table.stages(entry)) for entry in comparison.entries if entry.workload.stages]
    rows = [
        row
        for name, stages in tables
        for row in ([Cell(name, tone="best")], *([Cell(f"  {first.text}"), *rest] for first, *rest in stages.rows))
    ]
    return [replace(stages, rows=rows) for _, stages in tables[:1]]


def _show(block: Block, console: Console) -> None:
    if isinstance(block, Section):
        console.print(Styled(printable(block.title), "bold underline"))
        for place, inner in enumerate(block.blocks):
            if place:
                console.line()
            _show(inner, console)
    elif isinstance(block, Text):
        _lines(block.lines, block.style, console)
    elif isinstance(block, Table):
        _table(block, console)
        _lines([" ".join(block.notes)] * bool(block.notes), "note", console)


def _lines(lines: Iterable[str], style: str, console: Console) -> None:
    for line in lines:
        # A pipe gets each sentence on one line, so that it can be searched.
        console.print(Styled(printable(line), _STYLES.get(style, "")), soft_wrap=not console.is_terminal)


def _table(block: Table, console: Console) -> None:
    """Rich would squeeze a wide table until its numbers break. Here it is cut into parts that repeat the first column.

    A row of one cell is a heading. Text in the last column wraps.
    """
    height = max(header.count("\n") for header in block.headers) + 1
    headers = [[Cell(line) for line in [*[""] * height, *header.split("\n")][-height:]] for header in block.headers]
    lines = [*map(list, zip(*headers, strict=True)), *block.rows]
    full = [row for row in lines if len(row) == len(headers)]
    numeric = replace(block, rows=full).numeric
    texts = {id(row): [Styled(printable(cell.text), _STYLES.get(cell.tone, "")) for cell in row] for row in lines}
    for column in range(len(headers)):
        if any(row[column].tone in ("best", "tied") and row[column].order is not None for row in full):
            for row in full:
                texts[id(row)][column].pad_right(0 if row[column].tone else 2)
    widths = [max(cell_len(texts[id(row)][column].plain) for row in full) for column in range(len(headers))]
    widths[0] = min(widths[0], max(console.width // 2, console.width - sum(widths[1:]) - _GAP * len(widths[1:])))
    gap = 1 if 0 < sum(widths) + _GAP * len(widths[1:]) - console.width <= len(widths[1:]) else _GAP
    room = console.width - sum(widths[:-1]) - gap * len(widths[1:])
    if not numeric[-1] and len(widths) > 1 and widths[-1] > room:
        widths[-1] = room if room >= _LEAST_WRAPPED else min(widths[-1], console.width - widths[0] - gap)
    for place, part in enumerate(_parts(widths, gap, console.width)):
        if place:
            console.line()
        for index, row in enumerate(lines):
            if index == height:
                rule = "-" * (sum(widths[column] + gap for column in part) - gap)
                console.print(Styled(rule, "dim"), soft_wrap=True)
            if len(row) < len(headers):
                console.print(texts[id(row)][0], soft_wrap=True)
            else:
                _row([(texts[id(row)][c], max(widths[c], 1), numeric[c]) for c in part], gap, console)


def _parts(widths: list[int], gap: int, room: int) -> list[list[int]]:
    parts = [[0]]
    for column in range(1, len(widths)):
        if len(parts[-1]) > 1 and sum(widths[c] + gap for c in parts[-1]) + widths[column] > room:
            parts.append([0])
        parts[-1].append(column)
    return parts


def _row(cells: list[tuple[Styled, int, bool]], gap: int, console: Console) -> None:
    name, width, _ = cells[0]
    if name.cell_len > width:
        # A long name stays whole, on a line of its own.
        console.print(name, soft_wrap=True)
        cells[0] = (Styled(), width, False)
    wrapped = [[text.copy()] if text.cell_len <= width else list(text.wrap(console, width)) for text, width, _ in cells]
    for index in range(max(map(len, wrapped))):
        pieces = [lines[index] if index < len(lines) else Styled() for lines in wrapped]
        for piece, (_, width, numeric) in zip(pieces, cells, strict=True):
            piece.align("right" if numeric else "left", width)
        line = Styled(" " * gap).join(pieces)
        line.rstrip()
        if line:
            console.print(line, soft_wrap=True)
