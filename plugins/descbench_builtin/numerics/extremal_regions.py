"""Maximally stable extremal regions (Matas et al., BMVC 2002) of a uint8 grey picture of any size.

The tree of 4-connected components is built by flooding, in linear time (Nister and Stewenius, ECCV 2008). A region's
variation is one-sided: its relative growth over the next `delta` grey levels. The whole picture is never a region, so a
flat one has none.
"""

from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels

_FIELDS = 9
_LEVEL, _PARENT, _AREA, _LEFT, _TOP, _RIGHT, _BOTTOM, _SUM_X, _SUM_Y = range(_FIELDS)
_LEVELS = 256
_OPERATIONS_A_PIXEL = 10
"""Four comparisons with neighbours and six updates of the component's sums and box."""


@dataclass(frozen=True, eq=False)
class StableRegions:
    """One entry a region, the dark ones first.

    `boxes` is x, y, width, height from the top left corner; `centroids` is x, y, with the first pixel's centre at 0.5.
    A dark region's pixels are at most its `levels` entry, a light one's at least that. Lower `variations` are stabler.
    """

    boxes: Ints
    centroids: Floats
    areas: Ints
    variations: Floats
    levels: Ints
    dark: Array

    def __len__(self) -> int:
        return len(self.boxes)


def stable_regions(
    grey: Pixels,
    delta: int = 5,
    min_area: int = 30,
    max_share: float = 0.5,
    max_variation: float = 0.25,
    min_diversity: float = 0.2,
) -> StableRegions:
    """The dark and the light regions of a (height, width) picture. Counts its operations.

    A region covers from `min_area` pixels to `max_share` of the picture. It is dropped if the next region around it is
    larger by less than `min_diversity` of its own area.
    """
    limits = int(delta), int(min_area), int(max_share * grey.size), float(max_variation), float(min_diversity)
    found = [_stable_nodes(_component_tree(_framed(side)), *limits) for side in (grey, ~grey)]
    nodes, variations = map(np.concatenate, zip(*found, strict=True))
    dark = np.arange(len(nodes)) < len(found[0][0])
    descbench.count(2 * _OPERATIONS_A_PIXEL * grey.size)
    corners = nodes[:, _LEFT : _TOP + 1]
    return StableRegions(
        np.hstack([corners, nodes[:, _RIGHT : _BOTTOM + 1] - corners + 1]),
        (nodes[:, _SUM_X:] / nodes[:, _AREA, None] + 0.5).astype(np.float32),
        nodes[:, _AREA],
        variations,
        np.where(dark, nodes[:, _LEVEL], _LEVELS - 1 - nodes[:, _LEVEL]),
        dark,
    )


def _framed(grey: Pixels) -> Array:
    """The picture inside a frame of -1, the mark of a pixel that the flood need not visit."""
    framed = np.full((grey.shape[0] + 2, grey.shape[1] + 2), -1, np.int16)
    framed[1:-1, 1:-1] = grey
    return framed


