"""Aligning lexicon words with a sequence of characters (Phan et al., ICCV 2013), for words at any orientation.

Overlapping candidates are suppressed by confidence and the rest ordered along the word. Each takes a letter, scoring
its probability, or the empty label, scoring one less its confidence. A letter without a candidate costs `skip`.

Departures: windows join the MSER boxes, there is a background class, and a word that is not level is turned along its
text line and read both ways up, so that the descriptor need not be invariant to rotation.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

import descbench
from descbench import Array, Floats, Ints, Pixels
from descbench_builtin.readers.by_characters import ByCharacters
from descbench_builtin.readers.candidates import LEVEL_HEIGHT, levelled, overlaps, survivors
from descbench_builtin.readers.spelling import Trie
from descbench_builtin.readers.text_line import straightened, text_line

_LEVEL = np.radians(10)


class Phan(ByCharacters):
    """Read words at any orientation with any character method, by aligning them with its best candidates."""

    name = "phan"

    overlap: float = descbench.param(0.5, "Share of the smaller box above which only the surer stays.", gt=0, le=1)
    skip: float = descbench.param(0.1, "Cost of a letter that no candidate shows.", ge=0, le=10)
    upside_down: bool = descbench.param(
        True, "Also describe each word turned by half a turn, which a rotation-invariant descriptor need not."
    )

    def views(self, pixels: Pixels) -> list[Pixels]:
        line, (height, width) = text_line(pixels), pixels.shape[:2]
        fills_it = line.height > height / 2 and width > 1.2 * height
        level = fills_it and (abs(line.angle) < _LEVEL or line.length < 2 * line.height)
        word = levelled(pixels if level else straightened(pixels, line, LEVEL_HEIGHT))
        return [word, np.ascontiguousarray(word[::-1, ::-1])] if self.upside_down else [word]

    def scorer(self, boxes: Ints, probabilities: Floats) -> Callable[[Trie], Array]:
        confidence = self.alphabet.folded(probabilities[:, :-1]).max(axis=1)
        order = np.argsort(-confidence, kind="stable")
        kept = order[survivors(overlaps(boxes[order], of_smaller=True) > self.overlap)]
        kept = kept[np.argsort(boxes[kept, 0] + boxes[kept, 2] / 2, kind="stable")]
        # An invariant descriptor knows the letters of an upturned word, but meets them last to first.
        orders = [kept] if self.upside_down else [kept, kept[::-1]]
        sequences = [(self.alphabet.table(probabilities[order, :-1]), 1 - confidence[order]) for order in orders]

        def score(trie: Trie) -> Array:
            descbench.count(3 * (len(trie.letters) - trie.shared.sum()) * len(kept) * len(orders))
            found = np.max([alignment_scores(*sequence, self.skip, *trie.arrays) for sequence in sequences], axis=0)
            # Against the score of reading nothing, so that views with different numbers of candidates compare.
            return np.asarray(found - float(sequences[0][1].sum()))

        return score

    def confidence(self, score: float) -> float:
        return float(1 + np.tanh(score / 2)) / 2


@descbench.kernel
def alignment_scores(table: Floats, empty: Floats, skip: float, letters: Ints, offsets: Ints, shared: Ints) -> Array:
    """The best alignment of each word of a trie. `table` is (letters, candidates in order)."""
    count, longest = len(empty), 0
    for word in range(len(shared)):
        longest = max(longest, offsets[word + 1] - offsets[word])
    best, found = np.zeros((longest + 1, count + 1)), np.empty(len(shared))
    for at in range(count):
        best[0, at + 1] = best[0, at] + empty[at]
    for word in range(len(shared)):
        length = offsets[word + 1] - offsets[word]
        for depth in range(shared[word], length):
            shown, above, row = table[letters[offsets[word] + depth]], best[depth], best[depth + 1]
            row[0] = above[0] - skip
            for at in range(count):
                row[at + 1] = max(above[at] + shown[at], row[at] + empty[at], above[at + 1] - skip)
        found[word] = best[length, count]
    return found
