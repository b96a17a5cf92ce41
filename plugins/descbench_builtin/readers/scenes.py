"""Readers that answer the task `detection`: a word detector, and a filter that is learnt from scenes with true boxes.

Each answer's detail is a list of [x, y, width, height, score] in the scene's pixels, best first.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

import descbench
from descbench import Answers, Floats, Pipeline, Pixels, Sample
from descbench_builtin.detectors.layout import Layout
from descbench_builtin.detectors.mser_text import MserText
from descbench_builtin.detectors.scene_words import WordDetector
from descbench_builtin.numerics.box_matching import area_match, as_boxes
from descbench_builtin.numerics.word_filter import expected_match, fit_filter

FEWEST_WORDS = 50
"""With fewer true words than this to learn from, the fixed rules stay."""
_SHARE_OF_PLAIN_CLUTTER = 0.2


class SceneReader(descbench.Reader):
    """Takes its detector's parameters as its own, so that `layout[layers=4,8]` sweeps them."""

    tasks = ("detection",)
    needs_pipeline = False
    detector_class: ClassVar[type[WordDetector]]
    filter: bool = descbench.param(True, "Learn to score words from the training scenes; false keeps the fixed rules.")
    filter_: dict[str, Floats]
    training_words_: int

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        return cls.detector_class.parameters() | super().parameters()

    @cached_property
    def detector(self) -> WordDetector:
        return self.detector_class(**{key: getattr(self, key) for key in self.detector_class.parameters()})

    def fit(self, samples: Sequence[Sample], pipeline: Pipeline | None, seed: int) -> None:
        scenes = sorted((s for s in samples if "boxes" in s.extra), key=lambda scene: scene.content)
        self.training_words_ = sum(len(scene.extra["boxes"]) for scene in scenes)
        if self.filter and self.training_words_ >= FEWEST_WORDS:
            lessons = [lesson for scene in scenes if len((lesson := self._lesson(scene, seed))[0])]
            if lessons:
                features, matches = map(np.concatenate, zip(*lessons, strict=True))
                self.filter_ = fit_filter(features, matches, descbench.keyed_rng(seed, "filter"))

    def facts(self) -> dict[str, Any]:
        scored_by = "a learned filter" if hasattr(self, "filter_") else "fixed rules"
        return {"scored by": scored_by, "training words": getattr(self, "training_words_", 0)}

    def observe(self, samples: Sequence[Sample], pipeline: Pipeline | None) -> list[Any]:
        return [self._words(sample.pixels()) for sample in samples]

    def answer(self, observations: list[Any], lexicons: Sequence[Any]) -> Answers:
        texts = [" ".join("{:.0f},{:.0f},{:.0f},{:.0f}".format(*word) for word in words) for words in observations]
        scores = [np.mean([word[4] for word in words] or 0) for words in observations]
        return Answers(texts, np.array(scores, np.float32), details=observations)

    def pictures(self, scene: Pixels) -> dict[str, Pixels]:
        """What `descbench read --draw` writes beside the annotated photo."""
        return self.detector.pictures(scene)

    def _words(self, scene: Pixels) -> list[list[float]]:
        found = self.detector.propose(scene)
        descbench.note("proposals", len(found.boxes))
        learnt = hasattr(self, "filter_") and len(found.boxes)
        scores = expected_match(found.features, self.filter_) if learnt else found.score
        kept = self.detector.choose(found.boxes, scores)
        return list(np.column_stack([found.boxes[kept], scores[kept]]).astype(float).round(3).tolist())

    def _lesson(self, scene: Sample, seed: int) -> tuple[Floats, Floats]:
        """A scene's proposals and their best matches. Most are clutter that the rules reject too, and are thinned."""
        found = self.detector.propose(scene.pixels())
        matches = area_match(found.boxes, as_boxes(scene.extra["boxes"])).max(axis=1, initial=0)
        drawn = descbench.keyed_rng(seed, scene.content).random(len(matches)) < _SHARE_OF_PLAIN_CLUTTER
        kept = drawn | (matches > 0.2) | (found.score > 0.06)
        return found.features[kept], matches[kept]


class LayoutReader(SceneReader):
    """Find the words of a scene with the detector `layout`."""

    name = "layout"
    detector_class = Layout


class MserTextReader(SceneReader):
    """Find the words of a scene with the detector `mser-text`."""

    name = "mser-text"
    detector_class = MserText
