"""The whole report, in the order that it is read. The page and report.md are two renderings of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from descbench.evaluation.results import Run
from descbench.report import costs, curves, mistakes, published, table, verdict
from descbench.report.blocks import Block, Cell, Section, Table, Text, section
from descbench.report.comparisons import Bench, Entry, benches, grouped
from descbench.report.wording import heading, listing, percent, value_text

DETAILED_METHODS = 24
"""Only this many of the best methods have their mistakes shown, which bounds the page."""
_OPEN_ROWS = 15


def document(run: Run, *, labels: bool = True) -> Section:
    """Without `labels`, nothing names a class, a sample or a manifest's value."""
    found = benches(run)
    methods = dict.fromkeys(entry.name for bench in found for entry in bench.main.entries)
    datasets = list(dict.fromkeys(bench.results[0].dataset for bench in found))
    names = listing(list(methods)) if len(methods) <= 3 else f"{len(methods)} methods"
    data = datasets[0] if len(datasets) == 1 else f"{len(datasets)} data sets"
    blocks: list[Block] = [*section("Summary", _summary(found))] if len(found) > 1 else []
    for bench in found:
        blocks += section(bench.title, _bench(bench, labels))
    blocks += section("Repeating this run", (block for origin in run.origins for block in _origin(origin)))
    return Section(f"{names or 'No results'} on {data}", blocks)


def overview(found: list[Bench]) -> Table:
    """Methods by data sets."""
    names = list(dict.fromkeys(entry.name for bench in found for entry in bench.main.entries))

    def cell(bench: Bench, name: str) -> Cell:
        entry = bench.main.named(name)
        return table.marked(bench.main, entry, percent(entry.value)) if entry else Cell("")

    headers = [f"{bench.title}\n{heading(bench.metric)} %" for bench in found]
    rows = [[Cell(name), *(cell(bench, name) for bench in found)] for name in names]
    return Table(["Method", *headers], rows, table.marks_note(bench.main for bench in found))


def _summary(found: list[Bench]) -> list[Block]:
    openings = [f"{bench.title}: {verdict.verdict(bench, bench.main)[0]}" for bench in found]
    return [Text(openings, "verdict", [entry.name for bench in found for entry in bench.main.entries]), overview(found)]


def _bench(bench: Bench, labels: bool) -> Iterator[Block]:
    yield verdict.as_text(bench, verdict.verdict(bench, bench.main))
    yield table.scores(bench, bench.main)
    yield Text([table.sample_sizes(bench), *table.data_notes(bench)], "note")
    yield from section("Failed or skipped", [Text(table.failures(bench))])
    yield from section("Score against cost", [*costs.cost_figures(bench), table.sizes(bench)])
    yield from section("Which differences are real", [costs.pairwise(bench)])
    yield from section("Robustness", _robustness(bench))
    for name, points in curves.sweeps(bench).items():
        listed: Block = curves.sweep_table(bench, points)
        listed = Section(f"All {len(points)} points", [listed], folded=True) if len(points) > _OPEN_ROWS else listed
        yield from section(f"Sweep {name}", [*curves.sweep_figures(bench, name, points), listed])
    yield from section("Learning curve", [*curves.learning_figures(bench), curves.learning_table(bench)])
    yield from section("Beside published figures", [published.beside_ours(bench)])
    yield from section("With labels merged", [table.rescored(bench)])
    yield from section("Rejecting doubtful answers", mistakes.rejection(bench))
    yield from section("Whole groups", [mistakes.whole_groups(bench)])
    yield from section("Slices", mistakes.slices(bench) if labels else [])
    methods: list[Block] = []
    for place, entry in enumerate(bench.main.entries):
        methods += section(entry.name, _method(bench, entry, labels and place < DETAILED_METHODS), folded=True)
    yield from section("Each method", methods)
    yield from section("Data and protocol", _data(bench))


def _robustness(bench: Bench) -> Iterator[Block]:
    damaged = bench.comparisons[1:]
    if len(damaged) > 2:
        yield verdict.as_text(bench, verdict.robustness(bench))
        yield curves.weak_points_table(bench)
    else:
        yield verdict.as_text(bench, [line for each in damaged for line in verdict.findings(bench, each)[:2]])
    yield curves.degradation(bench)
    yield from curves.robustness_figures(bench)
    each_condition: list[Block] = [
        Section(each.condition, [Text(verdict.findings(bench, each)), table.scores(bench, each)]) for each in damaged
    ]
    yield from section("Each condition in full", each_condition, folded=True, page_only=len(damaged) > 2)


def _method(bench: Bench, entry: Entry, detailed: bool) -> Iterator[Block]:
    recipe, seeds = entry.first.recipe, len(entry.results)
    yield Text([str(recipe["description"])] if recipe.get("description") else [])
    yield Text([f"Stages and mistakes are those of seed {entry.first.seed}, one of {seeds}."] * (seeds > 1), "note")
    yield table.stages(entry)
    yield Table(["Part", "Plugin and parameters"], [[Cell(role), Cell(text)] for role, text in _parameters(recipe)])
    yield Text([f"Timed on {entry.workload.hardware or 'unknown hardware'}."], "note")
    if detailed:
        yield from section("Most confused pairs", [mistakes.most_confused(entry)])
        yield from mistakes.galleries(bench, entry)
        yield from mistakes.by_class(bench, entry)


def _parameters(recipe: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for role, value in recipe.items():
        if role == "branches":
            for number, branch in enumerate(value, 1):
                yield from _parameters(branch, f"{branch.get('name') or number}: " * (len(value) > 1))
        elif role == "encoders":
            yield from ((f"{prefix}encoder", value_text(encoder)) for encoder in value)
        elif role not in ("description", "name") and (role, value) != ("weight", 1):
            yield prefix + role, value_text(value)


def _data(bench: Bench) -> Iterator[Block]:
    trained = grouped(bench.results, lambda result: result.data.fingerprint)
    for results in trained.values():
        data = results[0].data
        users = [f"For {listing(list(dict.fromkeys(result.method for result in results)))}:"] * (len(trained) > 1)
        yield Text([*users, *filter(None, [data.protocol])])
        facts = {name.replace("_", " "): value for name, value in data.facts.items() if isinstance(value, int | float)}
        about = {"task": results[0].task, "scoring": data.scoring, "seeds": sorted({r.seed for r in results}), **facts}
        about |= {"fingerprint": data.fingerprint, "fingerprint of the test part": data.test_fingerprint}
        yield Table(["Item", "Value"], [[Cell(name), Cell(value_text(value))] for name, value in about.items()])
    yield from section("References", [Text(list(references(bench).values()), "code")], folded=True, page_only=True)


def references(bench: Bench) -> dict[str, str]:
    cited = {key: entry for result in bench.results for key, entry in result.data.citations.items()}
    return {key: entry.strip() for key, entry in (published.citations(bench) | cited).items()}


def _origin(origin: dict[str, Any]) -> Iterator[Block]:
    yield Text([str(origin["command"])] if origin.get("command") else [], "code")
    versions = ", ".join(f"{name} {version}" for name, version in origin.get("versions", {}).items())
    about = {"Run": origin.get("created"), "Hardware": origin.get("hardware"), "Versions": versions}
    yield Text([f"{name}: {value}" for name, value in about.items() if value], "note")
