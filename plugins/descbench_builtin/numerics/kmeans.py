"""Lloyd's k-means and the search for each row's nearest words. Rows are (m, d) and words are (k, d), both float32."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import descbench
from descbench import Floats, Ints

_BLOCK_VALUES = 1 << 17
"""Rows are searched in blocks of about this many numbers, which stay in the cache."""
_SETTLED_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class Clustering:
    """`members` is each row's cluster, and `distances` its squared distance to the centre that it was last given to.

    `explained` is 1 - (sum of squares within clusters) / (total sum of squares).
    """

    centres: Floats
    sizes: Ints
    members: Ints
    distances: Floats
    explained: float
    rounds: int


class Cloud:
    """At least one row, laid out once for any number of runs of k-means.

    `values` are centred on `mean`, which keeps the precision of float32 for the differences between rows.
    """

    def __init__(self, values: Floats) -> None:
        from descbench_builtin.numerics import tiles

        self.tiles = tiles.tiled(values)
        self.mean, self.values = np.empty(values.shape[1], np.float32), np.empty(values.shape, np.float32)
        self.squares = np.empty(len(values), np.float32)
        tiles.centre(self.tiles, self.mean, self.values, self.squares)
        self.total = float(self.squares.sum(dtype=np.float64))
        descbench.count(2 * values.size)

    @cached_property
    def _by_length(self) -> Ints:
        return np.argsort(self.squares)

    def cluster(self, count: int, rounds: int) -> Clustering:
        """Start from rows evenly spaced in their distance from the mean, so that the rows' order does not matter."""
        ranks = (2 * np.arange(count) + 1) * len(self.values) // (2 * count)
        return self.refine(self.values[self._by_length[ranks]], rounds)

    def refine(self, seeds: Floats, rounds: int) -> Clustering:
        """Move centred `seeds` for at most `rounds` rounds. The centres returned are no longer centred."""
        from descbench_builtin.numerics import tiles

        count, centres = len(self.values), seeds.copy()
        nearest, closeness = np.empty((count, 1), np.int64), np.empty((count, 1), np.float32)
        members, sums, sizes = np.full(count, -1), np.zeros(centres.shape), np.zeros(len(centres), np.int64)
        done, moved, updates = 0, count, 0
        while done < rounds and moved > _SETTLED_SHARE * count:
            tiles.search(self.tiles, centres, nearest, closeness)
            moved = tiles.move_words(self.values, nearest, members, sums, sizes, centres)
            done, updates = done + 1, updates + (2 * moved if done else moved)
        descbench.count((done * count * len(centres) + updates) * centres.shape[1])
        between = float(sizes @ np.square(centres, dtype=np.float64).sum(axis=1))
        explained = between / self.total if self.total else 1.0
        return Clustering(centres + self.mean, sizes, members, self.squares - 2 * closeness[:, 0], explained, done)


def fit_codebook(values: Floats, n_words: int, rng: np.random.Generator, rounds: int = 10) -> Floats:
    """`n_words` centres, started at random distinct rows; fewer if there are fewer distinct rows, but at least one."""
    if not len(values):
        return np.zeros((1, values.shape[1]), np.float32)
    cloud = Cloud(values)
    return cloud.refine(_distinct_rows(cloud.values, n_words, rng), rounds).centres


def nearest_word(values: Floats, words: Floats) -> Ints:
    """(m,) the index of each row's nearest word."""
    return _search(values, words, 1)[0][:, 0]


def nearest_words(values: Floats, words: Floats, count: int) -> tuple[Ints, Floats]:
    """(m, count) indices of each row's nearest words, nearest first, and the squared distances to them."""
    indices, closeness = _search(values, words, min(count, len(words)))
    return indices, np.maximum(np.einsum("ij,ij->i", values, values)[:, None] - 2 * closeness, 0)


def _search(values: Floats, words: Floats, count: int) -> tuple[Ints, Floats]:
    from descbench_builtin.numerics import lanes, tiles

    # The kernels do not check their indices.
    if not len(words) or values.shape[1] != words.shape[1]:
        raise ValueError(f"wrong shape: rows of length {values.shape[1]} cannot be matched to words {words.shape}")
    descbench.count(values.size * len(words))
    words = np.ascontiguousarray(words, np.float32)
    indices, closeness = np.empty((len(values), count), np.int64), np.empty((len(values), count), np.float32)
    size = lanes.WIDTH * max(8, _BLOCK_VALUES // (lanes.WIDTH * max(words.shape[1], 1)))
    for first in range(0, len(values), size):
        block = slice(first, first + size)
        tiles.search(tiles.tiled(values[block]), words, indices[block], closeness[block])
    return indices, closeness


def _distinct_rows(values: Floats, count: int, rng: np.random.Generator) -> Floats:
    order = rng.permutation(len(values))
    for drawn in (order[: 2 * count], order):
        whole_rows = values[drawn].view(np.dtype((np.void, values.itemsize * values.shape[1])))
        first = np.sort(np.unique(whole_rows.ravel(), return_index=True)[1])
        if len(first) >= count:
            break
    return values[drawn[first[:count]]]
