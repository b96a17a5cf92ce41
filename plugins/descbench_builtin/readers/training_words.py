"""Training samples as words. Character crops that were cut from one word are put together again."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from descbench import Array, Floats, Sample
from descbench_builtin.readers.lexicon import as_seen, exactly
from descbench_builtin.readers.strips import HEIGHT, shrunk

_LONGEST_RUN = 12


@dataclass(frozen=True, eq=False)
class Inked:
    """Text whose ground is near 0 and whose ink is near 1. `cuts`, if known, holds the x of each character's edges."""

    ink: Floats
    text: str
    cuts: Array | None = None

    def character(self, at: int) -> Floats:
        assert self.cuts is not None
        return self.ink[:, self.cuts[at] : max(self.cuts[at + 1], self.cuts[at] + 1)]


def spelt(sample: Sample) -> str:
    """The label's characters from left to right. Spaces leave no mark to learn from."""
    return as_seen("".join(exactly(sample.label).split()))


def characters_and_words(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Both in the natural order of their ids. A word's `extra["characters"]`, if any, has its characters' windows."""
    ordered = sorted(samples, key=lambda s: (s.group, re.sub(r"\d+", lambda run: run[0].zfill(12), s.id), s.content))
    labelled = [sample for sample in ordered if spelt(sample) and "boxes" not in sample.extra]
    return [s for s in labelled if len(spelt(s)) == 1], [s for s in labelled if len(spelt(s)) > 1]


def inked_words(samples: Sequence[Sample]) -> list[Inked]:
    characters, words = characters_and_words(samples)
    found = [_inked(_lowered(word), spelt(word), _cuts_of(word)) for word in words]
    return found + [_rejoined(run) for run in _runs(characters)]


def ink_of(picture: Floats) -> Floats:
    """The border is taken for the ground."""
    ink = picture - np.median(np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]]))
    low, high = np.quantile(ink, [0.05, 0.95])
    return np.asarray(ink / (max(high, 1) if high > -low else min(low, -1)), np.float32)


def _lowered(sample: Sample) -> Floats:
    import cv2

    pixels = sample.pixels()
    width = int(np.clip(round(pixels.shape[1] * HEIGHT / len(pixels)), 2, 50 * HEIGHT))
    return np.asarray(cv2.resize(shrunk(pixels, HEIGHT / len(pixels)), (width, HEIGHT)), np.float32)


def _inked(picture: Floats, text: str, shares: Array | None) -> Inked:
    """`shares` are the cuts between characters, from 0 to 1 across the picture."""
    if shares is None:
        return Inked(ink_of(picture), text)
    width = picture.shape[1]
    return Inked(ink_of(picture), text, np.array([0, *np.clip(np.rint(shares * width), 0, width - 1), width], int))


def _between(windows: Array) -> Array:
    return np.asarray((windows[:-1, 0] + windows[:-1, 2] + windows[1:, 0]) / 2)


def _cuts_of(word: Sample) -> Array | None:
    windows = word.extra.get("characters", "")
    if isinstance(windows, str) or len(windows) != len(spelt(word)):
        return None
    left = max(word.window[0], 0) if word.window else 0
    return np.asarray((_between(np.array(windows)) - left) / word.pixels().shape[1])


def _runs(characters: Sequence[Sample]) -> Iterator[list[Sample]]:
    run: list[Sample] = []
    for sample in characters:
        if run and (len(run) == _LONGEST_RUN or not _follows(run[-1], sample)):
            yield run
            run = []
        run.append(sample)
    if run:
        yield run


def _follows(before: Sample, after: Sample) -> bool:
    """Whether these are neighbours on one picture, or separate crops of one group and one height."""
    if before.window is None or after.window is None:
        alike = before.window == after.window and before.group == after.group != ""
        return alike and len(before.pixels()) == len(after.pixels())
    (x, y, width, height), (next_x, next_y, _, next_height) = before.window, after.window
    beside = x < next_x < x + width + min(height, next_height) / 2 and -next_height < next_y - y < height
    return beside and before.source.digest == after.source.digest


def _rejoined(run: Sequence[Sample]) -> Inked:
    text = "".join(map(spelt, run))
    if run[0].window is None:
        parts = [_lowered(sample) for sample in run]
        edges = np.cumsum([part.shape[1] for part in parts])
        return _inked(np.hstack(parts), text, edges[:-1] / edges[-1])
    windows = np.array([sample.window for sample in run])
    left, top = np.maximum(windows[:, :2].min(axis=0), 0).tolist()
    right, bottom = (windows[:, :2] + windows[:, 2:]).max(axis=0).tolist()
    whole = replace(run[0], window=(left, top, right - left, bottom - top))
    return _inked(_lowered(whole), text, (_between(windows) - left) / whole.pixels().shape[1])
