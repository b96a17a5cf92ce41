"""`descbench data`: what is present, getting what is not, and handing crops to other programs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from descbench.cli.common import AsJson, Plugins, console, load_plugins, print_json, print_table, say
from descbench.cli.working import working

if TYPE_CHECKING:
    from descbench.data.dataset import Dataset

app = typer.Typer(help="List, inspect, download, unpack and export data sets.")

Name = Annotated[str, typer.Argument(metavar="DATASET", help="A name, a folder or a manifest; options in brackets.")]
Skip = Annotated[bool, typer.Option("--skip-unreadable", help="Leave out images that cannot be read.")]


@app.callback(invoke_without_command=True)
def _by_default(context: typer.Context, plugins: Plugins = None, as_json: AsJson = False) -> None:
    load_plugins(plugins)
    if context.invoked_subcommand is None:
        list_sets(as_json=as_json)


@app.command("list")
def list_sets(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """Show which parts of each data set are in the data folder. This is the default."""
    from descbench.data.store import data_folder
    from descbench.registry import registry

    load_plugins(plugins)
    sets = [_presence(name) for name in registry().entries("dataset")]
    if as_json:
        print_json({"folder": str(data_folder()), "datasets": sets})
        return
    rows = [[s["name"], s["task"], ", ".join(s["present"]), ", ".join(s["missing"]), s["summary"]] for s in sets]
    print_table(["Data set", "Task", "Present", "Missing", "What"], rows)
    say(f"The data folder is {data_folder()}; DESCBENCH_DATA sets it.")
    if any(each["missing"] for each in sets):
        say("Get a missing set with `descbench data download NAME`.")


@app.command()
def show(dataset: Name, skip_unreadable: Skip = False, plugins: Plugins = None, as_json: AsJson = False) -> None:
    """Check every image of a data set, and show its parts, classes and citations."""
    from collections import Counter

    from descbench.data.auditing import listed
    from descbench.data.loading import load_parts
    from descbench.text import printable

    load_plugins(plugins)
    with working(None) as engine:
        plugin, parts = load_parts(dataset, skip_unreadable=skip_unreadable, runner=engine.for_data())
    found: list[dict[str, Any]] = [
        {
            "part": name,
            "samples": len(part.samples),
            "labels": dict(sorted(Counter(sample.label for sample in part.samples).items())),
            "groups": len({sample.group for sample in part.samples} - {""}),
            "description": part.description,
        }
        for name, part in parts.items()
    ]
    notes = list(dict.fromkeys(note for part in parts.values() for note in part.notes))
    if as_json:
        print_json({"task": plugin.task, "parts": found, "notes": notes, "citations": dict(plugin.citations)})
        return
    spans = [f"{min(each['labels'].values())} to {max(each['labels'].values())}" for each in found]
    rows = [
        [each["part"], each["samples"], len(each["labels"]), span, each["groups"], each["description"]]
        for each, span in zip(found, spans, strict=True)
    ]
    print_table(["Part", "Samples", "Labels", "Samples a label", "Groups", "What"], rows)
    labels = f"Labels: {listed({label for each in found for label in each['labels']})}"
    for text in [*map(printable, [labels, *notes]), *plugin.citations.values()]:
        typer.echo(f"\n{text}")


@app.command()
def download(
    datasets: Annotated[list[str], typer.Argument(metavar="DATASET...", help="Names; options go in brackets.")],
    mirror: Annotated[str | None, typer.Option(metavar="URL", help="Fetch from this mirror alone.")] = None,
    complete: Annotated[bool, typer.Option("--complete", help="Fetch what seems present too, to fill gaps.")] = False,
    plugins: Plugins = None,
) -> None:
    """Download what is missing of these data sets, check it and unpack it into the data folder."""
    from rich.progress import DownloadColumn, Progress

    from descbench.data import downloads
    from descbench.data.choosing import choose

    load_plugins(plugins)
    choices = [choose(text) for text in datasets]
    with Progress(*Progress.get_default_columns(), DownloadColumn(), console=console(True), transient=True) as bars:
        bar = bars.add_task("", visible=False)

        def progress(name: str, done: int, total: int) -> None:
            bars.update(bar, description=name, completed=done, total=total or None, visible=True)

        for choice in choices:
            downloads.download(choice.dataset, progress, mirror, complete)
    for choice in choices:
        for paths in choice.dataset.parts().values():
            for path in paths:
                choice.dataset.locate(path)
        say(f"{choice.name} is ready.")


@app.command()
def unpack(
    files: Annotated[list[Path], typer.Argument(metavar="ARCHIVE...", help="Archives that you fetched by hand.")],
    place: Annotated[
        str | None, typer.Option("--as", metavar="PATH", help="Which archive it is, if its name does not say.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Unpack archives into the data folder. Files that are there already stay as they are."""
    from descbench.data.downloads import adopt
    from descbench.data.store import data_folder
    from descbench.registry import registry

    load_plugins(plugins)
    entries = [entry for named in registry().entries("dataset").values() for entry in named]
    known = [archive for entry in entries for archive in entry.item.archives]
    for file in files:
        say(f"Unpacked {', '.join(str(data_folder() / held) for held in adopt(file, known, place).holds)}.")


@app.command()
def export(
    dataset: Name,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    skip_unreadable: Skip = False,
    plugins: Plugins = None,
) -> None:
    """Write the crops as PNG files, with a manifest of the sample ids that `precomputed` joins on."""
    from rich.progress import track

    from descbench.data.export import export as write
    from descbench.data.loading import load_parts

    load_plugins(plugins)
    with working(None) as engine:
        _, parts = load_parts(dataset, skip_unreadable=skip_unreadable, runner=engine.for_data())
    manifest = write(parts, out, lambda rows: track(rows, "Exporting", console=console(True), transient=True))
    say(f"Wrote {sum(len(part.samples) for part in parts.values()):,} crops and {manifest}.")


def _presence(name: str) -> dict[str, Any]:
    from descbench.errors import InputError
    from descbench.registry import create

    try:
        dataset: Dataset = create("dataset", name)
        held = {part: dataset.holds(part) for part in dataset.parts()}
    except InputError as error:
        return {"name": name, "task": "", "present": [], "missing": ["all"], "summary": str(error)}
    present, missing = ([part for part in held if held[part] is there] for there in (True, False))
    return {"name": name, "task": dataset.task, "present": present, "missing": missing, "summary": dataset.summary()}
