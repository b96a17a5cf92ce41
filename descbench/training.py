"""What a stage is told about its training data, and how that data is cut into validation folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from descbench.arrays import Array, Ints
from descbench.hashing import keyed_rng
from descbench.samples import Sample


@dataclass(frozen=True, eq=False)
class Training:
    """One entry for each training sample that a stage is shown.

    `labels` index `classes`. Augmented copies share their original's group and have `original` false.
    """

    labels: Ints
    classes: Sequence[str]
    groups: Ints
    original: Array
    seed: int = 0
    metric: str = "accuracy"

    @staticmethod
    def of(samples: Sequence[Sample], seed: int = 0, metric: str = "accuracy") -> Training:
        classes = sorted({sample.label for sample in samples})
        index = {label: number for number, label in enumerate(classes)}
        labels = np.array([index[sample.label] for sample in samples], np.int64)
        return Training(labels, classes, group_numbers(samples), np.ones(len(samples), bool), seed, metric)

    def rng(self, *purpose: object) -> np.random.Generator:
        return keyed_rng(self.seed, *purpose)

    def take(self, chosen: Array) -> Training:
        return replace(self, labels=self.labels[chosen], groups=self.groups[chosen], original=self.original[chosen])

    def with_copies(self, copies: int) -> Training:
        repeated = self.take(np.repeat(np.arange(len(self.labels)), copies))
        return replace(repeated, original=np.arange(len(repeated.labels)) % copies == 0)

    def folds(self, n_folds: int) -> list[tuple[Ints, Ints]]:
        """Indices to fit on and to validate on, for each fold; an empty list if there is only one group.

        Groups stay whole, classes are spread evenly, and only originals are validated on.
        """
        fold = assign_folds(self.labels, self.groups, n_folds, self.rng("folds"))
        pairs = [(np.flatnonzero(fold != k), np.flatnonzero((fold == k) & self.original)) for k in range(n_folds)]
        return [(fit, held) for fit, held in pairs if len(fit) and len(held)]

    def score(self, held: Ints, predicted: Array) -> float:
        """The metric that the user tunes by, for classes predicted at the indices `held`."""
        labels = self.labels[held]
        right = labels == predicted
        if self.metric != "balanced_accuracy":
            return float(right.mean())
        counts = np.bincount(labels)
        return float((np.bincount(labels, right)[counts > 0] / counts[counts > 0]).mean())


def group_numbers(samples: Sequence[Sample]) -> Ints:
    """One number for each set of samples that a shared group or identical content ties together."""
    parent = list(range(len(samples)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    first: dict[tuple[str, str], int] = {}
    for index, sample in enumerate(samples):
        for tie in (("content", sample.content), ("group", sample.group)):
            if tie[1]:
                low, high = sorted((root(index), root(first.setdefault(tie, index))))
                parent[high] = low
    return np.unique([root(index) for index in range(len(samples))], return_inverse=True)[1].astype(np.int64)


def assign_folds(labels: Ints, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """A fold for each sample: largest group first, each goes whole to the fold that has least of its classes."""
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    share = 1 / np.maximum(np.bincount(labels), 1)
    held, sizes = np.zeros((len(share), n_folds)), np.zeros(n_folds)
    fold = np.empty(len(labels), np.int64)
    for number in sorted(rng.permutation(len(members)), key=lambda number: -len(members[number])):
        classes = labels[members[number]]
        best = np.argmin(share[classes] @ held[classes] + 1e-9 * sizes)
        np.add.at(held[:, best], classes, 1)
        sizes[best] += len(classes)
        fold[members[number]] = best
    return fold
