"""A finished run, as Python code and notebooks use it."""

from __future__ import annotations

import io
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from descbench.evaluation.folders import publishing
from descbench.evaluation.results import Result, Run
from descbench.evaluation.store import merge, read_run, write_run
from descbench.execution.cache import Cache


@dataclass(frozen=True, repr=False)
class Comparison:
    """Prints as the verdict and the table, and shows as the HTML report in a notebook."""

    run: Run

    @staticmethod
    def load(*folders: Path | str) -> Comparison:
        """The stored runs in these folders, merged."""
        return Comparison(merge([read_run(Path(folder)) for folder in folders]))

    @property
    def results(self) -> list[Result]:
        return self.run.results

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each result."""
        import pandas

        from descbench.report.table import records

        return pandas.DataFrame(records(self.run))

    def save(
        self,
        folder: Path | str,
        *,
        images: bool = True,
        exports: bool = False,
        cache: Cache | None = None,
        tell: Callable[[str], object] = lambda message: None,
    ) -> None:
        """Write what `descbench run --out` writes. Files that are in the way move to `folder`/earlier."""
        from descbench.report.files import write_reports

        with publishing(Path(folder), tell) as staging:
            write_run(self.run, staging)
            write_reports(self.run, staging, images=images, exports=exports, cache=cache)

    def __repr__(self) -> str:
        from rich.console import Console

        from descbench.report.terminal import print_run

        text = io.StringIO()
        print_run(self.run, Console(file=text, width=120, markup=False, emoji=False, force_jupyter=False))
        return text.getvalue()

    def _repr_html_(self) -> str:
        from descbench.report.html import render

        # A frame keeps the report's styles and script out of the notebook's own page.
        return f'<iframe srcdoc="{escape(render(self.run))}" style="width:100%;height:42em;border:0"></iframe>'
