"""`descbench list`"""

import itertools
import shutil
import textwrap
from typing import Annotated

import typer

from descbench.cli.common import AsJson, Plugins, load_plugins, print_json
from descbench.text import printable


def command(
    kind: Annotated[str | None, typer.Argument(help="methods, descriptors, datasets, ... Default: all.")] = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List the methods, stages, data sets and conditions."""
    from descbench.catalogue import available

    load_plugins(plugin)
    entries = available(kind)
    if as_json:
        print_json(entries)
        return
    width = max(shutil.get_terminal_size((120, 24)).columns, 60)
    for heading, group in itertools.groupby(entries, lambda entry: entry["kind"]):
        typer.secho("broken plugins" if heading == "broken" else heading.removesuffix("s") + "s", bold=True)
        for entry in group:
            origin = "" if entry["origin"] in ("descbench", entry["name"]) else f" (from {entry['origin']})"
            text = printable(
                f"{entry['summary']}{origin}" + (f" Unusable: {entry['problem']}" if entry["problem"] else "")
            )
            start = f"  {printable(entry['name']):<18} "
            lines = textwrap.wrap(text.strip(), width - 21, break_long_words=False, break_on_hyphens=False)
            typer.echo(start + f"\n{'':21}".join(lines))
        typer.echo()
