"""Seeded, stratified splits that keep each group, and each set of identical images, on one side."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from descbench.arrays import Array, Ints
from descbench.data.split import Fold
from descbench.errors import InputError
from descbench.hashing import keyed_rng
from descbench.samples import ArraySource, Sample
from descbench.training import assign_folds, group_numbers

TEST_SHARE = 0.25
MAX_FOLDS = 100


def divide(
    identity: Mapping[Sample, str], seed: int, folds: int | None, test_share: float, stratified: bool
) -> tuple[list[Fold], list[str]]:
    """The folds, and the classes that stay in training because they lie in one group.

    The outcome depends on pixels, labels and groups, and not on the order of the samples.
    """
    samples, groups = list(identity), _ties(identity)
    names = sorted({sample.label for sample in samples}) if stratified else [""]
    numbers = {name: number for number, name in enumerate(names)}
    labels = np.array([numbers[sample.label] if stratified else 0 for sample in samples], np.int64)

    spread = Counter(label for label, _ in set(zip(labels.tolist(), groups.tolist(), strict=True)))
    small = sorted(label for label, count in spread.items() if count == 1)
    free = ~np.isin(groups, groups[np.isin(labels, small)])
    if (count := len(np.unique(groups[free]))) < (folds or 1):
        raise InputError(
            f"Too few independent samples to split: {count} can be tested on, and {folds or 1} must be. Each class "
            "needs two different images in different groups. Add images, use fewer folds, or give a test part."
        )
    rng = keyed_rng(seed, "split")
    fold = np.full(len(samples), -1)
    if folds:
        fold[free] = assign_folds(labels[free], groups[free], folds, rng)
    else:
        fold[_held_out(labels, groups, free, test_share, rng)] = 0
    sides = [[[samples[i] for i in np.flatnonzero(side)] for side in (fold != k, fold == k)] for k in range(folds or 1)]
    return [Fold(train, test) for train, test in sides if test], [names[label] for label in small]


def _ties(identity: Mapping[Sample, str]) -> Ints:
    """A number for each sample, shared with its group and with identical images, in an order set by the pixels."""
    # The identity stands in for the picture, so that ties go by pixels instead of by file.
    stand_ins = [
        Sample("", ArraySource(np.frombuffer(pixels.encode(), np.uint8)), group=sample.group)
        for sample, pixels in identity.items()
    ]
    order = np.argsort(list(identity.values()))
    return group_numbers([stand_ins[index] for index in order])[np.argsort(order)]


def _held_out(labels: Ints, groups: Ints, free: Array, share: float, rng: np.random.Generator) -> Array:
    """Take each group in turn if that brings its classes nearer their share and leaves each of them in training."""
    members: dict[int, Counter[int]] = defaultdict(Counter)
    for group, label in zip(groups[free].tolist(), labels[free].tolist(), strict=True):
        members[group][label] += 1
    totals = np.bincount(labels).tolist()
    held = [0] * len(totals)

    def excess(group: int) -> float:
        counts = members[group].items()
        if any(held[label] + count == totals[label] for label, count in counts):
            return np.inf
        return sum(count * (held[label] + count / 2 - max(share * totals[label], 1)) for label, count in counts)

    taken = []
    candidates = rng.permutation(sorted(members)).tolist()
    for group in candidates:
        if excess(group) < 0:
            taken.append(group)
            for label, count in members[group].items():
                held[label] += count
    return np.isin(groups, taken or [min(candidates, key=excess)])
