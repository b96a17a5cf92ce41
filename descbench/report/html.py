"""The report as one HTML file that needs no network."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from descbench.evaluation.results import Run
from descbench.report import thumbnails
from descbench.report.blocks import Block, Figure, Gallery, Section, walk
from descbench.report.document import document
from descbench.report.figures import drawn
from descbench.report.thumbnails import Thumbnails
from descbench.text import printable

if TYPE_CHECKING:
    from descbench.execution.cache import Cache

_TAG = re.compile(r"<[^>]*>")
_REFERENCE = re.compile(r'( id="|href="#|url\(#)')
_GROUP_ID = re.compile(r'<g id="[^"]*"')


def render(run: Run, *, images: bool = True, cache: Cache | None = None) -> str:
    """The whole page. Its style applies only inside its own element, so a notebook can show it as it is."""
    report = document(run)
    return page(report, thumbnails.make(run, galleries(report), cache) if images else {}, cache)


def galleries(report: Section) -> list[Gallery]:
    return [block for block in walk([report]) if isinstance(block, Gallery)]


def page(report: Section, pictures: Thumbnails, cache: Cache | None) -> str:
    numbers = itertools.count(1)
    return _template().render(
        report=report,
        kind=lambda block: type(block).__name__,
        svg=lambda figure: _inline(figure, next(numbers), cache),
        crops=partial(_crops, pictures),
        visible=partial(_visible, pictures),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template("report.html")


def _inline(figure: Figure, number: int, cache: Cache | None) -> Markup:
    """With ids that no other figure has, and without the style sheet that would apply to the whole page."""
    svg = drawn(figure.chart, "svg", cache).decode()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = _TAG.sub(lambda tag: _REFERENCE.sub(rf"\1f{number}", _GROUP_ID.sub("<g", " ".join(tag[0].split()))), svg)
    return Markup(re.sub(r"\n\s*", "", svg))


def _crops(pictures: Thumbnails, gallery: Gallery) -> list[dict[str, str]]:
    known, shown = pictures.get(gallery.source, {}), gallery.predictions
    rows = itertools.islice((row for row in gallery.rows if str(row) in known), gallery.limit if known else 0)
    return [
        {
            "data": known[str(row)],
            "id": shown.samples[row],
            "label": shown.labels[row],
            "said": shown.answers.predicted[row],
        }
        for row in rows
    ]


def _visible(pictures: Thumbnails, section: Section) -> Iterator[Block]:
    """Without galleries that have no pictures, and sections of nothing else."""
    for block in section.blocks:
        parts = [block] if isinstance(block, Gallery) else block.blocks if isinstance(block, Section) else []
        inside = [part for part in parts if isinstance(part, Gallery)]
        if not inside or any(_crops(pictures, gallery) for gallery in inside):
            yield block
