"""Laying a report's blocks out for a terminal of any width.

Rich would squeeze a wide table until its numbers break, and cut a long name in two. Here a table is cut into parts that
repeat the first column, and a name stays whole.
"""

from __future__ import annotations

import textwrap
from dataclasses import replace

from rich.console import Console
from rich.text import Text as Styled

from descbench.report.blocks import Block, Cell, Section, Table, Text
from descbench.text import printable

_GAP = 2
_LEAST_NAME = 12
_LEAST_WRAPPED = 20
_STYLES = {"best": "bold", "tied": "bold", "strong": "bold", "note": "dim"}


def show(block: Block, console: Console) -> None:
    if isinstance(block, Section):
        console.print(Styled(printable(block.title), "bold underline"), soft_wrap=True)
        for place, inner in enumerate(block.blocks):
            console.line(min(place, 1))
            show(inner, console)
    elif isinstance(block, Text):
        _text(block, console)
    elif isinstance(block, Table):
        _table(block, console)
        _text(Text([" ".join(block.notes)] * bool(block.notes), "note"), console)


def _text(block: Text, console: Console) -> None:
    wrapper = textwrap.TextWrapper(
        console.width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    for line in block.lines:
        parts = block.split(wrapper.fill(printable(line)))
        spans = [(part, "bold" * (place % 2)) for place, part in enumerate(parts)]
        console.print(Styled.assemble(*spans, style=_STYLES.get(block.style, "")), soft_wrap=True)


def _table(table: Table, console: Console) -> None:
    """A row of one cell is a heading."""
    height = max(header.count("\n") for header in table.headers) + 1
    stacks = [[Cell(line) for line in [*[""] * height, *header.split("\n")][-height:]] for header in table.headers]
    cells = [*map(list, zip(*stacks, strict=True)), *table.rows]
    full = [row for row in cells if len(row) == len(stacks)]
    numeric = replace(table, rows=full).numeric
    marks = [max(len(row[column].mark) for row in full) for column in range(len(stacks))]
    rows = [[_styled(cell, mark) for cell, mark in zip(row, marks, strict=False)] for row in cells]
    natural = [max(row[c].cell_len for row in rows if len(row) == len(stacks)) for c in range(len(stacks))]
    widths, gap = _fitted(natural, console.width, wraps=not numeric[-1])
    for place, part in enumerate(_parts(widths, gap, console.width)):
        console.line(min(place, 1))
        for index, row in enumerate(rows):
            if index == height:
                console.print(Styled("-" * (sum(widths[c] + gap for c in part) - gap), "dim"), soft_wrap=True)
            if len(row) < len(stacks):
                console.print(row[0], soft_wrap=True)
            else:
                _row([(row[c], max(widths[c], 1), numeric[c]) for c in part], gap, console)


def _styled(cell: Cell, mark_width: int) -> Styled:
    return Styled(printable(cell.line) + cell.mark.ljust(mark_width), _STYLES.get(cell.tone, ""))


def _fitted(widths: list[int], room: int, wraps: bool) -> tuple[list[int], int]:
    """The columns' widths and the gap. First to give way is a last column of text, then the gap, then the names."""
    first, *rest = widths
    if wraps and rest:
        spare = room - min(first, room // 3) - sum(rest[:-1]) - _GAP * len(rest)
        rest[-1] = min(rest[-1], max(spare, _LEAST_WRAPPED))
    if first + sum(rest) + _GAP * len(rest) <= room:
        return [first, *rest], _GAP
    spare = room - sum(rest) - len(rest)
    if spare >= min(first, _LEAST_NAME):
        return [min(first, spare), *rest], 1
    return [min(first, room // 2), *rest], _GAP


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
