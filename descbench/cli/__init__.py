"""The `descbench` command. Each subcommand is a module, and imports what it needs only when it runs."""

import importlib
import io
import sys
from typing import Annotated

import typer

import descbench
from descbench.cli.common import say
from descbench.errors import InputError, StageError

COMMANDS = ("run", "report", "list", "show", "train", "predict", "read", "bench", "new", "check", "data", "cache")


def build() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_about)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"descbench {descbench.__version__}")
        raise typer.Exit


def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Compare character descriptors by accuracy and compute workload.

    Start with: descbench run hog pixels
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        build()(prog_name="descbench")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except StageError as error:
        say(f"Failed in {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error}. Finished work is kept: mend the cause and run the same command again.")
        sys.exit(1)
