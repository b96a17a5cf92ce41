"""How far a stage's output moves when a crop is turned, inverted or loses contrast.

The unit is the distance between the outputs for two different characters: 0 is invariant, and at 1 the change matters
as much as the character does. Each local row is compared with the most similar row near the place that it moved to.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from descbench.arrays import Array
from descbench.checks import probes
from descbench.checks.trials import Field
from descbench.samples import Sample

Run = Callable[[Sequence[Sample]], list[Field]]
Located = tuple[Array, Array]
"""One crop's rows in one channel, and their places as complex numbers, from -1 to 1 across the image."""

TOLERANCE = 0.3
"""A claimed invariance holds up to this movement. A pixel grid leaves no descriptor exactly invariant to rotation."""
_CHANGES: dict[str, list[dict[str, Any]]] = {
    "rotation": [{"radians": np.radians(degrees)} for degrees in (35, 90, 160)],
    "inversion": [{"paper": 40, "pen": 215}],
    "contrast": [{"paper": 171, "pen": 84}],
}
_INNER_RADIUS = 0.8
_NEAR = 0.06
_MOST_ROWS = 48


def movement(run: Run, invariance: str, side: int) -> float:
    """The largest movement over the changes that test this invariance. `side` is the prepared image's."""
    before = _located(run(probes.clean()), 0.0, side)
    between = fmean(_distance(before, [crops[k:] + crops[:k] for crops in before]) for k in (1, 2, 3))
    moved = max(
        _distance(before, _located(run(probes.clean(**change)), change.get("radians", 0.0), side))
        for change in _CHANGES[invariance]
    )
    # Capped, since an output may be the same for every character.
    return 0.0 if moved < 1e-9 else moved / max(between, moved / 99)


def _located(fields: list[Field], radians: float, side: int) -> list[list[Located]]:
    """By channel and crop, with the places turned back."""

    def back(points: Array) -> Array:
        return np.asarray((points[:, 0] + 1j * points[:, 1]) * np.exp(-1j * radians))

    if fields[0].name == "images":
        return [[(image.reshape(1, -1), np.zeros(1)) for image in fields[0].pieces]]
    if fields[0].name == "boxes":
        centres = [back(boxes[:, :2] * 2 / side - 1) for boxes in fields[0].pieces]
        return [[(np.column_stack([places.real, places.imag]), places) for places in centres]]
    channels = zip(fields[::3], fields[1::3], strict=True)
    return [list(zip(values.pieces, map(back, places.pieces), strict=True)) for values, places in channels]


def _distance(ours: list[list[Located]], theirs: list[list[Located]]) -> float:
    pairs = [pair for channels in zip(ours, theirs, strict=True) for pair in zip(*channels, strict=True)]
    return float(np.mean([_one_way(first, second) + _one_way(second, first) for first, second in pairs]))


def _one_way(source: Located, target: Located) -> float:
    (values, places), (others, other_places) = source, target
    # Turning loses the corners.
    inner = np.flatnonzero(abs(places) <= _INNER_RADIUS)
    chosen = inner if len(inner) else np.arange(len(places))
    chosen = chosen[:: 1 + len(chosen) // _MOST_ROWS]
    if not len(chosen):
        return 0.0
    if not len(others):
        return float(np.linalg.norm(values[chosen], axis=1).mean())
    apart = abs(places[chosen, None] - other_places)
    near = apart <= apart.min(axis=1, keepdims=True) + _NEAR
    return fmean(
        np.linalg.norm(others[mask] - row, axis=1).min() for row, mask in zip(values[chosen], near, strict=True)
    )
