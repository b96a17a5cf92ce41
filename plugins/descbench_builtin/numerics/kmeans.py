"""Codebooks: Lloyd's k-means and the search for each row's nearest words.

Rows are (m, d) and words are (k, d), both float32. Distances come from one matrix product for each block of rows,
sized to stay in the cache, so memory does not grow with m times k.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import descbench
from descbench import Array, Floats, Ints

_BLOCK_SCORES = 1 << 18
_SETTLED_SHARE = 0.002


def fit_codebook(values: Floats, n_words: int, rng: np.random.Generator, rounds: int = 10) -> Floats:
    """`n_words` centres, started at random distinct rows; fewer if there are fewer distinct rows, but at least one."""
    if not len(values):
        return np.zeros((1, values.shape[1]), np.float32)
    # Centring keeps the precision of float32 for the differences between rows.
    mean = values.mean(axis=0, dtype=np.float64).astype(np.float32)
    values = np.ascontiguousarray(values - mean, np.float32)
    words = _distinct_rows(values, n_words, rng)
    before = np.full(len(values), -1)
    for _ in range(rounds):
        assigned = nearest_word(values, words)
        _move_to_means(values, assigned, words)
        if np.count_nonzero(assigned != before) <= _SETTLED_SHARE * len(values):
            break
        before = assigned
    return words + mean


def nearest_word(values: Floats, words: Floats) -> Ints:
    """(m,) the index of each row's nearest word."""
    assigned = np.empty(len(values), np.int64)
    for block, closeness in _closeness(values, words):
        closeness.argmax(axis=1, out=assigned[block])
    return assigned


def nearest_words(values: Floats, words: Floats, count: int) -> tuple[Ints, Floats]:
    """(m, count) indices of each row's nearest words, nearest first, and the squared distances to them."""
    count = min(count, len(words))
    indices, best = np.empty((len(values), count), np.int64), np.empty((len(values), count), np.float32)
    for block, closeness in _closeness(values, words):
        every = np.arange(len(closeness))
        for rank in range(count):
            found = indices[block, rank] = closeness.argmax(axis=1)
            best[block, rank] = closeness[every, found]
            closeness[every, found] = -np.inf
    return indices, np.maximum(np.einsum("ij,ij->i", values, values)[:, None] - 2 * best, 0)


def _closeness(values: Floats, words: Floats) -> Iterator[tuple[slice, Floats]]:
    """x.w - w.w / 2 for each block of rows, in one reused buffer. A column of ones lets the product add the bias."""
    descbench.count(values.size * len(words))
    size = max(1, min(len(values), max(256, _BLOCK_SCORES // len(words))))
    biased = np.column_stack([words, -0.5 * np.einsum("ij,ij->i", words, words)])
    padded = np.ones((size, biased.shape[1]), np.float32)
    scores = np.empty((size, len(words)), np.float32)
    for first in range(0, len(values), size):
        rows = min(size, len(values) - first)
        padded[:rows, :-1] = values[first : first + rows]
        yield slice(first, first + rows), np.matmul(padded[:rows], biased.T, out=scores[:rows])


def _distinct_rows(values: Floats, count: int, rng: np.random.Generator) -> Floats:
    order = rng.permutation(len(values))
    for drawn in (order[: 2 * count], order):
        whole_rows = values[drawn].view(np.dtype((np.void, values.strides[0])))
        first = np.sort(np.unique(whole_rows.ravel(), return_index=True)[1])
        if len(first) >= count:
            break
    return values[drawn[first[:count]]]


@descbench.kernel
def _move_to_means(values: Array, assigned: Array, words: Array) -> None:
    """A word that has lost all its rows stays where it is."""
    sums, sizes = np.zeros(words.shape), np.zeros(len(words))
    for row in range(len(values)):
        word = assigned[row]
        sizes[word] += 1
        for column in range(values.shape[1]):
            sums[word, column] += values[row, column]
    for word in range(len(words)):
        if sizes[word]:
            for column in range(values.shape[1]):
                words[word, column] = sums[word, column] / sizes[word]
