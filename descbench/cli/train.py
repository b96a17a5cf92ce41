"""`descbench train`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from descbench.cli.common import AsJson, Plugins, load_plugins, print_json
from descbench.cli.working import Jobs, Metric, NoCache, Seed, SkipUnreadable, TaskName, working
from descbench.errors import InputError
from descbench.text import printable

if TYPE_CHECKING:
    from descbench.method import Model


def command(
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[
        str | None, typer.Argument(help="A name, a TOML recipe, a sweep to pick from, or a run's folder.")
    ] = None,
    dataset: Annotated[
        list[str] | None, typer.Option(metavar="D", help="Train on all of it but its test part. Several combine.")
    ] = None,
    from_run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take METHOD as this run defined it, at its winning sweep point.")
    ] = None,
    max_error: Annotated[
        float | None, typer.Option(metavar="RATE", help="Save a reject threshold for this error rate, such as 0.01.")
    ] = None,
    task: TaskName = None,
    metric: Metric = None,
    seed: Seed = None,
    skip_unreadable: SkipUnreadable = False,
    plugin: Plugins = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Fit one method and save it as a model file."""
    from descbench.data.loading import load_training
    from descbench.evaluation.folders import require_writable
    from descbench.evaluation.trainer import train_model, winner_of
    from descbench.modelfile import describe_model, require_replaceable, save_model
    from descbench.registry import method_like_names
    from descbench.specs import exists

    load_plugins(plugin)
    if method and not from_run and method not in method_like_names() and exists(Path(method, "results.json")):
        from_run, method = Path(method), None
    recipe = None
    if from_run:
        won = winner_of(from_run, method)
        method, recipe, seed = won.method, won.recipe, won.seed if seed is None else seed
        task, metric = task or won.task, metric or (None if task else won.metric)
    if method is None or (from_run and not dataset):
        raise InputError("Name a method and its data, as in: descbench train fast --dataset my-crops --out model.dbm")
    require_writable(out.parent)
    require_replaceable(out)
    with working(jobs, no_cache) as engine:
        split = load_training(dataset or ["synthetic"], skip_unreadable=skip_unreadable, runner=engine.for_data())
        model = train_model(
            method, split, engine, recipe=recipe, task_name=task, metric=metric, seed=seed or 0, max_error=max_error
        )
    save_model(model, out)
    if as_json:
        print_json(describe_model(model) | {"file": str(out)})
    else:
        typer.echo("\n".join(map(printable, _summary(model, out))))


def _summary(model: "Model", out: Path) -> list[str]:
    about = model.about
    lines = [
        f"Saved {model.recipe.name} to {out} ({out.stat().st_size / 1e6:.2f} MB).",
        about["rows"],
    ]
    if validation := about.get("validation"):
        metric, value = next(iter(validation.items()))
        lines.append(f"Cross-validation inside those samples: {metric.replace('_', ' ')} {value:.1%}.")
    if rejection := about.get("rejection"):
        lines.append(
            f"Answers with a score under {model.reject_below:.3f} are rejected. On validation that accepts "
            f"{rejection['accepted']:.1%} of the samples, and {rejection['error']:.1%} of those are wrong."
        )
    return lines
