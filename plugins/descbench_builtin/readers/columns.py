"""Reading a word from its columns of gradient cells, without cutting it into characters.

The word is brought to a height of 32 pixels and described once, by 4-pixel HOG cells. A small net turns each column,
seen with its neighbours, into probabilities of the letters, of "upside down" and of a blank. It is trained by CTC, so
word labels are enough. A word's score pools its probability over the best poses.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

import descbench
from descbench import Answers, Array, Floats, InputError, Pipeline, Sample
from descbench_builtin.readers import ctc, network
from descbench_builtin.readers.lexicon import Lexicon, as_lexicon
from descbench_builtin.readers.network import Layer
from descbench_builtin.readers.pose_search import Look, Reading, best_readings
from descbench_builtin.readers.practice import UPSIDE_DOWN, Practice
from descbench_builtin.readers.spelling import Alphabet, Speller, Trie
from descbench_builtin.readers.strips import CHANNELS, ribbon
from descbench_builtin.readers.training_words import inked_words

_BATCH, _RATE, _WARM_UP = 48, 0.035, 30
_SURE, _DOUBT = 0.9, 0.3
_POOLING = 0.35
"""Poses' probabilities are averaged after raising them to this power, so that agreement counts."""
_LETTER_PRIOR = 2.5
"""What each letter costs a word in log probability just by being one of many; a lexicon has paid that already."""
_MARGIN = 22.0


class Columns(descbench.Reader):
    """Read whole words at any orientation from HOG columns, with a small network trained by CTC."""

    name = "columns"
    tasks = ("words",)
    needs_pipeline = False

    words: int = descbench.param(216_000, "Distorted words to train on; under 10,000 it hardly learns.", ge=1, le=10**8)
    width: int = descbench.param(160, "Channels of the network's widest layers.", ge=10, le=1024)
    rounds: int = descbench.param(2, "Rounds of the pose search; 0 reads each crop only as it is.", ge=0, le=20)

    classes_: list[str]
    weights_: list[Floats]

    def fit(self, samples: Sequence[Sample], pipeline: Pipeline | None, seed: int) -> None:
        words = inked_words(samples)
        if not words:
            raise InputError("Training needs crops of words or characters with their text as the label.")
        self.classes_ = sorted({letter for word in words for letter in word.text})
        rng = descbench.keyed_rng(seed, self.name)
        practice = Practice(words, rng)
        self.weights_ = network.initial_weights(self._layers, CHANNELS, rng)
        momenta = [np.zeros_like(matrix) for matrix in self.weights_]
        steps = -(-self.words // _BATCH)
        for step in range(steps):
            gradients = self._gradients([practice.draw() for _ in range(_BATCH)])
            network.descend(self.weights_, momenta, gradients, _RATE * min((step + 1) / _WARM_UP, 1 - step / steps))

    def observe(self, samples: Sequence[Sample], pipeline: Pipeline | None) -> list[Any]:
        """For each word, (columns, classes) probabilities in each of its best poses."""
        found = (best_readings(sample.pixels(), self._read, self.rounds) for sample in samples)
        return [[reading.probabilities.copy() for reading in readings] for readings in found]

    def answer(self, observations: list[Any], lexicons: Sequence[Any]) -> Answers:
        read = [self._spell(poses, as_lexicon(given)) for poses, given in zip(observations, lexicons, strict=True)]
        return Answers([text for text, _ in read], np.array([confidence for _, confidence in read], np.float32))

    @cached_property
    def _layers(self) -> list[Layer]:
        width, outputs = self.width, len(self.classes_) + 2
        return [
            Layer(2, 1, width // 5),
            Layer(3, 2, width // 2),
            Layer(3, 1, width),
            Layer(1, 1, width),
            Layer(1, 1, outputs),
        ]

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(tuple(self.classes_))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate([*self.classes_, UPSIDE_DOWN])}

    def _gradients(self, batch: Sequence[tuple[Floats, Sequence[str]]]) -> list[Floats]:
        cells, live, places = ribbon([strip for strip, _ in batch])
        trace = network.forward(self._layers, self.weights_, cells, live)
        probabilities = network.softmax(trace[-1][1][:, 0])
        slope = np.zeros_like(probabilities)
        for place, (_, text) in zip(places, batch, strict=True):
            ctc.loss_slope(probabilities[place], np.array([self._numbers[letter] for letter in text]), slope[place])
        return network.backward(self._layers, self.weights_, trace, slope)

    def _read(self, looks: Sequence[Look]) -> list[Reading]:
        cells, live, places = ribbon([look.strip() for look in looks])
        probabilities = network.softmax(network.forward(self._layers, self.weights_, cells, live)[-1][1][:, 0])
        folded, readings = self._folded(probabilities), []
        for look, place in zip(looks, places, strict=True):
            peaks = self._likeliest(folded[place])[1]
            evidence = (peaks - _DOUBT).sum() - folded[place, -2].sum() / 2
            # A letter or two are too easily seen in a word that lies at an angle.
            sure = len(peaks) > 2 and peaks.min() > _SURE
            readings.append(Reading(look, probabilities[place], float(evidence), bool(sure)))
        return readings

    def _folded(self, probabilities: Floats) -> Floats:
        """With each letter's cases summed."""
        return np.hstack([self._alphabet.folded(probabilities[:, :-2]), probabilities[:, -2:]])

    def _likeliest(self, folded: Floats) -> tuple[Array, Array]:
        """The letters on the path of each column's best class, and each one's highest probability."""
        best = folded.argmax(axis=1)
        starts = np.flatnonzero(np.concatenate([[True], best[1:] != best[:-1]]))
        letters = best[starts] < len(self._alphabet.letters)
        return best[starts][letters], np.maximum.reduceat(folded.max(axis=1), starts)[letters]

    def _spell(self, poses: Sequence[Floats], lexicon: Lexicon) -> tuple[str, float]:
        """The text, and the geometric mean of its letters' probabilities."""
        alphabet, prior = self._alphabet, _LETTER_PRIOR * (lexicon is not None)
        tables = [(alphabet.table(pose[:, :-2]), pose[:, -1].copy()) for pose in poses]

        def score(trie: Trie) -> Array:
            pooled, best = np.zeros(len(trie.shared)), 0.0
            for table, blanks in tables:
                found, visited = ctc.word_probabilities(table, blanks, *trie.arrays, best, np.exp(-_MARGIN))
                descbench.count(5 * visited * len(blanks))
                reached = np.flatnonzero(found)
                pooled[reached] += found[reached] ** _POOLING
                best = max(best, float(found.max()))
            return np.asarray(np.log(np.maximum(pooled / len(tables), 1e-300)) / _POOLING + prior * trie.lengths)

        def guesses() -> Iterator[str]:
            for pose in poses:
                yield "".join(alphabet.letters[letter] for letter in self._likeliest(self._folded(pose))[0])

        text, total = Speller(alphabet, score).read(lexicon, guesses)
        length = len(alphabet.in_any_case(text))
        return text, min(float(np.exp(total / length - prior)), 1.0) if length else 0.0
