"""Writing a run's reports into a folder."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from descbench.evaluation.results import Run
from descbench.report import html, latex, markdown, table, thumbnails
from descbench.report.anonymous import anonymous
from descbench.report.blocks import Figure, Section, walk
from descbench.report.comparisons import benches
from descbench.report.document import document, references
from descbench.report.figures import drawn

if TYPE_CHECKING:
    from descbench.execution.cache import Cache

FIGURES = "figures"


def write_reports(
    run: Run,
    folder: Path,
    *,
    images: bool = True,
    exports: bool = False,
    cache: Cache | None = None,
    aggregates_only: bool = False,
    stored: Iterable[thumbnails.Thumbnails] = (),
) -> None:
    """Write report.md and report.html into an empty folder; with `exports`, the tables and figures as files too.

    `stored` holds the thumbnails of runs that were read back. `aggregates_only` writes just report.md and the exports,
    with no images, labels, predictions or paths of this machine.
    """
    run = anonymous(run) if aggregates_only else run
    report = document(run, labels=not aggregates_only)
    folder.mkdir(parents=True, exist_ok=True)
    texts, shown = {}, {}
    if exports or aggregates_only:
        found = benches(run)
        cited = {key: entry for bench in found for key, entry in references(bench).items()}
        texts["table.csv"], texts["table.tex"] = table.as_csv(run), latex.render(found)
        texts["references.bib"] = "\n".join(f"{entry}\n" for entry in cited.values())
        shown = _write_figures(report, folder, cache)
    texts["report.md"] = markdown.render(report, shown)
    if not aggregates_only:
        pictures = thumbnails.joined([*stored, thumbnails.make(run, html.galleries(report), cache)]) if images else {}
        texts["report.html"] = html.page(report, pictures, cache)
        if pictures:
            texts[thumbnails.FILE] = json.dumps(pictures)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def _write_figures(report: Section, folder: Path, cache: Cache | None) -> dict[int, str]:
    """Each figure's SVG file, by the figure's `id`."""
    files: dict[int, str] = {}
    for part in report.blocks:
        for figure in walk([part]):
            if isinstance(part, Section) and isinstance(figure, Figure):
                stem = f"{FIGURES}/{_slug(Path(part.title).name)}-{_slug(figure.name)}"
                names = (f"{stem}{f'-{number}' * (number > 1)}.svg" for number in range(1, len(files) + 2))
                files[id(figure)] = name = next(name for name in names if name not in files.values())
                (folder / FIGURES).mkdir(exist_ok=True)
                for kind in ("svg", "pdf"):
                    (folder / name).with_suffix(f".{kind}").write_bytes(drawn(figure.chart, kind, cache))
    return files


def _slug(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:50].strip("-") or "data"
