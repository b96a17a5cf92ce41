"""`descbench show`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from descbench.cli.common import AsJson, Plugins, load_plugins, print_json, print_table, say
from descbench.cli.working import Jobs, working
from descbench.text import printable


def command(
    name: Annotated[str, typer.Argument(help="A method, a plugin, a TOML recipe or a saved model.")],
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw what the method sees in this crop.")] = None,
    dataset: Annotated[str, typer.Option(metavar="D", help="With --image: what to fit the method on.")] = "synthetic",
    label: Annotated[
        str | None,
        typer.Option(help="With --image: the class whose top words a `ranked` encoder draws. Default: the predicted."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --image: a new .png, .svg or .pdf file.")
    ] = None,
    plugin: Plugins = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Show a method's stages or a plugin's parameters, or draw what a method sees."""
    from descbench.catalogue import explain
    from descbench.modelfile import describe_model, is_model_path, load_model

    load_plugins(plugin)
    if image:
        say(f"Drew {_draw(name, image, dataset, label, out, jobs)}")
        return
    found = [describe_model(load_model(name))] if is_model_path(name) else explain(name)
    if as_json:
        print_json(found)
        return
    for entry in found:
        typer.secho(printable(f"{entry['kind']} {entry['name']}"), bold=True)
        about = entry["recipe"]["description"] if "recipe" in entry else entry["about"]
        typer.echo("\n".join(map(printable, about.splitlines())) + "\n")
        if "recipe" in entry:
            print_table(("branch", "stage", "plugin", "parameters"), _stage_rows(entry["recipe"]))
        elif entry["parameters"]:
            rows = [(p["name"], _typed(p["default"]), p["allowed"], p["help"]) for p in entry["parameters"]]
            print_table(("parameter", "default", "allowed", "meaning"), rows)
        for key, value in entry.get("training", {}).items():
            typer.echo(printable(f"{key.replace('_', ' ')}: {_typed(value)}"))
        typer.echo()


def _typed(value: Any) -> str:
    """As a user would type it in brackets."""
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _stage_rows(recipe: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for owner in (*recipe.get("branches", ()), recipe):
        title = owner.get("name", "") + (f" (weight {owner['weight']:g})" if owner.get("weight", 1) != 1 else "")
        for role in ("prepare", "detector", "descriptor", "encoders", "classifier", "augment", "search", "reader"):
            stages = owner.get(role, [])
            for stage in stages if isinstance(stages, list) else [stages]:
                values = ", ".join(f"{key}={_typed(value)}" for key, value in stage.items() if key != "use")
                yield title, role.removesuffix("s"), stage["use"], values
                title = ""


def _draw(name: str, image: Path, dataset: str, label: str | None, out: Path | None, jobs: int | None) -> Path:
    from descbench.data.loading import image_samples, load_training
    from descbench.errors import InputError
    from descbench.evaluation.folders import RUNS, new_folder
    from descbench.method import fit
    from descbench.modelfile import is_model_path, load_model
    from descbench.recipe import load_recipe
    from descbench.report.inspection import draw_method
    from descbench.stages import Encoder

    if out and (out.exists() or out.suffix.lower() not in (".png", ".svg", ".pdf")):
        raise InputError(f"--out needs the name of a new .png, .svg or .pdf file; {out} is not one.")
    if image.is_dir():
        raise InputError(f"{image} is a folder. Give --image one picture.")
    [sample] = image_samples([image])
    if is_model_path(name):
        model = load_model(name)
    else:
        recipe = load_recipe(name)
        say(f"Fitting {name} on {dataset}.")
        with working(jobs) as engine:
            model = fit(
                recipe, load_training([dataset], runner=engine.for_data()).folds[0].train, runner=engine.runner(name)
            )
    if label and not any(
        type(s).top_words is not Encoder.top_words for s in model.stages.values() if isinstance(s, Encoder)
    ):
        say(f"{name} ranks no words, so --label changes nothing. A method with the encoder `ranked` does.")
    out = out or new_folder(RUNS) / "show.png"
    out.parent.mkdir(parents=True, exist_ok=True)
    draw_method(model, sample, out, label)
    return out
