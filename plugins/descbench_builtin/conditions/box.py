"""A box that a detector drew badly.

A sample that is a window on a larger picture shows its real surroundings; past the picture, the edge is replicated.
"""

import numpy as np

import descbench
from descbench_builtin.numerics import canvas


class Loose(descbench.Condition):
    """Widen the box on every side."""

    name = "loose"
    suite = ("loose[margin=0.1,0.25]",)
    moves_text = True
    margin: float = descbench.param(
        0.2, "Added on each side, as a share of a character's width and height, or of a word's height.", ge=0, le=2
    )

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        return _reboxed(sample, task, self.margin * np.array([-1, -1, 1, 1]))


class Shift(descbench.Condition):
    """Move the box in a random direction."""

    name = "shift"
    suite = ("shift[distance=0.1,0.2]",)
    moves_text = True
    distance: float = descbench.param(
        0.15, "As a share of a character's width and height, or of a word's height.", ge=0, le=1
    )

    def apply(self, sample: descbench.Sample, rng: np.random.Generator, task: str) -> descbench.Pixels:
        direction = rng.uniform(0, 2 * np.pi)
        return _reboxed(sample, task, self.distance * np.array([np.cos(direction), np.sin(direction)] * 2))


def _reboxed(sample: descbench.Sample, task: str, shares: descbench.Array) -> descbench.Pixels:
    """The crop with its left, top, right and bottom edges moved."""
    picture = sample.source.load()
    size = canvas.size_of(picture)
    x, y, width, height = sample.window or (0, 0, *size)
    edges = np.clip([x, y, x + width, y + height], 0, size * 2)
    width, height = edges[2:] - edges[:2]
    unit = height if task == "words" else np.array([width, height] * 2)
    return canvas.cut(picture, *(edges + np.rint(shares * unit).astype(int)))
