"""`descbench cache`"""

import typer

from descbench.cli.common import AsJson, print_json, say
from descbench.text import printable

app = typer.Typer(help="Show or clear the cache of stage outputs and results.", rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _default(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        show(as_json)


@app.command()
def show(as_json: AsJson = False) -> None:
    """Show where the cache is and how full."""
    from descbench.execution.cache import Cache

    cache = Cache.open()
    sizes = [status.st_size for _, status in cache.entries()]
    if as_json:
        print_json(
            {"folder": str(cache.folder), "entries": len(sizes), "bytes": sum(sizes), "limit": cache.limit_bytes}
        )
        return
    typer.echo(
        printable(f"{cache.folder}: {len(sizes)} entries, {sum(sizes) / 1e6:,.1f} MB of {cache.limit_bytes / 1e9:g} GB")
    )
    say("DESCBENCH_CACHE sets the folder and DESCBENCH_CACHE_GB the limit. To empty it: descbench cache clear")


@app.command()
def clear() -> None:
    """Delete every entry. Results and models are not in the cache."""
    from descbench.execution.cache import Cache

    cache = Cache.open()
    count = len(cache.entries())
    cache.clear()
    say(f"Deleted {count} entries from {cache.folder}.")
