"""Finding the words in whole scenes.

A sample's true boxes are `extra["boxes"]` and an answer's are its detail; each box begins x, y, width, height.
The area match is that of Lucas et al. (ICDAR 2003): each box earns its best match with a box of the other side.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import descbench
from descbench import Answers, Array, Fold, InputError, Predictions, Sample, Split
from descbench_builtin.numerics.box_matching import area_match, as_boxes, intersection_over_union

MIN_IOU = 0.5
_FOUND, _TRUE, _FOUND_MATCH, _TRUE_MATCH, _PAIRS = range(5)


class Detection(descbench.Task):
    """Put a box around each word of a scene."""

    name = "detection"
    scores_boxes = True
    metrics = ("f_score", "precision", "recall", "f_score_iou", "precision_iou", "recall_iou", "f_score_by_scene")

    def pose(self, split: Split) -> Split:
        """Crops that are boxes on pictures, as a manifest lists them, become the scenes that they lie in."""
        if all("boxes" in sample.extra for sample in split.test):
            return split
        folds = [Fold(_scenes(fold.train), _scenes(fold.test)) for fold in split.folds]
        for fold in folds:
            trained = {scene.content for scene in fold.train}
            if shared := [scene.id for scene in fold.test if scene.content in trained]:
                raise InputError(
                    f"The scene {shared[0]} has boxes in both the training and the test part. "
                    "Give all its boxes one split, or one group."
                )
        return replace(split, folds=folds, standard=None, notes=[*split.notes, "Boxes on one picture form a scene."])

    def judge(self, split: Split, samples: Sequence[Sample], answers: Answers) -> Predictions:
        """A scene counts as correct if its true and found boxes all pair up."""
        if answers.details is None:
            raise InputError("This method gives no boxes. Use a detector of words in scenes, such as layout.")
        truth = [[list(map(float, box)) for box in sample.extra["boxes"]] for sample in samples]
        tallies = _tallies(answers.details, truth)
        return split.record(samples, answers, 2 * tallies[:, _PAIRS] == tallies[:, _FOUND] + tallies[:, _TRUE], truth)

    def measure(self, metric: str, predictions: Predictions, weights: Array) -> Array:
        assert predictions.answers.details is not None and predictions.truth is not None
        tallies = _tallies(predictions.answers.details, predictions.truth)
        if metric == "f_score_by_scene":
            rightly_empty = tallies[:, _FOUND] + tallies[:, _TRUE] == 0
            return _share(weights @ (_figures(tallies, False)["f_score"] + rightly_empty), weights.sum(axis=1))
        return _figures(weights @ tallies, metric.endswith("_iou"))[metric.removesuffix("_iou")]


def _figures(totals: Array, paired: bool) -> dict[str, Array]:
    precision = _share(totals[:, _PAIRS if paired else _FOUND_MATCH], totals[:, _FOUND])
    recall = _share(totals[:, _PAIRS if paired else _TRUE_MATCH], totals[:, _TRUE])
    return {"precision": precision, "recall": recall, "f_score": _share(2 * precision * recall, precision + recall)}


def _share(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole > 0, whole, 1))


def _tallies(details: Sequence[Any], truth: Sequence[Any]) -> Array:
    """(scenes, 5): the boxes of each side, the sums of their best area matches, and the pairs at MIN_IOU."""
    rows = []
    for words, boxes in zip(details, truth, strict=True):
        found, true = as_boxes([word[:4] for word in words]), as_boxes(boxes)
        match = area_match(found, true)
        sums = match.max(axis=1, initial=0).sum(), match.max(axis=0, initial=0).sum()
        rows.append((len(found), len(true), *sums, _pairs(found, true)))
    return np.array(rows, float).reshape(-1, 5)


def _pairs(found: Array, true: Array) -> int:
    """The most one-to-one pairs that can be formed."""
    from scipy.optimize import linear_sum_assignment

    close = intersection_over_union(found, true) >= MIN_IOU
    return int(close[linear_sum_assignment(close, maximize=True)].sum())


def _scenes(samples: Sequence[Sample]) -> list[Sample]:
    on_picture: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.window is None and "boxes" not in sample.extra:
            raise InputError(
                f"Detection needs true boxes, and {sample.id} has none. "
                "Use icdar2003-scenes, or a manifest with a row for each word and the columns x, y, width and height."
            )
        if sample.window is not None:
            on_picture[sample.source.digest].append(sample)
    return [sample for sample in samples if sample.window is None] + [
        Sample(
            words[0].id.rpartition("#")[0] or words[0].id,
            words[0].source,
            " ".join(word.label for word in words),
            words[0].group,
            extra={"boxes": [word.window for word in words]},
        )
        for words in on_picture.values()
    ]
