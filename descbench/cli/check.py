"""`descbench check`"""

from dataclasses import asdict
from itertools import groupby
from typing import Annotated

import typer

from descbench.cli.common import AsJson, Plugins, load_plugins, print_json, print_table, say
from descbench.text import printable


def command(
    name: Annotated[str, typer.Argument(help="A stage or a condition, with options in brackets; or a whole method.")],
    kind: Annotated[str | None, typer.Option(help="Only plugins of this kind, such as descriptor.")] = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Test a plugin against its contract, and measure its invariances."""
    from descbench.checks.contracts import examine

    load_plugins(plugin)
    findings = examine(name, kind)
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        for title, group in groupby(findings, lambda finding: finding.plugin):
            typer.secho(printable(title), bold=True)
            print_table(("check", "result", "detail"), [(f.check, f.status, f.detail) for f in group])
            typer.echo()
    if failed := sum(finding.status == "failed" for finding in findings):
        say(f"{failed} of {len(findings)} checks failed.")
        raise typer.Exit(1)
