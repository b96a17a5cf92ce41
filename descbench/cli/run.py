"""`descbench run`"""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from descbench.cli.common import AsJson, Plugins, console, load_plugins, print_json, say
from descbench.cli.working import Jobs, Metric, NoCache, Seed, SkipUnreadable, TaskName, working
from descbench.errors import InputError

if TYPE_CHECKING:
    from descbench.evaluation.results import Result

Repeated = list[str] | None


def command(
    methods: Annotated[
        Repeated,
        typer.Argument(metavar="METHOD...", help="A name, a TOML recipe, a saved model, or 'name[stage.param=a,b]'."),
    ] = None,
    dataset: Annotated[
        Repeated, typer.Option(metavar="D", help="A name, a folder or a CSV manifest. Repeatable. Default: synthetic.")
    ] = None,
    train: Annotated[Repeated, typer.Option(metavar="D", help="Train on this instead. Several combine.")] = None,
    condition: Annotated[
        Repeated, typer.Option(metavar="C", help="Also test under this condition; 'suite' for all. Repeatable.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Repeat each fit with N seeds.")] = None,
    seed: Seed = None,
    lexicon: Annotated[str | None, typer.Option(help="For words: own, full, none, a file or a pattern.")] = None,
    task: TaskName = None,
    metric: Metric = None,
    scoring: Annotated[str | None, typer.Option(help="Merge labels when scoring, such as case-folded.")] = None,
    per_class: Annotated[
        Repeated, typer.Option(metavar="N,N", help="Add a learning curve: train on N images a class.")
    ] = None,
    skip_unreadable: SkipUnreadable = False,
    config: Annotated[
        Path | None, typer.Option(metavar="STUDY.toml", help="Read a study. Options override it.")
    ] = None,
    plugin: Plugins = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go. Default: a new folder in reports/runs.")
    ] = None,
    no_images: Annotated[bool, typer.Option("--no-images", help="Keep your images out of the report.")] = False,
    export: Annotated[bool, typer.Option("--export", help="Also write CSV, LaTeX, SVG and PDF.")] = False,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="S", min=0.001, help="Fail a method that works for more than S seconds.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare methods on a data set, and write the results and a report."""
    from descbench.comparison import Comparison
    from descbench.evaluation.folders import RUNS, new_folder, require_writable
    from descbench.evaluation.running import run_study
    from descbench.evaluation.store import as_json as results_json
    from descbench.evaluation.study import DataChoice, Study, read_study
    from descbench.report.terminal import print_run

    given: dict[str, object] = {
        "datasets": dataset and [DataChoice(name) for name in dataset],
        "train": train,
        "conditions": condition,
        "seeds": seeds,
        "seed": seed,
        "lexicon": lexicon,
        "task": task,
        "metric": metric,
        "scoring": scoring,
        "per_class": per_class and _numbers(per_class),
        "skip_unreadable": skip_unreadable or None,
    }
    load_plugins(plugin)
    study = read_study(config) if config else Study()
    study = study.overridden(given | {"methods": [*study.methods, *(methods or ())]})
    require_writable(out or RUNS)
    with working(jobs, no_cache, timeout, scheduler) as engine:
        run = run_study(study, engine, shlex.join(["descbench", *sys.argv[1:]]), finished=_announce)
        folder = out or new_folder(RUNS)
        Comparison(run).save(folder, images=not no_images, exports=export, cache=engine.cache, tell=say)
    if as_json:
        print_json(results_json(run))
    else:
        print_run(run, console())
    say(f"Report: {folder / 'report.html'}")
    if any(result.status == "failed" for result in run.results):
        raise typer.Exit(1)


def _numbers(texts: list[str]) -> list[int]:
    try:
        return [int(item) for text in texts for item in text.split(",")]
    except ValueError:
        raise InputError(f"--per-class takes whole numbers, such as 2,5,10, not {' '.join(texts)}.") from None


def _announce(result: "Result") -> None:
    size = f", {result.per_class} a class" if result.per_class else ""
    status = "cached" if result.cached else "done" if result.status == "ok" else result.status
    say(f"{status}: {result.method} on {result.dataset} ({result.condition}, seed {result.seed}{size})")
