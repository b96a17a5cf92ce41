"""Connectionist temporal classification (Graves et al., ICML 2006): the probability of a word over all alignments.

Each column of a word picture shows a letter or a blank. A word is what remains once repeats and then blanks are gone.
"""

from __future__ import annotations

import numpy as np

import descbench
from descbench import Array, Floats, Ints


@descbench.kernel
def loss_slope(probabilities: Floats, letters: Ints, slope: Floats) -> float:
    """-log P(letters), with its gradient by the logits written to `slope`. The last class is the blank.

    A word with too few columns for its letters costs 0 and leaves `slope` as it is.
    """
    columns, blank = len(probabilities), probabilities.shape[1] - 1
    states = 2 * len(letters) + 1
    shown = np.full(states + 2, blank)
    for at in range(len(letters)):
        shown[2 * at + 1] = letters[at]
    ahead, loss = np.zeros((columns + 1, states)), 0.0
    ahead[0, 0] = 1
    for column in range(columns):
        total = 0.0
        for state in range(max(0, states - 2 * (columns - column)), states):
            reach = ahead[column, state] + (ahead[column, state - 1] if state else 0.0)
            if state > 1 and shown[state] != shown[state - 2]:
                reach += ahead[column, state - 2]
            ahead[column + 1, state] = reach * probabilities[column, shown[state]]
            total += ahead[column + 1, state]
        if total <= 0:
            return 0.0
        loss -= np.log(total)
        for state in range(states):
            ahead[column + 1, state] /= total
    behind = np.zeros(states + 2)
    behind[states - 1] = behind[max(states - 2, 0)] = 1
    for column in range(columns - 1, -1, -1):
        total = 1e-300
        for state in range(states):
            total += ahead[column + 1, state] * behind[state]
        for at in range(blank + 1):
            slope[column, at] = probabilities[column, at]
        for state in range(states):
            share = ahead[column + 1, state] * behind[state] / total
            slope[column, shown[state]] -= share
            behind[state] *= probabilities[column, shown[state]] / total
        for state in range(states):
            behind[state] += behind[state + 1] + (behind[state + 2] if shown[state] != shown[state + 2] else 0.0)
    return loss


@descbench.kernel
def word_probabilities(
    table: Floats, blanks: Floats, letters: Ints, offsets: Ints, shared: Ints, best: float, ratio: float
) -> tuple[Array, int]:
    """P of each word of a trie, and the number of nodes visited. `table` is (letters, columns).

    A prefix's probability bounds that of every word below it. Branches that cannot reach `ratio` times the best
    probability so far, which starts at `best`, are left at 0.
    """
    columns = len(blanks)
    ending, resting = np.zeros((columns + 1, columns + 1)), np.zeros((columns + 1, columns + 1))
    resting[0, 0] = 1
    for column in range(columns):
        resting[0, column + 1] = resting[0, column] * blanks[column]
    found = np.zeros(len(shared))
    reached, visited = 0, 0
    for word in range(len(shared)):
        if shared[word] > reached:
            continue
        first, length, reached = offsets[word], offsets[word + 1] - offsets[word], shared[word]
        while reached < min(length, columns):
            shown = table[letters[first + reached]]
            fresh = 0.0 if reached and letters[first + reached] == letters[first + reached - 1] else 1.0
            on, off, prefix = 0.0, 0.0, 0.0
            for column in range(columns):
                begun = (resting[reached, column] + fresh * ending[reached, column]) * shown[column]
                off = (off + on) * blanks[column]
                on = on * shown[column] + begun
                ending[reached + 1, column + 1], resting[reached + 1, column + 1] = on, off
                prefix += begun
            visited += 1
            if prefix <= best * ratio:
                break
            reached += 1
        if reached == length:
            found[word] = ending[length, columns] + resting[length, columns]
            best = max(best, found[word])
    return found, visited
