"""The parts that a report is made of. All text in them is plain: each output escapes it in its own way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from descbench.answers import Predictions
from descbench.report.charts import Chart


@dataclass(frozen=True)
class Cell:
    """`order` makes it a number, which sorts and aligns as one. `tone` is for emphasis; `detail` is small print."""

    text: str
    order: float | None = None
    tone: Literal["", "best", "tied", "ahead", "behind", "strong"] = ""
    detail: str = ""

    @property
    def mark(self) -> str:
        return "" if self.order is None else {"best": " *", "tied": " ="}.get(self.tone, "")

    @property
    def line(self) -> str:
        """For outputs that have no small print."""
        return self.text + f" ({self.detail})" * bool(self.detail)


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        return [any(row[column].order is not None for row in self.rows) for column in range(len(self.headers))]

    def columns(self, chosen: Sequence[int]) -> Table:
        return Table([self.headers[c] for c in chosen], [[row[c] for c in chosen] for row in self.rows], self.notes)

    def without_empty_columns(self) -> Table:
        return self.columns([c for c in range(len(self.headers)) if any(row[c].text for row in self.rows)])


@dataclass(frozen=True)
class Text:
    """`names` are the methods that it speaks of, which stand out where the output can do that."""

    lines: list[str]
    style: Literal["verdict", "plain", "note", "code"] = "plain"
    names: Sequence[str] = ()

    def split(self, line: str) -> list[str]:
        """Every second part is a name."""
        names = "|".join(map(re.escape, sorted(filter(None, self.names), key=len, reverse=True)))
        return re.split(rf"(?<!\S)({names})(?=[.,;:]?(?:\s|$))", line) if names else [line]


@dataclass(frozen=True)
class Figure:
    """`name` says what it shows, for its files' names."""

    name: str
    caption: str
    chart: Chart


@dataclass(frozen=True)
class Gallery:
    """The first `limit` crops at `rows` of `predictions` that there is a picture of. `source` names the test part."""

    title: str
    source: str
    predictions: Predictions
    rows: Sequence[int]
    limit: int


@dataclass(frozen=True)
class Section:
    """A `folded` section starts closed on the page; one that is `page_only` is left out of report.md."""

    title: str
    blocks: list[Block]
    folded: bool = False
    page_only: bool = False


Block: TypeAlias = Table | Text | Figure | Gallery | Section


def section(title: str, blocks: Iterable[Block], *, folded: bool = False, page_only: bool = False) -> list[Section]:
    """The section, or nothing if it would be empty."""
    kept = [block for block in blocks if _has_content(block)]
    return [Section(title, kept, folded, page_only)] if kept else []


def _has_content(block: Block) -> bool:
    if isinstance(block, Table | Gallery):
        return len(block.rows) > 0
    return not isinstance(block, Text) or bool(block.lines)


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)
