"""Crops that show no character, for a background class.

They are text-free windows of training scenes, windows that straddle neighbouring characters or cut one in two, and
synthetic clutter. All are lazy and keyed by the seed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import descbench
from descbench import Pixels, Sample

BACKGROUND = "(background)"
_HEIGHT = 48
_STRADDLING_SHARE, _SCENE_SHARE = 0.6, 0.25


def background_samples(samples: Sequence[Sample], count: int, seed: int) -> list[Sample]:
    """`count` crops labelled BACKGROUND, made from character crops and from scenes (samples with `boxes`)."""
    rng = descbench.keyed_rng(seed, "background")
    ordered = sorted(samples, key=lambda sample: (sample.content, sample.id))
    scenes = [sample for sample in ordered if "boxes" in sample.extra]
    characters = [sample for sample in ordered if "boxes" not in sample.extra]
    made = _straddling(characters, round(count * _STRADDLING_SHARE), rng)
    made += _text_free(scenes, round(count * _SCENE_SHARE), rng)
    keys = rng.integers(2**62, size=max(count - len(made), 0))
    return made + [Sample(f"background/clutter/{key}", _Clutter(int(key)), BACKGROUND) for key in keys]


def grey(pixels: Pixels) -> Pixels:
    import cv2

    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def clutter(rng: np.random.Generator, width: int, height: int) -> Pixels:
    """Blotches, with a few edges and thin lines across them."""
    import cv2

    coarse = rng.normal(rng.uniform(60, 200), rng.uniform(2, 45), rng.integers(2, 12, 2))
    picture = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(rng.integers(4)):
        angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.05)
        middle, reach = rng.random(2) * (width, height), (width + height) * np.array([np.cos(angle), np.sin(angle)])
        thickness = int(rng.choice([1, 2, height]))
        cv2.line(picture, (middle - reach).astype(int), (middle + reach).astype(int), rng.uniform(0, 255), thickness)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.5)) + rng.normal(0, rng.uniform(0, 6), picture.shape)
    return np.asarray(np.clip(picture, 0, 255), np.uint8)


@dataclass(frozen=True, eq=False)
class _Clutter:
    key: int

    @property
    def digest(self) -> str:
        return f"clutter-{self.key}"

    def load(self) -> Pixels:
        rng = np.random.default_rng(self.key)
        return clutter(rng, int(rng.integers(_HEIGHT // 3, _HEIGHT * 5 // 4)), _HEIGHT)


@dataclass(frozen=True, eq=False)
class _Straddle:
    """The last `shares[0]` of one crop beside the first `shares[1]` of another."""

    left: Sample
    right: Sample
    shares: tuple[float, float]

    @cached_property
    def digest(self) -> str:
        return descbench.digest("straddle", self.left.content, self.right.content, self.shares)

    def load(self) -> Pixels:
        import cv2

        crops = [self.left.pixels(), self.right.pixels()]
        if crops[0].ndim != crops[1].ndim:
            crops = [grey(crop) for crop in crops]
        widths = [int(np.clip(_HEIGHT * crop.shape[1] / crop.shape[0], 4, 2 * _HEIGHT)) for crop in crops]
        left, right = (
            cv2.resize(crop, (width, _HEIGHT), interpolation=cv2.INTER_AREA)
            for crop, width in zip(crops, widths, strict=True)
        )
        kept = [max(1, round(share * width)) for share, width in zip(self.shares, widths, strict=True)]
        return np.hstack([left[:, -kept[0] :], right[:, : kept[1]]]).astype(np.uint8)


def _straddling(characters: Sequence[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    """Both parts come from one group, so they look alike and validation can keep them on one side."""
    groups: dict[str, list[Sample]] = defaultdict(list)
    for sample in characters:
        groups[sample.group or sample.content].append(sample)
    made = []
    for number, index in enumerate(rng.integers(len(characters), size=count) if characters else ()):
        left = characters[index]
        fellows = groups[left.group or left.content]
        # Two whole characters are no character either.
        low, high = (0.85, 1.0) if number % 3 == 0 else (0.25, 0.65)
        shares = (float(rng.uniform(low, high)), float(rng.uniform(low, high)))
        source = _Straddle(left, fellows[rng.integers(len(fellows))], shares)
        made.append(Sample(f"background/between/{number}", source, BACKGROUND, left.group))
    return made


def _text_free(scenes: Sequence[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    """Windows of a character's shape that touch no box. A scene that is nearly all text gives fewer than its share."""
    made: list[Sample] = []
    for scene, share in zip(scenes, np.bincount(rng.integers(max(len(scenes), 1), size=count)), strict=False):
        if not share:
            continue
        room = np.array(scene.pixels().shape[1::-1])
        heights = np.exp(rng.uniform(np.log(0.03), np.log(0.3), 8 * share)) * room.min()
        sizes = np.clip(np.column_stack([heights * rng.uniform(0.4, 1.1, len(heights)), heights]), 8, None)
        sizes = np.minimum(sizes, room)
        corners = rng.random(sizes.shape) * (room - sizes)
        boxes = np.array([box[:4] for box in scene.extra["boxes"]], float).reshape(-1, 1, 4)
        touching = (corners < boxes[..., :2] + boxes[..., 2:]) & (boxes[..., :2] < corners + sizes)
        corners += scene.window[:2] if scene.window else 0
        for x, y, width, height in np.hstack([corners, sizes])[~touching.all(axis=2).any(axis=0)][:share].astype(int):
            window = (int(x), int(y), int(width), int(height))
            made.append(Sample(f"background/{scene.id}#{len(made)}", scene.source, BACKGROUND, scene.group, window))
    return made
