"""The panels of `descbench show --image`. Each draws on one axes; crops span -1 to 1, as rows' positions do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from descbench.arrays import Array
from descbench.batches import Rows

_EXTENT = (-1, 1, 1, -1)
# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers differ too.
_COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#F0E442", "#0072B2", "#D55E00", "#CC79A7", "#FFFFFF")
_MARKERS = "os^DvPX*"
_MOST_OUTLINES = 8
_PANEL_POINTS = 130


def picture(axes: Any, image: Array) -> None:
    """Any image, at its own proportions and scaled to its own range."""
    image = np.asarray(image)
    scaled = image if image.dtype == np.uint8 or image.ndim == 2 else _unit_range(image, None)
    axes.imshow(scaled, cmap="gray", interpolation="nearest")
    axes.set(box_aspect=1, adjustable="datalim", frame_on=False)


def crop(axes: Any, image: Array, alpha: float = 1.0) -> None:
    shown = np.clip(image, 0, 1) if image.min() >= -0.01 and image.max() <= 1.01 else _unit_range(image, None)
    axes.imshow(shown, cmap="gray", vmin=0, vmax=1, extent=_EXTENT, alpha=alpha, interpolation="nearest")
    axes.set(xlim=_EXTENT[:2], ylim=_EXTENT[2:])


def regions(axes: Any, image: Array, boxes: Array) -> None:
    """Every centre, and the outlines of the best-scored regions; if all are alike, of the most central one."""
    crop(axes, image, 0.7)
    scale = 2 / np.array(image.shape[1::-1])
    centres = boxes[:, :2] * scale - 1
    ranked = np.lexsort((np.hypot(*centres.T), -boxes[:, 5]))
    alike = len(boxes) > 4 and np.ptp(boxes[:, 2:], axis=0).max() == 0
    corners = np.array([0, 1, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1]) / 2
    for x, y, width, height, angle, _ in boxes[ranked[: 1 if alike else _MOST_OUTLINES]]:
        # The spoke from the centre shows the angle of a region that has one.
        outline = (corners.real * width + 1j * corners.imag * height)[0 if angle else 1 :] * np.exp(1j * angle)
        axes.plot((x + outline.real) * scale[0] - 1, (y + outline.imag) * scale[1] - 1, color=_COLOURS[4], lw=0.8)
    axes.scatter(*centres.T, s=min(12, _area(len(boxes)) / 5), color=_COLOURS[5], linewidths=0, zorder=3)


def rows(axes: Any, image: Array, channel: Rows) -> None:
    """One row as a curve. Local rows at their places, in like colours if they are alike; without places, as a table."""
    if len(channel.values) == 1:
        values = channel.values[0]
        axes.stairs(values, fill=True, color=_COLOURS[4], linewidth=0.3, edgecolor=_COLOURS[4])
        axes.set(xlim=(0, len(values)), box_aspect=1)
    elif len(channel.values) and not channel.positions.any():
        axes.imshow(channel.values, aspect="auto", cmap="cividis", interpolation="nearest")
        axes.set(box_aspect=1)
    else:
        _dots(axes, image, channel, _principal_colours(channel.values))


def values_at(axes: Any, image: Array, channel: Rows, values: Array) -> None:
    """Whole numbers are taken for names, such as clusters, and other values for amounts."""
    from matplotlib import colormaps

    values = np.asarray(values)
    if values.dtype.kind in "biu":
        palette = np.vstack([colormaps[name](np.arange(20)) for name in ("tab20", "tab20b", "tab20c")])
        colours = palette[np.unique(values, return_inverse=True)[1] % len(palette)]
    else:
        colours = colormaps["cividis"](_unit_range(values, None) if len(values) else values)
    _dots(axes, image, channel, colours[:, :3])


def words(axes: Any, image: Array, places: Sequence[Array]) -> None:
    """The rows that fall in each word. The legend gives the ranks of the words that this crop has."""
    crop(axes, image, 0.7)
    size = min(45, _area(sum(map(len, places))) / 2)
    for rank, (points, colour, marker) in enumerate(zip(places, _COLOURS, _MARKERS, strict=False), 1):
        if len(points):
            axes.scatter(*points.T, size, colour, marker=marker, edgecolors="black", linewidths=0.4, label=str(rank))
    if any(map(len, places)):
        spacing = {"columnspacing": 0.3, "handletextpad": 0, "borderpad": 0}
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False, fontsize=8, **spacing)


def scores(axes: Any, labels: Sequence[str], probabilities: Array) -> None:
    bars = axes.barh(range(len(labels)), probabilities, color=_COLOURS[1])
    for bar, label, probability in zip(bars, labels, probabilities, strict=True):
        axes.text(0.04, bar.get_center()[1], label, va="center", fontweight="bold", clip_on=True)
        axes.text(0.96, bar.get_center()[1], f"{probability:.2f}", va="center", ha="right")
    axes.set(xlim=(0, 1), ylim=(len(labels) - 0.4, -0.6), box_aspect=1)


def _dots(axes: Any, image: Array, channel: Rows, colours: Array) -> None:
    """Rows on a fine, full grid tile the crop; others are dots, sized by weight. `colours` is (m, 3)."""
    count = len(channel.positions)
    (xs, columns), (ys, lines) = (np.unique(axis, return_inverse=True) for axis in channel.positions.T)
    crop(axes, image, 0.7)
    if min(len(xs), len(ys)) > 10 and len(xs) * len(ys) == count:
        tiles = np.zeros((len(ys), len(xs), 3))
        tiles[lines, columns] = colours
        dx, dy = (xs[1] - xs[0]) / 2, (ys[1] - ys[0]) / 2
        axes.imshow(
            tiles, extent=(xs[0] - dx, xs[-1] + dx, ys[-1] + dy, ys[0] - dy), alpha=0.8, interpolation="nearest"
        )
    elif count:
        sizes = min(90, _area(count) / 2) * (0.15 + 0.85 * abs(channel.weights) / (abs(channel.weights).max() or 1))
        axes.scatter(*channel.positions.T, sizes, colours, edgecolors="black", linewidths=0.4 * (count < 200))


def _area(count: int) -> float:
    return _PANEL_POINTS**2 / max(count, 1)


def _principal_colours(values: Array) -> Array:
    colours = np.zeros((len(values), 3))
    if len(values):
        left = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)[0][:, :3]
        colours[:, : left.shape[1]] = _unit_range(left, 0) * values.std(axis=0).any()
    return colours


def _unit_range(values: Array, axis: int | None) -> Array:
    return np.asarray((values - values.min(axis=axis)) / np.maximum(np.ptp(values, axis=axis), 1e-12))
