"""Figures and names in words, the same in every output."""

import re
from collections.abc import Sequence

from descbench.evaluation.results import Workload
from descbench.report.blocks import Cell

_SPELLINGS = {"top5": "top-5", "f_score": "F-score", "iou": "IoU"}
_HEADINGS = {"balanced_accuracy": "Balanced", "top5_accuracy": "Top-5", "mean_average_precision": "Mean AP"}


def metric_name(metric: str) -> str:
    return re.sub("top5|f_score|(?<![a-z])iou(?![a-z])", lambda word: _SPELLINGS[word[0]], metric).replace("_", " ")


def heading(metric: str) -> str:
    name = _HEADINGS.get(metric, metric_name(metric))
    return name[:1].upper() + name[1:]


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def share_cell(share: float | None) -> Cell:
    return Cell("") if share is None else Cell(percent(share), share)


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}", count)


def number(value: float) -> str:
    """Three significant digits, and no exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")


def scaled(value: float) -> str:
    rounded = float(f"{value:.3g}")
    size, prefix = next(
        ((size, p) for size, p in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")) if rounded >= size), (1, "")
    )
    return number(rounded / size) + prefix


def size_cell(n_bytes: int | None) -> Cell:
    return Cell("") if n_bytes is None else Cell(f"{scaled(n_bytes)}B", n_bytes)


def seconds_cell(seconds: float | None) -> Cell:
    return Cell("") if seconds is None else Cell(f"{seconds:,.{2 if seconds < 1 else 1}f}", seconds)


def time_cell(ms: float | None) -> Cell:
    return Cell("not measured") if ms is None else Cell(number(round(ms, 4)), ms)


def operations_cell(ops: float | None) -> Cell:
    return Cell("uncounted") if ops is None else Cell(scaled(ops), ops)


def total_operations_cell(workload: Workload) -> Cell:
    counted = sum(stage.ops_per_image or 0 for stage in workload.stages)
    if workload.ops_per_image is None and counted:
        return Cell(f"at least {scaled(counted)}")
    return operations_cell(workload.ops_per_image)


def p_value(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.{3 if p < 0.1 else 2}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(names: Sequence[str], limit: int = 6) -> str:
    if len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def value_text(value: object, digits: int = 12) -> str:
    """A parameter or a fact as users would type it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    if isinstance(value, list | tuple):
        return f"({', '.join(value_text(item, digits) for item in value)})"
    if isinstance(value, dict):
        options = ", ".join(f"{key}={value_text(item, digits)}" for key, item in value.items() if key != "use")
        return f"{value.get('use', '')}[{options}]" if options else str(value.get("use", "[]"))
    return str(value)
