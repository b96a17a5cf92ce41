"""One-against-all support vector machines with the squared hinge loss, by dual coordinate descent (Hsieh et al. 2008).

For each class, with y = 1 on its samples and -1 on the others, both solvers minimise
|w|^2 / 2 + sum(cost[i] * max(0, 1 - y[i] * f(x[i]))^2). The bias is a constant that the caller adds to the kernel or to
the features. A sample of cost 0 takes no part, yet gets a decision: that is how a validation fold is held out.
"""

import numpy as np

import descbench
from descbench import Array, Floats, Ints

_WORKING_SET = 512
_MAX_ROUNDS = 200
_MAX_SWEEPS = 12
_CLASSES_AT_ONCE = 64
_FEATURE_ROUNDS = 8
_SWEEPS_A_ROUND = 3


@descbench.kernel
def solve_on_kernel(
    gram: Floats, labels: Ints, costs: Floats, duals: Floats, decisions: Floats, tolerance: float
) -> None:
    """Improve `duals` (signed) and `decisions` = duals @ gram, both (classes, n), from zeros or an earlier solution.

    Each round copies the kernel among a few samples into a block that fits the processor's cache, descends there, and
    only then updates the other samples' decisions.
    """
    n = len(labels)
    size = min(n, _WORKING_SET)
    block, local = np.empty((size, size), np.float32), np.empty((4, size), np.float32)
    chosen, order, urgency = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(n, np.float32)
    for label in range(len(duals)):
        dual, decision = duals[label], decisions[label]
        for turn in range(_MAX_ROUNDS):
            worst = _rank(labels, label, costs, dual, decision, urgency)
            if worst < tolerance:
                break
            count = _choose(urgency, dual, worst, turn, chosen)
            for a in range(count):
                i = chosen[a]
                row, copy = gram[i], block[a]
                for b in range(count):
                    copy[b] = row[chosen[b]]
                local[0, a], local[1, a] = dual[i], decision[i]
                local[2, a], local[3, a] = 1 if labels[i] == label else -1, 0.5 / costs[i]
                order[a] = a
            _descend(block, local, order, count, max(0.5 * tolerance, 0.05 * worst))
            for a in range(count):
                i = chosen[a]
                step, row = local[0, a] - dual[i], gram[i]
                if step != 0:
                    dual[i] = local[0, a]
                    for j in range(n):
                        decision[j] += step * row[j]


@descbench.kernel
def _rank(labels: Ints, label: int, costs: Floats, dual: Floats, decision: Floats, urgency: Floats) -> float:
    """Each sample's projected gradient, as a magnitude; returns the largest."""
    worst = np.float32(0)
    for i in range(len(labels)):
        sign = np.float32(1 if labels[i] == label else -1)
        slope = np.float32(0)
        if costs[i] > 0:
            slope = np.float32(1) - sign * (decision[i] + np.float32(0.5) * dual[i] / costs[i])
            slope = abs(slope) if dual[i] != 0 else max(slope, np.float32(0))
        urgency[i] = slope
        worst = max(worst, slope)
    return float(worst)


@descbench.kernel
def _choose(urgency: Floats, dual: Floats, worst: float, turn: int, chosen: Array) -> int:
    """The working set: the worst offenders, at most as many as there are support vectors, then support vectors."""
    n, bins = len(urgency), 64
    scale, histogram, supports = (bins - 1) / worst, np.zeros(bins, np.int64), 0
    for i in range(n):
        supports += dual[i] != 0
        if urgency[i] > 0:
            histogram[int(urgency[i] * scale)] += 1
    room = min(len(chosen), max(64, 2 * supports))
    quota, lowest, above = max(room - supports, room // 2), bins - 1, 0
    while lowest > 0 and above + histogram[lowest] < quota:
        above += histogram[lowest]
        lowest -= 1
    ties, count, spare = quota - above, 0, max(room - quota, min(supports, room - above - histogram[lowest]))
    start = turn * 7919 % n
    for step in range(n):
        i = start + step - (n if start + step >= n else 0)
        level = int(urgency[i] * scale) if urgency[i] > 0 else -1
        if level == lowest and ties > 0:
            ties -= 1
        elif level <= lowest:
            if dual[i] == 0 or spare == 0:
                continue
            spare -= 1
        chosen[count] = i
        count += 1
    return count


@descbench.kernel
def _descend(block: Floats, local: Floats, order: Array, count: int, tolerance: float) -> None:
    dual, decision, sign, ridge = local[0], local[1], local[2], local[3]
    state = 1
    for _ in range(_MAX_SWEEPS):
        worst = 0.0
        for at in range(count):
            # A fixed order converges far more slowly on correlated samples.
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF
            other = at + ((state * (count - at)) >> 31)
            a = order[other]
            order[other], order[at] = order[at], a
            curvature = block[a, a] + ridge[a]
            step = (sign[a] - decision[a] - ridge[a] * dual[a]) / curvature
            if sign[a] * (dual[a] + step) < 0:
                step = -dual[a]
            if step != 0:
                worst = max(worst, abs(step) * curvature)
                dual[a] += step
                row = block[a]
                for b in range(count):
                    decision[b] += step * row[b]
        if worst < tolerance:
            break


def solve_on_features(features: Floats, labels: Ints, costs: Floats, rng: np.random.Generator) -> Floats:
    """(classes, d) weights for (n, d) features, in a fixed number of passes, so in time linear in n.

    A matrix product finds the samples near each class's margin, and only those are visited. The weights are averaged
    over the later passes, which removes most of the noise that an unfinished descent leaves.
    """
    n_classes = int(labels.max()) + 1
    curvatures = np.einsum("ij,ij->i", features, features) + 0.5 / costs
    averaged = np.zeros((n_classes, features.shape[1]), np.float32)
    for classes in np.array_split(np.arange(n_classes), -(-n_classes // _CLASSES_AT_ONCE)):
        own = labels[:, None] == classes
        weights, duals = averaged[classes], np.zeros(own.shape, np.float32)
        for turn in range(_FEATURE_ROUNDS):
            near = own | (duals != 0) | (features @ weights.T > -1.1)
            for sweep in range(_SWEEPS_A_ROUND if turn else 1):
                visited = own | (duals != 0) if sweep else near
                _sweep(features, own, visited, costs, curvatures, rng.permutation(len(labels)), duals, weights)
                if turn >= _FEATURE_ROUNDS // 2:
                    averaged[classes] += weights
    return averaged / np.float32(_SWEEPS_A_ROUND * (_FEATURE_ROUNDS - _FEATURE_ROUNDS // 2))


@descbench.kernel
def _sweep(
    features: Floats,
    own: Array,
    visited: Array,
    costs: Floats,
    curvatures: Floats,
    order: Ints,
    duals: Floats,
    weights: Floats,
) -> None:
    for i in order:
        row = features[i]
        for label in range(len(weights)):
            if not visited[i, label]:
                continue
            weight, dual, decision = weights[label], duals[i, label], np.float32(0)
            for k in range(len(row)):
                decision += weight[k] * row[k]
            sign = np.float32(1 if own[i, label] else -1)
            step = (sign - decision - np.float32(0.5) * dual / costs[i]) / curvatures[i]
            if sign * (dual + step) < 0:
                step = -dual
            if step != 0:
                duals[i, label] += step
                for k in range(len(row)):
                    weight[k] += step * row[k]
