"""Drawing charts with matplotlib, for the page and for export alike. Sizes are in inches.

Margins are worked out from the texts, since automatic layout would draw every figure twice.
"""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from descbench.arrays import Array
from descbench.report import fonts
from descbench.report.charts import Bars, Chart, Lines, Matrix, Point, Scatter
from descbench.report.wording import scaled
from descbench.text import printable

# Okabe and Ito's colours without their yellow, and two of Tol's. Markers and dashes tell series apart without colour.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#555555", "#882255")
MARKERS = "osD^vPX*<>"
DASHES = ("-", "--", "-.", ":")
STAGE_KINDS = ("preparation", "detector", "descriptor", "encoder", "classifier", "reader", "views")
WIDTH = 5.0
SIZE = 9
_LINE = 0.19
_LONGEST_NAME = 46
_SMALL_MATRIX = 12
_NUMBERED_CELLS = 40
_STYLE = {
    "font.size": SIZE,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "descbench",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
}


def draw(chart: Chart, kind: str) -> bytes:
    """The chart as an "svg" or a "pdf" file."""
    # The user's own matplotlib settings, such as TeX for all text, must not reach here.
    style: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"} | _STYLE
    style["font.family"] = fonts.families_for(repr(chart)) + ["sans-serif"] * (kind == "svg")
    drawers: dict[type, Any] = {Scatter: _scatter, Lines: _lines, Bars: _bars, Matrix: _matrix}
    file = io.BytesIO()
    with matplotlib.rc_context(style), warnings.catch_warnings():
        # An SVG keeps its text as text, for the reader's fonts to draw.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        undated = {"svg": dict.fromkeys(("Date", "Creator", "Format", "Type")), "pdf": {"CreationDate": None}}
        drawers[type(chart)](chart).figure.savefig(file, format=kind, metadata=undated[kind])
    return file.getvalue()


def _shown(text: str, longest: int = _LONGEST_NAME) -> str:
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest // 2 - 1]}…{text[-longest // 2 :]}"


def _width(text: str, size: float = SIZE) -> float:
    return float(text_to_path.get_text_width_height_descent(text, FontProperties(size=size), False)[0]) / 72


def _axes(title: str, height: float, left: float, bottom: float, right: float = 0.15, width: float = WIDTH) -> Axes:
    whole = height + bottom + 0.35
    figure = Figure((width, whole), dpi=72)
    figure.text(0.08 / width, 1 - 0.08 / whole, _shown(title, int(13 * width)), va="top", color="#555555")
    return figure.add_axes((left / width, bottom / whole, 1 - (left + right) / width, height / whole))


def _legend_shape(names: Sequence[str]) -> tuple[int, float]:
    """The number of columns and the height."""
    columns = max(1, min(len(names), int((WIDTH - 0.1) // (max(map(_width, names), default=0) + 0.55))))
    return columns, _LINE * math.ceil(len(names) / columns) + 0.1


def _legend(axes: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    columns = _legend_shape(names)[0]
    axes.figure.legend(handles, names, loc="lower center", ncols=columns, frameon=False, columnspacing=1.2)


def _look(style: int) -> dict[str, Any]:
    return {"color": COLOURS[style % len(COLOURS)], "marker": MARKERS[style % len(MARKERS)]}


def _label(axes: Axes, chart: Scatter | Lines) -> None:
    axes.set(xlabel=_shown(chart.x_label), ylabel=chart.y_label)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=(1, 2, 5, 10)))
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, -1), min(high, 101))
    axes.grid(True)


def _logarithmic(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: scaled(value) if value >= 1 else f"{value:g}"))


def _scatter(chart: Scatter) -> Axes:
    axes = _axes(chart.title, 2.6 + 0.08 * min(max(len(chart.points) - 6, 0), 20), 0.55, 0.5)
    costs = [point.x for point in chart.points]
    margin = max(2, (max(costs) / min(costs)) ** 0.12)
    axes.set_xlim(min(costs) / margin, max(costs) * margin)
    _logarithmic(axes)
    front = sorted((point.x, point.y) for point in chart.points if point.on_front)
    axes.plot(*zip(*front, strict=True), drawstyle="steps-post", color="#aaaaaa", linewidth=1, linestyle="--")
    for point in chart.points:
        look = _look(point.style)
        axes.plot([point.x] * 2, [point.low, point.high], color=look["color"], linewidth=1, alpha=0.7)
        axes.plot(point.x, point.y, markerfacecolor=look["color"] if point.on_front else "white", **look)
    axes.margins(y=0.12)
    _label(axes, chart)
    _name_points(axes, chart.points)
    return axes


def _name_points(axes: Axes, points: Sequence[Point]) -> None:
    """Each name takes the nearest place that covers no point or other name, with a line to it if that is far."""
    at = [axes.transData.transform([(p.x, p.y), (p.x, p.low), (p.x, p.high)]) for p in points]
    taken = [Bbox.from_extents(x - 4, y - 4, x + 4, y + 4) for (x, y), _, _ in at]
    bars = [Bbox.from_extents(x - 1, low, x + 1, high) for (x, _), (_, low), (_, high) in at]
    room = axes.get_window_extent()
    for point, ((x, y), _, _) in zip(points, at, strict=True):
        name = _shown(point.name)
        width = 72 * _width(name, SIZE - 1)
        places = [
            Bbox.from_bounds(x + across, y + up - 5, width, 10)
            for up in (7, -7, 0, 17, -17, 28, -28, 39, -39, 50, -50)
            for across in (6, -6 - width, -width / 2)
        ]
        box = min(places, key=lambda box: _clutter(box, room, taken, bars))
        taken.append(box)
        colour, middle = _look(point.style)["color"], (box.y0 + box.y1) / 2
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "shrinkA": 0} if abs(middle - y) > 10 else None
        where: Any = {"xytext": (box.x0 - x, middle - y), "textcoords": "offset points", "arrowprops": line}
        axes.annotate(name, (point.x, point.y), va="center", fontsize=SIZE - 1, **where)


