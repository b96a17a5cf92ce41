"""PLEX: pictorial structures over a lexicon trie (Wang, Babenko and Belongie, ICCV 2011), for level words.

A word is a chain of character detections. Its cost adds their scores against the background and how oddly each pair
lies, and is divided by its length. The trie holds the words reversed, so the dynamic programme shares their endings.

Departures: the detector is the method under test, on shared candidates, in place of random ferns on all windows. Boxes
are tight, not square, so a narrow one reaches as far as one of half its height would. Text that the chain leaves out
costs `unread`, without which a cropped THERE reads as THE; 0 gives the paper's cost.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels
from descbench_builtin.readers.by_characters import ByCharacters
from descbench_builtin.readers.candidates import levelled, overlaps
from descbench_builtin.readers.spelling import Trie

IMPOSSIBLE = np.float32(1e4)
_LETTER_FLOOR, _BACKGROUND_FLOOR = 1e-4, 0.2
"""Without the second, a box that is plainly some letter would score well as any letter."""
_RIVALRY = 0.2


class Plex(ByCharacters):
    """Read level words with any character method, by pictorial structures over a lexicon trie."""

    name = "plex"
    backwards = True

    alpha: float = descbench.param(0.8, "Weight of the characters' scores; their layout gets the rest.", gt=0, le=1)
    unread: float = descbench.param(5.0, "Cost of each character's worth of text that a word skips.", ge=0, le=100)

    def views(self, pixels: Pixels) -> list[Pixels]:
        return [levelled(pixels)]

    def scorer(self, boxes: Ints, probabilities: Floats) -> Callable[[Trie], Array]:
        table = self.alphabet.table(probabilities[:, :-1])
        odds = (table + _LETTER_FLOOR) / (probabilities[:, -1] + _BACKGROUND_FLOOR)
        costs = np.asarray(-self.alpha * np.log(odds), np.float32)
        shrunken = np.hstack([boxes[:, :2] + boxes[:, 2:] / 4, boxes[:, 2:] / 2])
        _suppress(costs, np.argsort(costs, axis=1, kind="stable"), overlaps(shrunken) > _RIVALRY)
        text = self.unread * _text_before(boxes, probabilities)
        before, after = text[boxes[:, 0]], text[boxes[:, 0] + boxes[:, 2]]
        links = np.minimum((1 - self.alpha) * pair_costs(boxes) + np.maximum(before - after[:, None], 0), IMPOSSIBLE)
        links[np.isnan(links)] = IMPOSSIBLE
        links, first, last = (np.ascontiguousarray(each, np.float32) for each in (links.T, before, text[-1] - after))

        def score(trie: Trie) -> Array:
            descbench.count((len(trie.letters) - trie.shared.sum()) * len(boxes) * (len(boxes) + 1))
            return -chain_costs(costs, links, first, last, *trie.arrays) / np.maximum(trie.lengths, 1)

        return score

    def confidence(self, score: float) -> float:
        return float(1 + np.tanh(score / self.alpha / 2)) / 2


def pair_costs(boxes: Ints) -> Array:
    """[p, q] is the cost of box q following box p; NaN where it cannot."""
    (x, y, width, height), (next_x, next_y, next_width, next_height) = boxes.T[:, :, None], boxes.T[:, None]
    narrower, lower = np.minimum(width, next_width), np.minimum(height, next_height)
    gap, rise = next_x - (x + width), np.abs(next_y + next_height / 2 - y - height / 2)
    cost = np.abs(gap) / narrower * (1 + (gap < 0)) + 2 * rise / lower + 1 - narrower / np.maximum(width, next_width)
    near = (x + width / 3 < next_x) & (next_x <= x + 3 * np.maximum(width, height / 2)) & (rise <= height)
    return np.where(near & (np.maximum(height, next_height) <= 2 * lower), cost, np.nan)


def _text_before(boxes: Ints, probabilities: Floats) -> Array:
    """For each x, about how many characters lie to its left."""
    columns = np.arange((boxes[:, 0] + boxes[:, 2]).max())
    inside = (boxes[:, :1] <= columns) & (columns < boxes[:, :1] + boxes[:, 2:3])
    density = (inside * (1 - probabilities[:, -1:])).max(axis=0) / (0.7 * np.median(boxes[:, 3]))
    return np.concatenate([[0], np.cumsum(density)])


@descbench.kernel
def _suppress(costs: Floats, orders: Ints, rivals: Array) -> None:
    """For each letter on its own, a detection that a better one overlaps becomes impossible."""
    for letter in range(len(costs)):
        for rank in range(costs.shape[1]):
            better = orders[letter, rank]
            if costs[letter, better] < IMPOSSIBLE:
                for worse in orders[letter, rank + 1 :]:
                    if rivals[better, worse]:
                        costs[letter, worse] = IMPOSSIBLE


@descbench.kernel
def chain_costs(
    costs: Floats, links: Floats, first: Floats, last: Floats, letters: Ints, offsets: Ints, shared: Ints
) -> Array:
    """The cheapest chain of each reversed word. `costs` is (letters, boxes), and `links[q, p]` that of q after p.

    `first` and `last` are what each box costs as a word's first and last.
    """
    boxes, longest = len(first), 0
    for word in range(len(shared)):
        longest = max(longest, offsets[word + 1] - offsets[word])
    # onward[d, p] is the cheapest way to go on from box p through the word's last d letters.
    onward = np.empty((longest + 1, boxes), np.float32)
    whole, found = np.full(longest + 1, np.inf), np.empty(len(shared))
    for box in range(boxes):
        onward[0, box] = last[box]
    for word in range(len(shared)):
        length = offsets[word + 1] - offsets[word]
        for depth in range(shared[word], length):
            letter, ahead = letters[offsets[word] + depth], onward[depth + 1]
            whole[depth + 1] = np.inf
            for box in range(boxes):
                ahead[box] = np.inf
            for box in range(boxes):
                total = costs[letter, box] + onward[depth, box]
                whole[depth + 1] = min(whole[depth + 1], total + first[box])
                for earlier in range(boxes):
                    ahead[earlier] = min(ahead[earlier], total + links[box, earlier])
        found[word] = whole[length]
    return found
