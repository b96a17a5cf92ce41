"""Adjacent character grouping (Yi and Tian, IEEE TIP 2011), and the splitting of its lines into words.

Characters of a layer are siblings when they are alike in height, area and colour, and lie side by side. Departures:
each character is linked to its nearest sibling on either side only, so that a line cannot fork into its neighbours,
and a string may be shorter than three characters.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import descbench
from descbench import Array, Ints
from descbench_builtin.numerics.characters import BLUE, FILL, RED, Characters

_NARROWEST_SPACE = 0.12
"""In character heights."""


class SiblingLimits(NamedTuple):
    height_ratio: float
    area_ratio: float
    distance: float
    rise: float
    colour: float


def group_lines(characters: Characters, limits: SiblingLimits) -> tuple[Characters, Ints]:
    """The characters line by line, each line from left to right, and the offsets at which the lines start."""
    characters = characters.take(np.lexsort((characters.boxes[:, 0], characters.layers)))
    lines = np.arange(len(characters.boxes))
    descbench.count(10 * _link(characters.boxes, characters.traits, characters.layers, limits, lines))
    return characters.take(np.argsort(lines, kind="stable")), descbench.offsets_of(np.unique_counts(lines).counts)


def split_words(boxes: Array, offsets: Ints) -> Ints:
    """(n, 4): the first character and the end of each possible word, and those of its line.

    A possible word is a whole line, or a run of one that gaps wider than any inside it set apart. They overlap: which
    of them are words is for their scores to say.
    """
    spans = np.empty((2 * len(boxes), 4), np.int64)
    return spans[: _split(boxes, offsets, spans)]


@descbench.kernel
def _link(boxes: Array, traits: Array, layers: Array, limits: SiblingLimits, lines: Array) -> int:
    """Give each character the number of its line's first. Returns the number of pairs tested."""
    left, nearest = np.full(len(boxes), -1), np.full(len(boxes), np.inf)
    tested = 0
    for one in range(len(boxes)):
        reach = boxes[one, 0] + boxes[one, 2] + limits.distance * limits.height_ratio * boxes[one, 3]
        right, least = -1, np.inf
        for other in range(one + 1, len(boxes)):
            if layers[other] != layers[one] or boxes[other, 0] > reach:
                break
            tested += 1
            apart = _sibling_distance(boxes, traits, one, other, limits)
            if apart < least:
                right, least = other, apart
        if right >= 0 and least < nearest[right]:
            left[right], nearest[right] = one, least
    for one in range(len(boxes)):
        if left[one] >= 0:
            lines[one] = lines[left[one]]
    return tested


@descbench.kernel
def _sibling_distance(boxes: Array, traits: Array, one: int, other: int, limits: SiblingLimits) -> float:
    """How far `other` lies to the right of `one` and off its line; infinite if they are no siblings."""
    taller, shorter = max(boxes[one, 3], boxes[other, 3]), min(boxes[one, 3], boxes[other, 3])
    rise = abs(boxes[one, 1] + boxes[one, 3] / 2 - boxes[other, 1] - boxes[other, 3] / 2)
    if rise > limits.rise * taller or taller > limits.height_ratio * shorter:
        return np.inf
    gap = boxes[other, 0] - boxes[one, 0] - boxes[one, 2]
    if gap > limits.distance * taller or gap < -0.6 * min(boxes[one, 2], boxes[other, 2]):
        return np.inf
    # Characters that touch form one wide component, whose area is compared a square at a time.
    ink = traits[one, FILL] * min(boxes[one, 2], boxes[one, 3]) * boxes[one, 3]
    other_ink = traits[other, FILL] * min(boxes[other, 2], boxes[other, 3]) * boxes[other, 3]
    colour = 0.0
    for channel in range(RED, BLUE + 1):
        colour += (traits[one, channel] - traits[other, channel]) ** 2
    if max(ink, other_ink) > limits.area_ratio * min(ink, other_ink) or colour > limits.colour**2:
        return np.inf
    return float(gap + rise)


@descbench.kernel
def _split(boxes: Array, offsets: Array, spans: Array) -> int:
    """Cut each line at its widest gap, then each part at its own, for as long as the gap could be a space."""
    done = count = 0
    for line in range(len(offsets) - 1):
        first, last = offsets[line], offsets[line + 1]
        spans[count, 0], spans[count, 1] = first, last
        count += 1
        while done < count:
            spans[done, 2], spans[done, 3] = first, last
            start, end = spans[done, 0], spans[done, 1]
            cut, widest, height = 0, 0.0, boxes[start, 3]
            for at in range(start + 1, end):
                height += boxes[at, 3]
                gap = boxes[at, 0] - boxes[at - 1, 0] - boxes[at - 1, 2]
                if gap > widest:
                    cut, widest = at, gap
            if widest >= _NARROWEST_SPACE * height / (end - start):
                spans[count, 0], spans[count, 1], spans[count + 1, 0], spans[count + 1, 1] = start, cut, cut, end
                count += 2
            done += 1
    return count
