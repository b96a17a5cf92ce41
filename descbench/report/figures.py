"""Drawn figures, remembered by what they show, so that an unchanged rerun does not even load matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING

from descbench.report.charts import Chart

if TYPE_CHECKING:
    from descbench.execution.cache import Cache


def drawn(chart: Chart, kind: str, cache: Cache | None) -> bytes:
    """The chart as an "svg" or a "pdf" file."""

    def compute() -> bytes:
        from descbench.report.drawing import draw

        return draw(chart, kind)

    return cache.remember(("figure", repr(chart), kind), compute) if cache else compute()
