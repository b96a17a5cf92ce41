"""The options and progress display of the commands that fit methods."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from descbench.cli.common import console, say
from descbench.text import printable

if TYPE_CHECKING:
    from descbench.execution.engine import Engine

Jobs = Annotated[
    int | None, typer.Option("-j", "--jobs", min=1, max=256, help="Worker processes. Default: one a core, up to 8.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Seed = Annotated[int | None, typer.Option(min=0, help="Seed of splits, fits and conditions. Default: 0.")]
Metric = Annotated[
    str | None, typer.Option(help="What tuning, sweeps and the verdict go by, such as balanced_accuracy.")
]
TaskName = Annotated[
    str | None, typer.Option("--task", help="characters, retrieval, words or detection. Default: the data set's.")
]
SkipUnreadable = Annotated[
    bool, typer.Option("--skip-unreadable", help="Leave out missing or unreadable images, and record it.")
]


@contextmanager
def working(
    jobs: int | None, no_cache: bool = False, timeout: float | None = None, scheduler: str | None = None
) -> Iterator["Engine"]:
    """An engine that shows progress bars on a terminal."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from descbench.execution.engine import open_engine

    screen = console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=screen, transient=True, refresh_per_second=4, disable=not screen.is_terminal)

    @contextmanager
    def bar(title: str, steps: int) -> Iterator[Callable[[], object]]:
        task = progress.add_task(printable(title), total=steps)
        try:
            yield lambda: progress.advance(task)
        finally:
            progress.remove_task(task)

    try:
        with progress, open_engine(jobs, not no_cache, timeout, scheduler, bar) as engine:
            yield engine
    except KeyboardInterrupt:
        say("Interrupted." if no_cache else "Interrupted. The same command goes on from what has finished.")
        raise