@descbench.kernel
def _component_tree(framed: Array) -> Ints:
    """A row for each component of each threshold's dark side, children before parents. Overwrites `framed`."""
    pixels, stride = framed.reshape(-1), framed.shape[1]
    # The flood's shore is a stack of pixels for each grey level, all in one array.
    shore, starts = np.empty(len(pixels), np.uint32), _stack_starts(pixels)
    ends = starts.copy()
    nodes, count = np.empty((len(pixels), _FIELDS), np.int64), np.int64(0)
    # Each level has at most one open component. Its _PARENT holds its latest child, whose own holds the one before.
    basins = np.empty((_LEVELS, _FIELDS), np.int64)
    for each in range(_LEVELS):
        _empty(basins, each)
    here = stride + 1
    level: int = pixels[here] + 0  # Widens the int16.
    pixels[here] = -1
    while True:
        lower = -1
        for step in (1, -1, stride, -stride):
            there = np.uint64(here + step)
            value = pixels[there]
            if value >= 0:
                pixels[there] = -1
                if value < level:
                    shore[ends[level]] = here
                    ends[level] += np.uint32(1)
                    here, lower = here + step, value
                    break
                shore[ends[np.uint64(value)]] = there
                ends[np.uint64(value)] += np.uint32(1)
        if lower >= 0:
            level = lower
            continue
        row = np.int64(np.uint32(here) // np.uint32(stride))
        x, y, at = here - row * stride - 1, row - 1, np.uint64(level)
        basins[at, _AREA] += 1
        basins[at, _SUM_X] += x
        basins[at, _SUM_Y] += y
        basins[at, _LEFT], basins[at, _RIGHT] = min(basins[at, _LEFT], x), max(basins[at, _RIGHT], x)
        basins[at, _TOP], basins[at, _BOTTOM] = min(basins[at, _TOP], y), max(basins[at, _BOTTOM], y)
        if ends[at] == starts[at]:
            full = level
            while level < _LEVELS and ends[level] == starts[level]:
                level += 1
            _close(basins, full, level, nodes, count)
            count += 1
            if level == _LEVELS:
                return nodes[:count]
        ends[level] -= np.uint32(1)
        here = np.int64(shore[ends[level]])


@descbench.kernel
def _stack_starts(pixels: Array) -> Array:
    starts = np.zeros(_LEVELS + 1, np.uint32)
    for value in pixels:
        starts[value + 1] += 1
    for level in range(_LEVELS):
        starts[level + 1] += starts[level]
    for level in range(_LEVELS, -1, -1):
        starts[level] -= starts[0]
    return starts


@descbench.kernel
def _empty(basins: Ints, level: int) -> None:
    for field in range(_FIELDS):
        basins[level, field] = 0
    basins[level, _PARENT] = -1
    basins[level, _LEFT] = basins[level, _TOP] = 1 << 31


@descbench.kernel
def _close(basins: Ints, level: int, above: int, nodes: Ints, node: np.int64) -> None:
    """Write the full basin at `level` as `node`, and pour it into the basin at the level `above`."""
    child = basins[level, _PARENT]
    while child >= 0:
        earlier = nodes[child, _PARENT]
        nodes[child, _PARENT] = node
        child = earlier
    for field in range(_FIELDS):
        nodes[node, field] = basins[level, field]
    _empty(basins, level)
    nodes[node, _LEVEL], nodes[node, _PARENT] = level, node
    if above == _LEVELS:
        return
    nodes[node, _PARENT], basins[above, _PARENT] = basins[above, _PARENT], node
    for field in (_AREA, _SUM_X, _SUM_Y):
        basins[above, field] += nodes[node, field]
    for field in (_LEFT, _TOP):
        basins[above, field] = min(basins[above, field], nodes[node, field])
        basins[above, field + 2] = max(basins[above, field + 2], nodes[node, field + 2])


@descbench.kernel
def _stable_nodes(
    nodes: Ints, delta: int, min_area: int, max_area: int, max_variation: float, min_diversity: float
) -> tuple[Ints, Floats]:
    root = len(nodes) - 1
    variations, stable = np.empty(len(nodes), np.float32), np.empty(len(nodes), np.bool_)
    for node in range(root, -1, -1):
        grown, parent, area = node, nodes[node, _PARENT], nodes[node, _AREA]
        while grown != root and nodes[nodes[grown, _PARENT], _LEVEL] <= nodes[node, _LEVEL] + delta:
            grown = nodes[grown, _PARENT]
        variations[node] = (nodes[grown, _AREA] - area) / area
        stable[node] = node != root and min_area <= area <= max_area and variations[node] <= max_variation
        if nodes[parent, _LEVEL] == nodes[node, _LEVEL] + 1:
            stable[parent if variations[node] < variations[parent] else node] = False
    around = np.zeros(len(nodes), np.int64)  # The area of the smallest kept region that holds each node, or 0.
    kept, kept_variations, count = np.empty_like(nodes), np.empty_like(variations), 0
    for node in range(root - 1, -1, -1):
        around[node] = outer = around[nodes[node, _PARENT]]
        area = nodes[node, _AREA]
        if stable[node] and (outer == 0 or outer - area >= min_diversity * area):
            around[node], kept_variations[count] = area, variations[node]
            for field in range(_FIELDS):
                kept[count, field] = nodes[node, field]
            count += 1
    return kept[:count], kept_variations[:count]
