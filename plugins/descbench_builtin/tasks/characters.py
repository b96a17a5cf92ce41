"""Character recognition: one label a crop.

Methods always learn and predict the labels as they are. A looser scoring, such as one that ignores case, renames labels
on both sides only here.
"""

from collections.abc import Mapping, Sequence

import numpy as np

import descbench
from descbench import Answers, Array, Predictions, Sample, Split

TOP = 5


class Characters(descbench.Task):
    """Name the character in each crop."""

    name = "characters"
    metrics = ("accuracy", "balanced_accuracy", "top5_accuracy")

    def judge(self, split: Split, samples: Sequence[Sample], answers: Answers) -> Predictions:
        labels = [sample.label for sample in samples]
        return split.record(samples, answers, _agree(labels, answers.predicted, split.merges.get(split.scoring, {})))

    def measure(self, metric: str, predictions: Predictions, weights: Array) -> Array:
        if metric == "balanced_accuracy":
            return _mean_recall(predictions, weights)
        right = _in_top(predictions) if metric == "top5_accuracy" else predictions.correct
        return _share(weights @ right.astype(weights.dtype), weights.sum(axis=1))

    def summarise(self, predictions: Predictions) -> dict[str, float]:
        figures = super().summarise(predictions)
        if predictions.answers.scores is None:
            del figures["top5_accuracy"]
        scorings: dict[str, dict[str, str]] = {"exact": {}} | predictions.merges if predictions.merges else {}
        for name, renames in scorings.items():
            right = _agree(predictions.labels, predictions.answers.predicted, renames)
            figures[f"accuracy_{name}"] = float(right.mean())
        return figures


def _share(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0, dtype=np.float64)


def _agree(labels: Sequence[str], predicted: Sequence[str], renames: Mapping[str, str]) -> Array:
    pairs = zip(labels, predicted, strict=True)
    return np.array([renames.get(label, label) == renames.get(said, said) for label, said in pairs], bool)


def _numbered(predictions: Predictions, labels: Sequence[str], numbers: dict[str, int]) -> Array:
    """The number of each label's class under the scoring in force; new classes are added to `numbers`."""
    renames = predictions.merges.get(predictions.scoring, {})
    return np.array([numbers.setdefault(renames.get(label, label), len(numbers)) for label in labels], np.intp)


def _mean_recall(predictions: Predictions, weights: Array) -> Array:
    """Over the classes that each draw contains."""
    classes = _numbered(predictions, predictions.labels, {})
    order = np.argsort(classes, kind="stable")
    starts = np.flatnonzero(np.diff(classes[order], prepend=-1))
    by_class = weights[:, order]
    seen = np.add.reduceat(by_class, starts, axis=1)
    right = np.add.reduceat(by_class * predictions.correct[order], starts, axis=1)
    return _share(_share(right, seen).sum(axis=1), (seen > 0).sum(axis=1))


def _in_top(predictions: Predictions) -> Array:
    """Whether one of the five best-scored labels is right. Ties go to the earlier class, as they do for the best."""
    scores = predictions.answers.scores
    if scores is None:
        return predictions.correct
    numbers: dict[str, int] = {}
    truth = _numbered(predictions, predictions.labels, numbers)
    classes = _numbered(predictions, predictions.answers.classes, numbers)
    found = np.array(predictions.correct, bool)
    block = max(1, 2**22 // len(classes))
    for start in range(0, len(truth), block):
        rows = slice(start, start + block)
        best = np.argsort(-scores[rows], axis=1, kind="stable")[:, :TOP]
        found[rows] |= (classes[best] == truth[rows, None]).any(axis=1)
    return found
