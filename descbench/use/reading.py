"""Finding the words in a photo with one model, and reading them with another."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from descbench.data.loading import samples_from_arrays
from descbench.errors import InputError
from descbench.method import Model
from descbench.modelfile import is_model_path, load_model
from descbench.recipe import load_recipe
from descbench.registry import create
from descbench.samples import ArraySource, Sample, Window
from descbench.use.predicting import posed_for

DEFAULT_DETECTOR = "layout[threshold=0.3]"
"""Lenient, since the reader's confidence weeds out what is no text."""
MIN_CONFIDENCE = 0.3
ModelLike: TypeAlias = Model | str | os.PathLike[str]


@dataclass(frozen=True)
class Word:
    """`box` is x, y, width, height in the upright photo. `confidence` is the reader's, `detection` the detector's."""

    box: Window
    text: str
    confidence: float
    detection: float


@dataclass(frozen=True, eq=False)
class PhotoReader:
    """A detector and a word model. `blank` is a sample without pixels that carries the lexicon."""

    detector: Model
    model: Model
    blank: Sample
    min_confidence: float

    @staticmethod
    def of(model: ModelLike, lexicon: str | None, detector: ModelLike | None, min_confidence: float) -> PhotoReader:
        """Check everything before any photo is opened."""
        if not 0 <= min_confidence <= 1:
            raise InputError(f"The lowest confidence must lie between 0 and 1, not {min_confidence}.")
        if lexicon in ("own", "full"):
            raise InputError(f"A photo has no lexicon {lexicon!r}. Give a file with one word a line, or a pattern.")
        reader = _word_model(model if isinstance(model, Model) else load_model(Path(model)))
        (blank,) = posed_for(reader, samples_from_arrays([[[0]]]), lexicon)
        return PhotoReader(_detector(detector or DEFAULT_DETECTOR), reader, blank, min_confidence)

    def words(self, photo: Sample) -> list[Word]:
        """In reading order."""
        photo = photo.decoded()
        (found,) = self.detector.predict([photo]).details or [[]]
        if not found:
            return []
        windows = [_window(*box[:4]) for box in found]
        crops = [replace(photo, window=window).pixels() for window in windows]
        answers = self.model.predict([replace(self.blank, source=ArraySource(crop)) for crop in crops])
        read = zip(windows, answers.predicted, answers.score.tolist(), found, strict=True)
        words = [Word(window, text, round(confidence, 4), box[4]) for window, text, confidence, box in read]
        return _in_reading_order([word for word in words if word.text and word.confidence >= self.min_confidence])


def read(
    model: ModelLike,
    photo: Any,
    lexicon: str | os.PathLike[str] | None = None,
    *,
    detector: ModelLike | None = None,
    min_confidence: float = MIN_CONFIDENCE,
) -> list[Word]:
    """The words in a photo (a path, an array or a Pillow image), in reading order.

    `model` reads words. `lexicon` is a word list's file or a pattern. `detector` is a model that was trained for the
    task detection, or the name of such a method, which then runs unfitted.
    """
    reader = PhotoReader.of(model, None if lexicon is None else os.fspath(lexicon), detector, min_confidence)
    return reader.words(samples_from_arrays([photo])[0])


def _does(model: Model, task: str) -> bool:
    return model.reader is not None and task in model.reader.tasks


def _word_model(model: Model) -> Model:
    """A model of single characters is given the reader that the task `words` would give its method."""
    if _does(model, "words"):
        return model
    if model.pipeline is None or _does(model, "detection"):
        raise InputError(
            f"{model.recipe.name} cannot read words. Give a model of word-reader first, and a detector as --detector."
        )
    reader = create("reader", create("task", "words").default_reader)
    reader.fit([], model.pipeline, model.seed)
    return replace(model, reader=reader)


def _detector(given: ModelLike) -> Model:
    if isinstance(given, Model) or is_model_path(os.fspath(given)):
        model = given if isinstance(given, Model) else load_model(Path(given))
    else:
        recipe = load_recipe(os.fspath(given))
        model = Model(recipe, None, recipe.reader)
    if not _does(model, "detection") or (model.recipe.branches and model.pipeline is None):
        raise InputError(
            f"{model.recipe.name} is no detector of words that is ready to run. "
            "Give layout, or a model that was trained on scenes."
        )
    return model


def _window(x: float, y: float, width: float, height: float) -> Window:
    left, top = round(x), round(y)
    return left, top, max(round(x + width) - left, 1), max(round(y + height) - top, 1)


def _in_reading_order(words: list[Word]) -> list[Word]:
    """A word whose middle lies above the foot of a line's first word is on that line."""
    lines: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.box[1] + word.box[3] / 2):
        if not lines or word.box[1] + word.box[3] / 2 > lines[-1][0].box[1] + lines[-1][0].box[3]:
            lines.append([])
        lines[-1].append(word)
    return [word for line in lines for word in sorted(line, key=lambda word: word.box[0])]
