"""Discrete contour evolution (Latecki and Lakamper, CVIU 1999): a closed outline simplified to a polygon."""

import numpy as np

import descbench
from descbench import Array, Floats, Ints


def evolve(points: Array, least_relevance: float) -> Floats:
    """Of (n, 2) vertices, drop the least relevant in turn until all reach `least_relevance` or three are left.

    A vertex's relevance is its turn in radians times l1 l2 / (l1 + l2), for sides of l1 and l2 pixels.
    """
    points = np.ascontiguousarray(points, np.float32)
    descbench.count(len(points) * (3 * 20 + 3 * np.log2(len(points) + 1)))
    return np.asarray(points[_survivors(points, float(least_relevance))])


@descbench.kernel
def _survivors(points: Floats, least_relevance: float) -> Array:
    count = len(points)
    before, after, alive = np.empty(count, np.int64), np.empty(count, np.int64), np.ones(count, np.bool_)
    relevance = np.full(count, np.inf)
    # A tournament: entry 1 is the least relevant vertex, and vertex v is the leaf count + v.
    winners = np.zeros(2 * count, np.int64)
    for vertex in range(count):
        before[vertex], after[vertex], winners[count + vertex] = (vertex - 1) % count, (vertex + 1) % count, vertex
    for vertex in range(count):
        _enter(winners, relevance, vertex, _relevance(points, before[vertex], vertex, after[vertex]))
    for _ in range(count - 3):
        vertex = winners[1]
        if relevance[vertex] >= least_relevance:
            break
        alive[vertex], after[before[vertex]], before[after[vertex]] = False, after[vertex], before[vertex]
        _enter(winners, relevance, vertex, np.inf)
        for other in (before[vertex], after[vertex]):
            _enter(winners, relevance, other, _relevance(points, before[other], other, after[other]))
    return alive


@descbench.kernel
def _relevance(points: Floats, before: int, vertex: int, after: int) -> float:
    ax, ay = np.float64(points[vertex, 0] - points[before, 0]), np.float64(points[vertex, 1] - points[before, 1])
    bx, by = np.float64(points[after, 0] - points[vertex, 0]), np.float64(points[after, 1] - points[vertex, 1])
    first, second = np.sqrt(ax * ax + ay * ay), np.sqrt(bx * bx + by * by)
    return float(abs(np.arctan2(ax * by - ay * bx, ax * bx + ay * by)) * first * second / (first + second + 1e-12))


@descbench.kernel
def _enter(winners: Ints, relevance: Array, vertex: int, value: float) -> None:
    relevance[vertex] = value
    match = (len(relevance) + vertex) // 2
    while match:
        left, right = winners[2 * match], winners[2 * match + 1]
        winners[match] = left if relevance[left] <= relevance[right] else right
        match //= 2
