"""Options and printing that the commands share."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rich.console import Console

Plugins = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load the plugins in this file. Repeatable.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def load_plugins(files: Iterable[Path] | None) -> None:
    from descbench.registry import registry

    for path in files or ():
        registry().load_file(path)
        if reason := registry().broken.get(str(path.resolve())):
            say(f"Warning: the plugin {path} failed to load: {reason}")


def console(stderr: bool = False) -> "Console":
    """A console that prints text as it is: no markup, emoji codes or highlighting."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(message: str) -> None:
    """A message for the user, on standard error."""
    from descbench.text import printable

    # Plain print, since progress bars take over sys.stderr. A closed pipe, as after `| head`, ends no run.
    with suppress(BrokenPipeError):
        print("\n".join(map(printable, message.split("\n"))) + "\n", end="", file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_table(headers: Iterable[str], rows: Iterable[Iterable[object]], title: str | None = None) -> None:
    from rich import box
    from rich.table import Column, Table

    from descbench.text import printable

    columns = [Column(header, overflow="fold") for header in headers]
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    console().print(table)
