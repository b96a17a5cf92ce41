"""Data as the evaluator gets it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from descbench.answers import Answers, Predictions
from descbench.arrays import Array
from descbench.samples import Sample
from descbench.training import group_numbers


@dataclass(frozen=True, eq=False)
class Fold:
    train: Sequence[Sample]
    test: Sequence[Sample]


@dataclass(frozen=True, eq=False)
class Split:
    """One data set under one protocol. With several folds each sample is tested once, and the answers are pooled.

    `name` is what tables show. `task` is the task that the data is for. `protocol` and `notes` are sentences for the
    report; `citations` maps BibTeX keys to entries; `facts` holds counts for results.json. `standard` names a published
    protocol, such as "Chars74K-15", only if training and test parts are exactly that protocol's. `merges` and `scoring`
    are as in `Predictions`.
    """

    name: str
    folds: Sequence[Fold]
    task: str = "characters"
    protocol: str = ""
    notes: Sequence[str] = ()
    citations: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    standard: str | None = None
    synthetic: bool = False
    merges: dict[str, dict[str, str]] = field(default_factory=dict)
    scoring: str = "exact"

    @property
    def test(self) -> list[Sample]:
        return [sample for fold in self.folds for sample in fold.test]

    def record(
        self, samples: Sequence[Sample], answers: Answers, correct: Array, truth: list[Any] | None = None
    ) -> Predictions:
        """The predictions for `samples`, given a task's judgement."""
        names = sorted({name for sample in samples for name, value in sample.extra.items() if isinstance(value, str)})
        columns = {name: [sample.extra.get(name, "") for sample in samples] for name in names}
        ids, labels = [sample.id for sample in samples], [sample.label for sample in samples]
        groups = group_numbers(samples)
        return Predictions(ids, labels, groups, answers, correct, self.scoring, self.merges, columns, truth)
