"""A fitted character pipeline: crops to class probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descbench.arrays import Floats
from descbench.batches import Rows
from descbench.chains import CHUNK_IMAGES, Chain, n_views, outputs
from descbench.flow import Flow, Step, require_finite
from descbench.hashing import digest
from descbench.meter import charged_to, first_use
from descbench.runner import Chunk, Runner, chunks_of
from descbench.samples import Sample
from descbench.stages import Classifier, Views

CHUNKS_A_CLASSIFIER_JOB = 4


@dataclass(frozen=True, eq=False)
class Features:
    """Branches, each with its weight, and the encoders that follow their join."""

    chains: Sequence[Chain]
    weights: Sequence[float]
    tail: Chain = ()

    @cached_property
    def digest(self) -> str:
        return digest(self.chains, self.weights, self.tail)

    def chunks(self, samples: Sequence[Sample]) -> list[Chunk]:
        return chunks_of(samples, max(1, CHUNK_IMAGES // n_views(self.chains[0])))

    def vectors(self, runner: Runner, chunk: Chunk) -> Floats:
        """One row for each view of each sample."""
        joined = runner.remember(("joined", chunk, self.chains, self.weights), lambda inner: self._joined(inner, chunk))
        if not self.tail:
            return joined
        return runner.remember(("tail", chunk, self), lambda inner: inner.call(_run_tail, joined, self.tail))

    def _joined(self, runner: Runner, chunk: Chunk) -> Floats:
        parts = []
        for chain, weight, flow in zip(self.chains, self.weights, outputs(runner, chunk, self.chains), strict=True):
            with charged_to(chain[-1].label):
                parts.append(flow.vectors() if weight == 1 else flow.vectors() * np.float32(weight))
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def stacked(self, parts: Sequence[Floats]) -> Floats:
        """The chunks' vectors in one array."""
        with charged_to((self.tail or self.chains[0])[-1].label):
            if len(widths := {part.shape[1] for part in parts}) > 1:
                raise ValueError(f"wrong shape: the rows' length varies between crops: {sorted(widths)}")
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _run_tail(vectors: Floats, tail: Chain) -> Floats:
    flow = Flow(channels=[Rows.of(vectors)])
    for step in tail:
        flow = step.run(flow)
    with charged_to(tail[-1].label):
        return flow.vectors()


@dataclass(frozen=True, eq=False)
class Pipeline:
    features: Features
    classifier: Step
    classes: Sequence[str]
    vector_length: int

    @cached_property
    def digest(self) -> str:
        return digest(self.features, self.classifier, self.classes)

    @property
    def steps(self) -> list[Step]:
        """Each step once, in the order of work."""
        shared = dict.fromkeys(step for chain in self.features.chains for step in chain)
        return [*shared, *self.features.tail, self.classifier]

    def vectors(self, samples: Sequence[Sample]) -> Floats:
        """What the classifier gets: one row for each sample, or for each of its views in a pose search."""
        return self.features.stacked([self.features.vectors(Runner(), c) for c in self.features.chunks(samples)])

    def scores(self, samples: Sequence[Sample], runner: Runner | None = None) -> Floats:
        """(n, classes) probabilities."""
        runner = runner or Runner()
        chunks = self.features.chunks(samples)

        def classify(first: int) -> Floats:
            group = chunks[first : first + CHUNKS_A_CLASSIFIER_JOB]
            vectors = self.features.stacked(runner.map(lambda chunk: self.features.vectors(runner, chunk), group))
            return runner.call(_classify, self.classifier, vectors, len(self.classes), self.vector_length)

        parts = runner.map(classify, range(0, len(chunks), CHUNKS_A_CLASSIFIER_JOB), "predicting")
        return self._pooled(np.concatenate(parts)) if parts else np.zeros((0, len(self.classes)), np.float32)

    def _pooled(self, scores: Floats) -> Floats:
        search = next((step.stage for step in self.features.chains[0] if isinstance(step.stage, Views)), None)
        if search is None:
            return scores
        by_view = scores.reshape(-1, search.n_views, len(self.classes))
        pooled: Floats = by_view.max(axis=1) if search.pool == "max" else by_view.mean(axis=1)
        pooled /= np.maximum(pooled.sum(axis=1, keepdims=True), 1e-30)
        return pooled


def _classify(step: Step, vectors: Floats, n_classes: int, length: int) -> Floats:
    assert isinstance(step.stage, Classifier)
    with charged_to(step.label):
        if vectors.shape[1] != length:
            raise ValueError(f"wrong shape: it was fitted on rows of length {length} and got {vectors.shape[1]}")
        if first_use(repr(step.stage)):
            with charged_to(None):
                step.stage.predict(vectors[:1])
        scores = np.asarray(step.stage.predict(vectors), np.float32)
        if scores.shape != (len(vectors), n_classes):
            raise ValueError(f"wrong shape: scores are {scores.shape}, not {(len(vectors), n_classes)}")
        require_finite(scores)
        if scores.min() < 0 or scores.max() > 1.001:
            raise ValueError("its scores are not probabilities between 0 and 1; pass them through a softmax")
    return scores
