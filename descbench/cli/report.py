"""`descbench report`"""

from pathlib import Path
from typing import Annotated

import typer

from descbench.cli.common import AsJson, Plugins, console, load_plugins, print_json, say
from descbench.errors import InputError


def command(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders that `descbench run` wrote.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Default: the folder itself; for several, a new folder in reports/runs."),
    ] = None,
    no_images: Annotated[bool, typer.Option("--no-images", help="Keep your images out of the report.")] = False,
    export: Annotated[bool, typer.Option("--export", help="Also write CSV, LaTeX, SVG and PDF.")] = False,
    aggregates_only: Annotated[
        bool,
        typer.Option("--aggregates-only", help="Write report.md and the exports alone: no images, labels or paths."),
    ] = False,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Rebuild a run's report, or merge several runs into one."""
    from descbench.evaluation import store
    from descbench.evaluation.folders import RUNS, new_folder, publishing, require_writable
    from descbench.execution.cache import Cache
    from descbench.report import thumbnails
    from descbench.report.comparisons import benches
    from descbench.report.files import write_reports
    from descbench.report.terminal import print_run

    load_plugins(plugin)
    sources = list(dict.fromkeys((path.parent if path.name == store.RESULTS else path).resolve() for path in folders))
    runs = [store.read_run(source) for source in sources]
    run = store.merge(runs) if len(runs) > 1 else runs[0]
    benches(run)
    if aggregates_only and out and (out / store.RESULTS).exists():
        raise InputError(f"{out} holds a run, with its labels and predictions. Give --out a folder of its own.")
    stored = [] if no_images or aggregates_only else [thumbnails.read(source) for source in sources]
    if out is None and len(sources) == 1 and not aggregates_only:
        out = sources[0]
    require_writable(out or RUNS)
    folder = out or new_folder(RUNS)
    with publishing(folder, say) as staging:
        if not aggregates_only and sources != [folder.resolve()]:
            store.write_run(run, staging)
        options = {"images": not no_images, "exports": export, "aggregates_only": aggregates_only}
        write_reports(run, staging, cache=Cache.open(), stored=stored, **options)
    if as_json:
        print_json(store.as_json(run))
    else:
        print_run(run, console())
    say(f"Report: {folder / ('report.md' if aggregates_only else 'report.html')}")
