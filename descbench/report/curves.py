"""How scores change with the condition, along a sweep and with the amount of training data."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from descbench.evaluation.results import CLEAN, Result, Sweep
from descbench.report import wording
from descbench.report.blocks import Cell, Figure, Table
from descbench.report.charts import Lines, Scale, Series
from descbench.report.comparisons import Bench, Comparison, Entry, contestants, fullest, grouped
from descbench.report.table import change, marked, marks_note
from descbench.report.wording import heading, percent, share_cell, value_text
from descbench.specs import Spec, parse_value

_MOST_SWEEP_LINES = 8
_MOST_TICKS = 10


def degradation(bench: Bench) -> Table:
    """Conditions by methods: each score, and its relative change from the clean one."""
    names = list(dict.fromkeys(entry.name for comparison in bench.comparisons for entry in comparison.entries))

    def cell(comparison: Comparison, name: str) -> Cell:
        if (entry := comparison.named(name)) is None:
            return Cell(next((result.status for result in comparison.failures if result.method == name), ""))
        return marked(comparison, entry, percent(entry.value), change(bench, entry).text)

    rows = [[Cell(each.condition), *(cell(each, name) for name in names)] for each in bench.comparisons]
    note = (
        f"{heading(bench.metric)} in %" + ", and its change relative to clean" * (bench.main.condition == CLEAN) + "."
    )
    return Table(["Condition", *names], rows if len(rows) > 1 else [], [note, *marks_note(bench.comparisons)])


def weak_points(bench: Bench) -> list[tuple[Entry, float, Entry]]:
    """Each method that was tested clean and under every condition, its mean under those, and its worst; best first."""
    clean, *damaged = bench.comparisons
    found = []
    for entry in clean.entries if clean.condition == CLEAN and damaged else []:
        tested = [each for comparison in damaged if (each := comparison.named(entry.name))]
        if len(tested) == len(damaged):
            found.append((entry, fmean(each.value for each in tested), min(tested, key=lambda each: each.value)))
    return sorted(found, key=lambda item: -item[1])


def weak_points_table(bench: Bench) -> Table:
    rows = [
        [Cell(clean.name), *map(share_cell, (clean.value, mean, worst.value)), Cell(worst.first.condition)]
        for clean, mean, worst in weak_points(bench)
    ]
    note = f"{heading(bench.metric)} in %; the mean is over the {len(bench.comparisons) - 1} conditions."
    return Table(["Method", "Clean", "Mean", "Lowest", "Lowest under"], rows, [note])


def _mean_score(comparison: Comparison) -> float:
    return fmean([entry.value for entry in comparison.entries] or [0])


def robustness_figures(bench: Bench) -> list[Figure]:
    """A figure for each numeric option of a condition that was tested at several values."""
    families: dict[tuple[str, str], list[tuple[float, Comparison]]] = {}
    for comparison in bench.comparisons:
        spec = Spec.parse(comparison.condition)
        for option, (text, *_) in spec.options.items():
            if _is_number(level := parse_value(text)):
                rest = Spec(spec.name, {key: value for key, value in spec.options.items() if key != option})
                families.setdefault((str(rest), option), []).append((level, comparison))
    return [_robustness(bench, *key, levels) for key, levels in families.items() if len(levels) > 1]


def _robustness(bench: Bench, name: str, option: str, levels: list[tuple[float, Comparison]]) -> Figure:
    levels.sort(key=lambda level: level[0])
    # Damage grows with an angle but falls with a quality: the mild end goes next to clean.
    if _mean_score(levels[0][1]) < _mean_score(levels[-1][1]) and min(level for level, _ in levels) > 0:
        levels.reverse()
    steps = [(CLEAN, bench.main)] * (bench.main.condition == CLEAN) + [(f"{x:g}", each) for x, each in levels]
    placed = [(place, entry) for place, (_, comparison) in enumerate(steps) for entry in comparison.entries]
    series = [_series(points) for points in grouped(placed, lambda point: point[1].name).values()]
    ticks = [(float(place), text) for place, (text, _) in enumerate(steps)]
    chart = Lines(bench.title, f"{name}: {option}", _axis(bench), series, ticks[:: 1 + len(ticks) // 14])
    return Figure(f"robustness-{name}-{option}", f"Under {name}, by {option}.", chart)


def _series(points: Sequence[tuple[float, Entry]]) -> Series:
    first = points[0][1]
    return Series(first.name, first.style, [x for x, _ in points], [100 * entry.value for _, entry in points])


def sweeps(bench: Bench) -> dict[str, list[Entry]]:
    """The points of each sweep, under the main condition and with all the training data."""
    results = [result for result in _main_results(bench) if result.sweep and result.sweep.point]
    found = {}
    for name, swept in grouped(results, lambda result: _sweep(result).name).items():
        points = grouped(fullest(swept), lambda result: result.method)
        found[name] = [bench.entry(method, seeds) for method, seeds in points.items()]
    return found


def _sweep(result: Result) -> Sweep:
    assert result.sweep is not None
    return result.sweep


def validation(point: Entry) -> float | None:
    scores = [score for result in point.results if (score := _sweep(result).validation) is not None]
    return fmean(scores) if scores else None


def is_chosen(point: Entry) -> bool:
    return any(_sweep(result).chosen for result in point.results)


def _choice(point: Entry) -> str:
    times = sum(_sweep(result).chosen for result in point.results)
    return (
        ""
        if not times
        else "chosen"
        if times == len(point.results)
        else f"chosen by {times} of {len(point.results)} seeds"
    )


def sweep_table(bench: Bench, points: Sequence[Entry]) -> Table:
    options = list(_sweep(points[0].first).point)
    rows = [
        [
            *(_option_cell(_sweep(point.first).point.get(option)) for option in options),
            share_cell(validation(point)),
            Cell(percent(point.value), point.value, "strong" if is_chosen(point) else ""),
            wording.total_operations_cell(point.workload),
            wording.time_cell(point.workload.ms_per_image),
            Cell(_choice(point), tone="strong"),
        ]
        for point in points
    ]
    headers = [*options, "Validation\n%", f"Test {wording.metric_name(bench.metric)}\n%", "Ops\n/image", "ms\n/image"]
    if any(_choice(point) not in ("", "chosen") for point in points):
        note = "Each seed and fold chose its point on validation inside the training data; the verdict pools those."
    elif any(map(is_chosen, points)):
        note = "The chosen point scored best on validation inside the training data; it alone enters the verdict."
    else:
        note = "No point was chosen on validation, so the best test figure among them is optimistic."
    return Table([*headers, ""], rows, [note]).without_empty_columns()


def _option_cell(value: Any) -> Cell:
    return Cell(f"{value:g}", value) if _is_number(value) else Cell(value_text(value))


def sweep_figures(bench: Bench, name: str, points: Sequence[Entry]) -> list[Figure]:
    """Over the option with the most values, with a line for each setting of the others."""
    if len(points) < 2:
        return []
    settings = [_sweep(point.first).point for point in points]
    option = max(settings[0], key=lambda key: len({value_text(setting.get(key)) for setting in settings}))
    places, ticks, scale = _placed([setting.get(option) for setting in settings])
    labels = [", ".join(f"{k}={value_text(v)}" for k, v in setting.items() if k != option) for setting in settings]
    lines = grouped(sorted(range(len(points)), key=places.__getitem__), labels.__getitem__)
    kept = sorted(lines, key=lambda label: not any(is_chosen(points[i]) for i in lines[label]))[:_MOST_SWEEP_LINES]
    series = []
    for style, label in enumerate(kept):
        x, line = [places[i] for i in lines[label]], [points[i] for i in lines[label]]
        chosen = next((index for index, point in enumerate(line) if is_chosen(point)), None)
        series.append(Series(label or "test", style, x, [100 * point.value for point in line], chosen))
        if len(lines) == 1 and None not in (scores := [validation(point) for point in line]):
            series.append(Series("validation", 1, x, [100 * (score or 0) for score in scores]))
    shown = f" {len(kept)} of {len(lines)} settings are drawn." * (len(kept) < len(lines))
    chart = Lines(bench.title, option, _axis(bench), series, ticks, scale)
    return [Figure(f"sweep-{name}", f"Along {option}; the chosen point is circled.{shown}", chart)]


def learning_curves(bench: Bench) -> dict[str, list[Entry]]:
    """For each method that has a curve, its points by the number of training images."""
    curves = {
        name: [bench.entry(name, seeds) for seeds in grouped(results, lambda result: result.per_class).values()]
        for name, results in contestants(_main_results(bench)).items()
    }
    return {
        name: sorted(points, key=lambda point: point.first.per_class or float("inf"))
        for name, points in curves.items()
        if any(point.first.per_class for point in points)
    }


def learning_table(bench: Bench) -> Table:
    curves = {name: {p.first.per_class: p.value for p in points} for name, points in learning_curves(bench).items()}
    sizes = sorted({size for curve in curves.values() for size in curve}, key=lambda size: size or float("inf"))
    rows = [[Cell(name), *(share_cell(curve.get(size)) for size in sizes)] for name, curve in curves.items()]
    note = f"{heading(bench.metric)} in %, by the number of training images a class."
    return Table(["Method", *(str(size or "all") for size in sizes)], rows, [note])


def learning_figures(bench: Bench) -> list[Figure]:
    curves = [[(float(p.first.n_train), p) for p in points] for points in learning_curves(bench).values()]
    if not curves:
        return []
    _, ticks, scale = _placed([point.first.n_train for curve in curves for _, point in curve])
    chart = Lines(bench.title, "Training images", _axis(bench), list(map(_series, curves)), ticks, scale)
    return [Figure("learning", "By the amount of training data.", chart)]


def _main_results(bench: Bench) -> list[Result]:
    return [result for result in bench.results if result.status == "ok" and result.condition == bench.main.condition]


def _placed(values: list[Any]) -> tuple[list[float], list[tuple[float, str]] | None, Scale]:
    """Where each value goes on an axis, the axis's ticks, and its scale. Words are spaced evenly."""
    texts = list(map(value_text, values))
    numeric, words = all(map(_is_number, values)), list(dict.fromkeys(texts))
    places = list(map(float, values if numeric else map(words.index, texts)))
    ticks = sorted(set(zip(places, texts, strict=True)))
    scale: Scale = "log" if min(places) > 0 and max(places) >= 8 * min(places) else "linear"
    return places, None if numeric and len(ticks) > _MOST_TICKS else ticks, scale


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _axis(bench: Bench) -> str:
    return f"{heading(bench.metric)} (%)"
