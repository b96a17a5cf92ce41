"""What a comparison shows, in sentences made from its figures."""

from __future__ import annotations

from typing import Any

from descbench.evaluation.results import CLEAN
from descbench.report.blocks import Text
from descbench.report.comparisons import Bench, Comparison, Entry, grouped
from descbench.report.curves import weak_points
from descbench.report.wording import counted, listing, metric_name, p_value, percent

RIVALS = 3
"""How many methods are set against the best in a sentence of their own."""
SAME_COST = 1.2
"""Timings that are closer than this ratio are within the noise of measuring them."""
FEW_GROUPS = 10
_BRANCH_PARTS = {"prepare": "preparation", "detector": "detector", "encoders": "encoders"}
_PARTS = {"classifier": "classifier", "augment": "augmentation", "search": "pose search", "reader": "reader"}


def verdict(bench: Bench, comparison: Comparison) -> list[str]:
    """The findings, then whatever limits them."""
    if not comparison.entries:
        return ["No method gave a result."]
    rivals = comparison.entries[1 : RIVALS + 1]
    failed = list(dict.fromkeys(result.method for result in comparison.failures))
    return [
        *findings(bench, comparison),
        *_confounds(comparison.entries[0], rivals),
        *_few_groups(comparison),
        *[f"Not every result is in: {listing(failed)} failed or could not run."] * bool(failed),
    ]


def findings(bench: Bench, comparison: Comparison) -> list[str]:
    if not comparison.entries:
        return []
    others = comparison.entries[1:]
    rivals = [_against(bench, comparison, other) for other in others[:RIVALS]]
    return [_opening(bench, comparison), *rivals, *_the_rest(comparison, others[RIVALS:]), *_bargain(comparison)]


def robustness(bench: Bench) -> list[str]:
    """Who holds up best, and where that method and the best on clean data break."""
    ranked = weak_points(bench)
    sentences = [
        f"Averaged over the {len(bench.comparisons) - 1} conditions, {entry.name} scores highest: {percent(mean)}%."
        for entry, mean, _ in ranked[: len(ranked) > 1]
    ]
    return sentences + [
        f"{entry.name} does worst under {worst.first.condition}: {percent(worst.value)}%, from {percent(entry.value)}%."
        for entry, _, worst in ranked
        if entry in (ranked[0][0], bench.main.entries[0])
    ]


def as_text(bench: Bench, sentences: list[str]) -> Text:
    return Text(sentences, "verdict", [entry.name for entry in bench.main.entries])


def _opening(bench: Bench, comparison: Comparison) -> str:
    best, metric = comparison.entries[0], metric_name(bench.metric)
    low, high = map(percent, best.interval)
    score = f"{percent(best.value)}% (95% interval {low} to {high})"
    where = "" if comparison.condition == CLEAN else f" under {comparison.condition}"
    where += " on this synthetic data" * bench.data.synthetic
    if len(comparison.entries) == 1:
        return f"{best.name} reaches {score} {metric}{where}."
    if len(comparison.leaders) == 1:
        return f"{best.name} is best{where}, with {metric} {score}."
    return f"There is no clear winner{where}. {best.name} has the highest {metric}, {score}."


def _against(bench: Bench, comparison: Comparison, other: Entry) -> str:
    best = comparison.entries[0]
    pair, gap = comparison.pair(best, other), percent(best.value - other.value)
    if pair.differs:
        finding = f"{best.name} beats {other.name} by {gap} points ({p_value(pair.p)})"
    else:
        finding = f"{best.name} and {other.name} cannot be told apart ({gap} points, {p_value(pair.p)})"
    return "; ".join(filter(None, (finding, _costs(best, other) * (comparison is bench.main)))) + "."


