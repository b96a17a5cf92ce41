"""Published figures beside ours, where the data follows the same protocol. They are listed in published.toml."""

from __future__ import annotations

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from descbench.evaluation.results import CLEAN
from descbench.report.blocks import Cell, Table
from descbench.report.comparisons import Bench, Entry
from descbench.report.wording import heading, percent


@cache
def _listed() -> dict[str, Any]:
    return tomllib.loads((files("descbench_configs") / "published.toml").read_text(encoding="utf-8"))


def _comparable(bench: Bench) -> tuple[dict[str, Any], list[Entry]]:
    """The protocol's record, and those of our methods that followed it."""
    entries = bench.main.entries if bench.main.condition == CLEAN else []
    entries = [entry for entry in entries if entry.first.data.standard and entry.first.per_class is None]
    protocol = _listed()["protocols"].get(entries[0].first.data.standard, {}) if entries else {}
    if not protocol or (protocol["task"], protocol["scoring"]) != (entries[0].first.task, bench.data.scoring):
        return {}, []
    return protocol, entries


def beside_ours(bench: Bench) -> Table:
    protocol, entries = _comparable(bench)
    if not protocol:
        return Table([], [])
    sources = _listed()["sources"]
    rows = [
        [Cell(entry.name, tone="strong"), Cell(percent(score), score, "strong"), Cell("measured here"), Cell("")]
        for entry in entries
        if (score := entry.mean(protocol["metric"])) is not None
    ]
    for figure in protocol["figures"]:
        # As text, so that a figure keeps the digits that it was published with.
        cell = Cell(figure["percent"], float(figure["percent"]) / 100)
        origin = f"published: {sources[figure['source']]['cite']}"
        rows.append([Cell(figure["method"]), cell, Cell(origin), Cell(figure.get("remark", ""))])
    rows.sort(key=lambda row: -(row[1].order or 0))
    notes = [f"Protocol: {entries[0].first.data.standard}. {protocol['note']}", "Published figures enter no test."]
    return Table(["Method", f"{heading(protocol['metric'])} %", "Source", "Remark"], rows, notes)


def citations(bench: Bench) -> dict[str, str]:
    """BibTeX entries by key."""
    keys = [figure["source"] for figure in _comparable(bench)[0].get("figures", [])]
    return {key: _listed()["sources"][key]["bibtex"] for key in keys}