def _clutter(box: Bbox, room: Bbox, taken: list[Bbox], bars: list[Bbox]) -> int:
    outside = box.x0 < room.x0 or box.x1 > room.x1 + 8 or box.y0 < room.y0 or box.y1 > room.y1 + 6
    return 20 * bool(outside) + 5 * box.count_overlaps(taken) + box.count_overlaps(bars)


def _lines(chart: Lines) -> Axes:
    names = [_shown(series.name) for series in chart.series]
    axes = _axes(chart.title, 2.3, 0.55, 0.45 + _legend_shape(names)[1])
    handles = []
    for series in chart.series:
        dashes, every = DASHES[series.style % len(DASHES)], 1 + len(series.x) // 12
        handles += axes.plot(series.x, series.y, ls=dashes, lw=1.4, ms=4.5, markevery=every, **_look(series.style))
        if series.marked is not None:
            axes.plot(series.x[series.marked], series.y[series.marked], "o", ms=13, mfc="none", mec="#222222")
    if chart.scale == "log":
        _logarithmic(axes)
    if chart.ticks:
        longest = 60 // len(chart.ticks)
        axes.set_xticks([x for x, _ in chart.ticks], [_shown(text, max(longest, 7)) for _, text in chart.ticks])
    axes.margins(y=0.08)
    _label(axes, chart)
    _legend(axes, handles, names)
    return axes


def _bars(chart: Bars) -> Axes:
    names = [_shown(name, 30) for name in chart.names]
    order = list(dict.fromkeys([*STAGE_KINDS, *chart.parts]))
    kinds = [kind for kind in order if kind in chart.parts]
    left, right = max(map(_width, names)) + 0.2, max(map(_width, chart.ends)) + 0.2
    axes = _axes(chart.title, 0.27 * len(names) + 0.1, left, 0.45 + _legend_shape(kinds)[1], right)
    start, handles = np.zeros(len(names)), []
    for kind in kinds:
        colour = _look(order.index(kind))["color"]
        handles.append(axes.barh(range(len(names)), chart.parts[kind], 0.7, start, color=colour, edgecolor="white")[0])
        start = start + chart.parts[kind]
    for place, (name, end) in enumerate(zip(names, chart.ends, strict=True)):
        axes.text(-2, place, name, ha="right", va="center")
        axes.text(102, place, end, va="center")
    axes.set(xlim=(0, 100), ylim=(len(names) - 0.4, -0.6), yticks=[], xlabel=chart.x_label)
    axes.spines["left"].set_visible(False)
    _legend(axes, handles, [_shown(kind) for kind in kinds])
    return axes


def _matrix(chart: Matrix) -> Axes:
    counts = np.array(chart.counts)
    cell = min(0.4, max(0.125, 3.5 / len(chart.columns)))
    size = min(SIZE, 58 * cell)
    rows, columns = ([_shown(name, 24) for name in names] for names in (chart.rows, chart.columns))
    # Single letters stay upright beside a long name, but words all turn together.
    tallest = max(_width(name, size) for name in columns)
    upright = [len(name) == 1 or tallest <= cell * 0.9 for name in columns]
    left = max(_width(name, size) for name in rows) + 0.35
    bottom = (0.12 if all(upright) else tallest) + 0.35
    width = max(WIDTH, left + cell * len(columns) + 0.15)
    axes = _axes(chart.title, cell * len(rows), left, bottom, width - left - cell * len(columns), width)
    shade = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    axes.imshow(np.ma.masked_equal(shade, 0), cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    axes.vlines(np.arange(4.5, len(columns) - 1, 5), -0.5, len(rows) - 0.5, color="#e0e0e0", linewidth=0.5)
    axes.hlines(np.arange(4.5, len(rows) - 1, 5), -0.5, len(columns) - 0.5, color="#e0e0e0", linewidth=0.5)
    gap = 0.05 / cell
    for place, name in enumerate(rows):
        axes.text(-0.5 - gap, place, name, ha="right", va="center", fontsize=size)
    for place, (name, fits) in enumerate(zip(columns, upright, strict=True)):
        axes.text(place, len(rows) - 0.5 + gap, name, ha="center", va="top", rotation=0 if fits else 90, fontsize=size)
    _number_cells(axes, counts, shade, cell, size)
    axes.set_xlabel("Read as", labelpad=72 * (bottom - 0.25))
    axes.set_ylabel("True class", labelpad=72 * (left - 0.25))
    return axes


def _number_cells(axes: Axes, counts: Array, shade: Array, cell: float, size: float) -> None:
    """In a large matrix, only the worst mistakes."""
    small = len(counts) <= _SMALL_MATRIX
    numbered = counts if small else counts * (1 - np.eye(len(counts), counts.shape[1])) * (counts > 1)
    largest = np.argsort(-numbered, axis=None, kind="stable")[: np.count_nonzero(numbered)]
    for flat in largest if small else largest[:_NUMBERED_CELLS]:
        row, column = divmod(int(flat), counts.shape[1])
        text, ink = str(counts[row, column]), "white" if shade[row, column] > 0.6 else "#111111"
        axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=min(size, 100 * cell / len(text)))
