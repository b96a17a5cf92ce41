"""Any character method as a binary classifier for each character (section IV of Reddy and Giri Prasad).

The method is fitted once, with background crops as one more class. Its column of scores for a character is that
character's classifier: `svm` and `ridge` fit each column against all other classes, the background included.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import descbench
from descbench import Answers, Pipeline, Sample
from descbench_builtin.readers.background import background_samples


class RetrievalReader(descbench.Reader):
    """Score each crop for each character, against the other characters and background."""

    name = "retrieval"
    tasks = ("retrieval",)
    background: float = descbench.param(0.25, "Background crops that are made for each training crop.", ge=0, le=10)
    classes_: list[str]

    def teach(self, samples: Sequence[Sample], seed: int) -> Sequence[Sample]:
        characters = [sample for sample in samples if "boxes" not in sample.extra]
        return [*characters, *background_samples(samples, round(self.background * len(characters)), seed)]

    def fit(self, samples: Sequence[Sample], pipeline: Pipeline | None, seed: int) -> None:
        assert pipeline is not None
        self.classes_ = list(pipeline.classes)

    def observe(self, samples: Sequence[Sample], pipeline: Pipeline | None) -> list[Any]:
        assert pipeline is not None
        descbench.count(0)
        return list(pipeline.scores(samples))

    def answer(self, observations: list[Any], lexicons: Sequence[Any]) -> Answers:
        return Answers.from_scores(np.array(observations, np.float32), self.classes_)
