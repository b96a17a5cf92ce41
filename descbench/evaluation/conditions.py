"""Test conditions as a run applies them: lazily, seeded by each sample's pixels, the same for every method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from descbench.arrays import Pixels
from descbench.errors import InputError
from descbench.evaluation.results import CLEAN
from descbench.hashing import digest, keyed_rng
from descbench.meter import charged_to
from descbench.registry import registry
from descbench.samples import ArraySource, Sample
from descbench.specs import Spec
from descbench.tasks import Condition

SUITE = "suite"


def resolve_conditions(texts: Sequence[str], scores_boxes: bool = False) -> dict[str, Condition | None]:
    """Each condition by the name that results give it. Clean crops always come first, as the point of comparison."""
    resolved: dict[str, Condition | None] = {CLEAN: None}
    for text in texts:
        if text == SUITE:
            known = [registry().get("condition", name) for name in registry().entries("condition")]
            resolved |= resolve_conditions([p for c in known if not (scores_boxes and c.moves_text) for p in c.suite])
        elif text != CLEAN:
            points = Spec.parse(text).points()
            resolved |= {str(point): registry().create("condition", point.name, **point.values) for point in points}
    if scores_boxes and (moving := [name for name, each in resolved.items() if each and each.moves_text]):
        raise InputError(f"The condition {moving[0]} would move the text away from its labelled boxes. Leave it out.")
    return resolved


@dataclass(frozen=True, eq=False)
class _Damaged:
    sample: Sample
    condition: Condition
    seed: int
    task: str
    digest: str

    def load(self) -> Pixels:
        sample = replace(self.sample, source=ArraySource(self.sample.source.load()))
        rng = keyed_rng(self.seed, self.condition.name, sample.pixels())
        with charged_to(None), charged_to(f"condition {self.condition.name}"):
            return self.condition.apply(sample, rng, self.task)


def under(condition: Condition | None, samples: Sequence[Sample], seed: int, task: str) -> Sequence[Sample]:
    if condition is None:
        return samples
    key = digest(condition, seed, task)
    sources = [_Damaged(replace(s, label="", extra={}), condition, seed, task, digest(key, s.content)) for s in samples]
    return [replace(sample, source=source, window=None) for sample, source in zip(samples, sources, strict=True)]
