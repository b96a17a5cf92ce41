"""Carrying out a study, and recording what it takes to repeat it."""

from __future__ import annotations

import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from descbench.data.split import Split
from descbench.evaluation.evaluator import evaluate
from descbench.evaluation.plan import Contest, plan
from descbench.evaluation.results import Result, Run
from descbench.evaluation.study import Study
from descbench.execution.engine import Engine
from descbench.provenance import hardware, usable_cores, versions
from descbench.registry import registry


def run_study(
    study: Study,
    engine: Engine,
    command: str,
    given: Mapping[str, Split] | None = None,
    finished: Callable[[Result], object] = lambda result: None,
) -> Run:
    contests = plan(study, engine.for_data(), given)
    results = evaluate(contests, range(study.seed, study.seed + study.seeds), study.per_class, engine, finished)
    origin = {
        "command": command,
        "study": _resolved(study, contests),
        "versions": versions(),
        "hardware": f"{hardware()}, {usable_cores()} cores, {platform.system()}",
        "created": datetime.now().astimezone().isoformat(timespec="seconds"),
    }
    return Run(results, [origin], {contest.split.name: contest.split.test for contest in contests})


def _resolved(study: Study, contests: Sequence[Contest]) -> dict[str, Any]:
    """The study with every recipe spelt out, so that it repeats the run whatever becomes of the recipes' files."""
    entrants = [entrant for contest in contests for points in contest.methods.values() for entrant in points]
    recipes: dict[str, dict[str, Any]] = {}
    for entrant in entrants:
        table = entrant.recipe.table()
        # Tasks may lend one method different readers; those are then left for each task to lend again.
        if entrant.model is None and recipes.setdefault(entrant.name, table) != table:
            recipes[entrant.name].pop("reader", None)
    plugins = list(map(str, registry().files))
    full = replace(study, methods=study.all_methods(), grid={}, recipes=recipes, plugins=plugins)
    table = asdict(full.with_paths_from(Path.cwd()))
    table["datasets"] = [{key: value for key, value in each.items() if value is not None} for each in table["datasets"]]
    return {key: value for key, value in table.items() if value not in (None, [], {})}
