"""The kernels of k-means, on rows laid out in tiles: (tiles, d, WIDTH), one row in each lane.

The search for a row's nearest word is fused with the products, so no table of distances leaves the cache, and a row's
answer does not depend on its neighbours. This module imports numba: import it inside functions.
"""

from __future__ import annotations

import numpy as np

import descbench
from descbench import Array, Floats
from descbench_builtin.numerics.lanes import WIDTH, load, multiply_add, spread, store, where_greater

_LINE = 16
"""Floats in a cache line."""


def aligned(*shape: int) -> Floats:
    """An empty array that starts on a cache line; a vector that straddles two lines loads at half the rate."""
    size = int(np.prod(shape))
    spare = np.empty(size + _LINE, np.float32)
    skipped = -spare.ctypes.data // spare.itemsize % _LINE
    return spare[skipped : skipped + size].reshape(shape)


def tiled(values: Floats) -> Floats:
    """(m, d) rows as tiles. Lanes past the last row hold zeros."""
    (whole, rest), length = divmod(len(values), WIDTH), values.shape[1]
    tiles = aligned(whole + bool(rest), length, WIDTH)
    tiles[:whole] = values[: whole * WIDTH].reshape(whole, WIDTH, length).transpose(0, 2, 1)
    if rest:
        tiles[whole] = 0
        tiles[whole, :, :rest] = values[-rest:].T
    return tiles


@descbench.kernel
def centre(tiles: Array, mean: Array, values: Array, squares: Array) -> None:
    """Subtract the rows' mean from `tiles`, and fill in the mean, the centred (m, d) rows and their squared norms."""
    count, length = values.shape
    sums, one = np.zeros((length + 1, WIDTH), np.float32), spread(1)
    for tile in range(len(tiles)):
        for column in range(length):
            x = load(tiles, (tile * length + column) * WIDTH)
            store(sums, column * WIDTH, multiply_add(x, one, load(sums, column * WIDTH)))
    for column in range(length):
        total = 0.0
        for lane in range(WIDTH):
            total += sums[column, lane]
        mean[column] = total / count
    for tile in range(len(tiles)):
        square = spread(0)
        for column in range(length):
            at = (tile * length + column) * WIDTH
            x = multiply_add(load(tiles, at), one, spread(-mean[column]))
            store(tiles, at, x)
            square = multiply_add(x, x, square)
        store(sums, length * WIDTH, square)
        for lane in range(min(WIDTH, count - tile * WIDTH)):
            squares[tile * WIDTH + lane] = sums[length, lane]
            for column in range(length):
                values[tile * WIDTH + lane, column] = tiles[tile, column, lane]


@descbench.kernel
def search(tiles: Array, words: Array, indices: Array, closeness: Array) -> None:
    """Fill (m, n) `indices` with each row's n nearest words, and `closeness` with x.w - w.w / 2 for each."""
    bias = np.empty(len(words), np.float32)
    for word in range(len(words)):
        square = np.float32(0)
        for column in range(words.shape[1]):
            square += words[word, column] * words[word, column]
        bias[word] = -0.5 * square
    scores, found = np.empty((len(words), WIDTH), np.float32), np.empty((2, WIDTH), np.float32)
    for tile in range(len(tiles)):
        _score(tiles, tile, words, bias, scores)
        first = tile * WIDTH
        for rank in range(indices.shape[1]):
            best, index = spread(-np.inf), spread(0)
            for word in range(len(words)):
                score = load(scores, word * WIDTH)
                index = where_greater(score, best, spread(word), index)
                best = where_greater(score, best, score, best)
            store(found, 0, index)
            store(found, WIDTH, best)
            for lane in range(min(WIDTH, len(indices) - first)):
                nearest = np.uint32(found[0, lane])
                indices[first + lane, rank], closeness[first + lane, rank] = nearest, found[1, lane]
                scores[nearest, lane] = -np.inf


@descbench.kernel(inline="always")
def _score(tiles: Array, tile: int, words: Array, bias: Array, scores: Array) -> None:
    """Four words at a time, which keeps the multipliers busy; the last word stands in for any that are missing."""
    length, last = words.shape[1], len(words) - 1
    for a in range(0, len(words), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        sum_a, sum_b, sum_c, sum_d = spread(bias[a]), spread(bias[b]), spread(bias[c]), spread(bias[d])
        for column in range(length):
            x = load(tiles, (tile * length + column) * WIDTH)
            sum_a = multiply_add(x, spread(words[a, column]), sum_a)
            sum_b = multiply_add(x, spread(words[b, column]), sum_b)
            sum_c = multiply_add(x, spread(words[c, column]), sum_c)
            sum_d = multiply_add(x, spread(words[d, column]), sum_d)
        store(scores, a * WIDTH, sum_a)
        store(scores, b * WIDTH, sum_b)
        store(scores, c * WIDTH, sum_c)
        store(scores, d * WIDTH, sum_d)


@descbench.kernel
def move_words(values: Array, nearest: Array, members: Array, sums: Array, sizes: Array, words: Array) -> int:
    """Put each word at the mean of its rows, and return how many rows changed word.

    `members`, `sums` and `sizes` describe the last round (-1 for no word yet), so only those rows are touched. A word
    without rows stays where it is.
    """
    moved = 0
    for row in range(len(values)):
        old, new = members[row], nearest[row, 0]
        if old != new:
            moved += 1
            members[row] = new
            sizes[new] += 1
            for column in range(values.shape[1]):
                sums[new, column] += values[row, column]
            if old >= 0:
                sizes[old] -= 1
                for column in range(values.shape[1]):
                    sums[old, column] -= values[row, column]
    for word in range(len(words)):
        if sizes[word]:
            for column in range(values.shape[1]):
                words[word, column] = sums[word, column] / sizes[word]
    return moved