def _costs(first: Entry, second: Entry) -> str:
    one, other = first.workload, second.workload
    same_machine = one.hardware == other.hardware
    time = _ratio(one.ms_per_image, other.ms_per_image) if same_machine else None
    ops = _ratio(one.ops_per_image, other.ops_per_image)
    cheaper = {
        measure: (second.name, _times(ratio)) if ratio > 1 else (first.name, _times(1 / ratio))
        for measure, ratio in (("time", time), ("operations", ops))
        if ratio and not 1 / SAME_COST < ratio < SAME_COST
    }
    if len(cheaper) == 2 and cheaper["time"][0] == cheaper["operations"][0]:
        name, times = cheaper["time"]
        return f"{name} is {times} times cheaper in time and {cheaper['operations'][1]} in operations"
    clauses = [f"{name} is {times} times cheaper in {measure}" for measure, (name, times) in cheaper.items()]
    if time and "time" not in cheaper:
        clauses.insert(0, "they take about the same time")
    if not same_machine:
        clauses.insert(0, "they were timed on different hardware")
    return ", but ".join(clauses)


def _ratio(one: float | None, other: float | None) -> float | None:
    return one / other if one and other else None


def _times(ratio: float) -> str:
    return f"{ratio:.1f}" if ratio < 10 else f"{ratio:,.0f}"


def _the_rest(comparison: Comparison, rest: list[Entry]) -> list[str]:
    best = comparison.entries[0]
    tied = [entry.name for entry in rest if entry in comparison.leaders]
    beaten = [entry for entry in rest if entry not in comparison.leaders]
    gaps = " to ".join(dict.fromkeys(percent(best.value - entry.value) for entry in beaten[:1] + beaten[-1:]))
    return [f"{best.name} cannot be told apart from {listing(tied)} either."] * bool(tied) + [
        f"{best.name} beats {listing([entry.name for entry in beaten], 3)} by {gaps} points."
    ] * bool(beaten)


def _bargain(comparison: Comparison) -> list[str]:
    times = {entry.name: entry.workload.ms_per_image or 0 for entry in comparison.leaders}
    if len(times) < 3 or not all(times.values()) or len({e.workload.hardware for e in comparison.leaders}) > 1:
        return []
    return [f"Of the {len(times)} at the top, {min(times, key=times.__getitem__)} is the fastest."]


def _confounds(best: Entry, rivals: list[Entry]) -> list[str]:
    sentences = []
    # An engine or a scene detector has no descriptor that a reader could credit with the difference.
    rivals = [rival for rival in rivals if _descriptors(rival) and _descriptors(best)]
    kinds = grouped(rivals, lambda rival: (_descriptors(rival) == _descriptors(best), _differences(best, rival)))
    for (same_descriptor, parts), alike in kinds.items():
        names = listing([rival.name for rival in alike])
        how = "not in the descriptor, but" if same_descriptor else "in more than the descriptor:"
        sentences += [f"{best.name} differs from {names} {how} in {listing(parts, 9)}."] * bool(parts)
    return sentences


def _differences(first: Entry, second: Entry) -> tuple[str, ...]:
    """The parts other than the descriptor in which two methods differ."""
    one, other = _parts(first), _parts(second)
    return tuple(part for part in one if one[part] != other[part])


def _parts(entry: Entry) -> dict[str, Any]:
    recipe = entry.first.recipe
    parts: dict[str, Any] = {name: _in_branches(entry, key) for key, name in _BRANCH_PARTS.items()}
    parts["encoders"] = (parts["encoders"], recipe.get("encoders"))
    parts |= {name: recipe.get(key) for key, name in _PARTS.items()}
    return parts | {"training data": (entry.first.data.fingerprint, entry.first.per_class, entry.first.n_train)}


def _descriptors(entry: Entry) -> set[str]:
    return _in_branches(entry, "descriptor")


def _in_branches(entry: Entry, key: str) -> set[str]:
    return {repr(branch.get(key)) for branch in entry.first.recipe.get("branches", [])}


def _few_groups(comparison: Comparison) -> list[str]:
    groups = len(comparison.entries[0].sizes)
    sentence = f"The test samples form only {counted(groups, 'independent group')}, so even large gaps may be chance."
    return [sentence] * (groups < FEW_GROUPS)
