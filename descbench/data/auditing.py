"""What a reader of the result must know about a split: counts for results.json, and sentences for the report."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from descbench.data.split import Fold
from descbench.errors import InputError
from descbench.samples import Sample

_LISTED = 10


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def listed(labels: Collection[str]) -> str:
    more = f" and {len(labels) - _LISTED:,} more" if len(labels) > _LISTED else ""
    return ", ".join(map(repr, sorted(labels)[:_LISTED])) + more


def require_classes(name: str, samples: Sequence[Sample]) -> None:
    if len(classes := {sample.label for sample in samples}) == 1:
        raise InputError(
            f"The training data of {name} has only one class, {listed(classes)}; telling classes apart needs two or "
            "more. A folder data set has one folder for each class, and a manifest a column `label`."
        )


def audit(
    folds: Sequence[Fold],
    identity: Mapping[Sample, str],
    classified: bool,
    small: Sequence[str],
    skipped: Sequence[str],
) -> tuple[dict[str, Any], list[str]]:
    """`classified` says that the labels on both sides are classes, not words."""
    identical = grouped = unseen = 0
    lacking: set[str] = set()
    for fold in folds:
        pictures, groups = {identity[sample] for sample in fold.train}, {sample.group for sample in fold.train} - {""}
        identical += sum(identity[sample] in pictures for sample in fold.test)
        grouped += sum(sample.group in groups for sample in fold.test)
        if classified and (known := {sample.label for sample in fold.train}):
            strangers = [sample.label for sample in fold.test if sample.label not in known]
            unseen += len(strangers)
            lacking.update(strangers)
    first: dict[str, Sample] = {}
    at_odds = [(twin, s) for s, pixels in identity.items() if (twin := first.setdefault(pixels, s)).label != s.label]
    example = " and ".join(sample.id for sample in at_odds[0]) if at_odds else ""
    facts = {
        "identical_with_other_label": len(at_odds),
        "identical_across_sides": identical,
        "grouped_across_sides": grouped,
        "classes_not_in_training": len(lacking),
        "samples_of_classes_not_in_training": unseen,
        "classes_too_small_to_split": len(small),
        "skipped": len(skipped),
        "skipped_images": list(skipped),
    }
    sentences = [
        (identical, f"Training holds an identical image for {counted(identical, 'test sample')}."),
        (grouped, f"Training holds part of the group of {counted(grouped, 'test sample')}."),
        (
            unseen,
            f"Training lacks {counted(len(lacking), 'test class')} ({listed(lacking)}), "
            f"with {counted(unseen, 'test sample')}.",
        ),
        (at_odds, f"{counted(len(at_odds), 'image')} had the pixels of one with another label, such as {example}."),
        (small, f"Too small to split, and kept in training: {counted(len(small), 'class')} ({listed(small)})."),
        (skipped, f"Skipped {counted(len(skipped), 'unreadable image')}."),
    ]
    return facts, [sentence for reason, sentence in sentences if reason]
