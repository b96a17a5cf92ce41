"""The crops that a character method is fitted on to become a word reader: characters, and a background class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

import descbench
from descbench import Array, ArraySource, InputError, Sample
from descbench_builtin.datasets.glyphs import FONTS, covers
from descbench_builtin.datasets.rendering import render_character
from descbench_builtin.readers.background import BACKGROUND, background_samples
from descbench_builtin.readers.candidates import ink_profile, levelled, propose
from descbench_builtin.readers.training_words import Inked, characters_and_words, inked_words, spelt

_BACKGROUND_SHARE = 0.3
_FEWEST_A_CLASS = 20
_MISSES_A_WORD = 3
_WIDTHS = dict.fromkeys("ijlI1.,'!:", 0.45) | dict.fromkeys("frtJ-", 0.7) | dict.fromkeys("mwMW", 1.4)


def lesson(samples: Sequence[Sample], count: int, seed: int) -> list[Sample]:
    """Up to `count` crops, and more only where rare classes are filled up."""
    rng = descbench.keyed_rng(seed, "lesson")
    characters, words = characters_and_words(samples)
    if not characters and not words:
        raise InputError("Training needs crops of words or characters with their text as the label.")
    characters = [replace(sample, label=spelt(sample)) for sample in characters]
    words = [words[at] for at in sorted(rng.permutation(len(words))[:count])]
    inked = inked_words([*words, *characters])
    for word, picture in zip(words, inked, strict=False):
        characters += _cut(word, picture)
    chosen = _balanced(characters, round(count * (1 - _BACKGROUND_SHARE)), rng)
    chosen += _rendered(Counter(sample.label for sample in chosen), rng)
    room = round(len(chosen) * _BACKGROUND_SHARE / (1 - _BACKGROUND_SHARE))
    misses = list(islice(_misses(inked, rng), room * 2 // 3))
    scenes = [sample for sample in samples if "boxes" in sample.extra]
    return chosen + misses + background_samples([*chosen, *scenes], room - len(misses), seed)


def _cut(word: Sample, inked: Inked) -> list[Sample]:
    picture, cuts = levelled(word.pixels()), inked.cuts if inked.cuts is not None else _guessed_cuts(inked)
    edges = np.minimum(cuts * picture.shape[1] // inked.ink.shape[1], picture.shape[1] - 1).tolist()
    _, top, bottom = (value * len(picture) // len(inked.ink) for value in ink_profile(inked.ink))
    top, bottom, source = max(top - 3, 0), bottom + 3, ArraySource(picture)
    return [
        Sample(
            f"{word.id}/{at}", source, letter, word.group or word.id, (left, top, max(right - left, 1), bottom - top)
        )
        for at, (letter, (left, right)) in enumerate(zip(inked.text, pairwise(edges), strict=True))
    ]


def _guessed_cuts(word: Inked) -> Array:
    """Letters of their usual widths, with each cut moved to a valley of ink nearby."""
    profile = ink_profile(word.ink)[0]
    columns = np.arange(len(profile))
    inked = columns[profile > 0.3] if profile.max() > 0.3 else columns
    widths = np.cumsum([0, *(_WIDTHS.get(letter, 1.0) for letter in word.text)])
    pitch = max(inked[-1] - inked[0], 1) / widths[-1]
    distances = (columns - (inked[0] + widths[:, None] * pitch)) / pitch
    return np.maximum.accumulate((profile + 3 * distances**2).argmin(axis=1))


def _balanced(characters: Sequence[Sample], count: int, rng: np.random.Generator) -> list[Sample]:
    """Each class gets a share that grows with the square root of its size."""
    sizes, seen, ranks = Counter(sample.label for sample in characters), Counter[str](), []
    shuffled = [characters[at] for at in rng.permutation(len(characters))]
    for sample in shuffled:
        ranks.append(seen[sample.label] / sizes[sample.label] ** 0.5)
        seen[sample.label] += 1
    return [shuffled[at] for at in np.argsort(ranks, kind="stable")[: max(count, len(sizes))]]


def _rendered(sizes: Counter[str], rng: np.random.Generator) -> list[Sample]:
    """Glyphs for the classes that have few crops."""
    made = []
    for letter, size in sorted(sizes.items()):
        fonts = [font for font in FONTS if covers(font, letter)]
        for number in range(size, _FEWEST_A_CLASS if fonts else 0):
            made.append(
                Sample(f"rendered/{letter}/{number}", ArraySource(render_character(letter, rng, fonts)), letter)
            )
    return made


def _misses(words: Sequence[Inked], rng: np.random.Generator) -> Iterator[Sample]:
    """Candidates that fit no character of a word whose cuts are known: what the reader will have to turn down."""
    for number in rng.permutation(len(words)):
        word = words[number]
        if word.cuts is None or len(word.text) < 3:
            continue
        contrast = rng.choice([-1, 1]) * rng.uniform(40, 110)
        picture = levelled(np.clip(128 + contrast * (word.ink - 0.5), 0, 255).astype(np.uint8))
        boxes, cuts, source = (
            propose(picture, 50),
            word.cuts * picture.shape[1] / word.ink.shape[1],
            ArraySource(picture),
        )
        left, right = boxes[:, :1], boxes[:, :1] + boxes[:, 2:3]
        common = np.minimum(right, cuts[1:]) - np.maximum(left, cuts[:-1])
        fit = (common / (np.maximum(right, cuts[1:]) - np.minimum(left, cuts[:-1]))).max(axis=1)
        for x, y, width, height in rng.permutation(boxes[fit < 0.55])[:_MISSES_A_WORD].tolist():
            window = (x, y, width, height)
            yield Sample(f"background/miss/{number}/{window}", source, BACKGROUND, f"miss/{number}", window)
