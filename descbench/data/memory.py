"""Samples that come from Python, or from image files without labels."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from descbench.data.dataset import Dataset, Part
from descbench.data.files import FileSource
from descbench.data.pixels import from_array, from_image
from descbench.data.walking import images_under
from descbench.errors import InputError
from descbench.samples import ArraySource, Sample, Source


class InMemory(Dataset):
    """Samples that the caller holds."""

    _parts: dict[str, Sequence[Sample]]

    @staticmethod
    def of(samples: Sequence[Sample], test: Sequence[Sample] | None) -> InMemory:
        words = any("lexicon" in sample.extra for sample in test or samples)
        dataset = _WordsInMemory() if words else InMemory()
        dataset._parts = {"all": samples} if test is None else {"train": samples, "test": test}
        return dataset

    def parts(self) -> Mapping[str, Sequence[str]]:
        return dict.fromkeys(self._parts, ())

    def load(self, part: str) -> Part:
        if any(not sample.label for sample in self._parts[part]):
            raise InputError("A sample has no label. Give a label for each image.")
        return Part(self._parts[part])


class _WordsInMemory(InMemory):
    task = "words"


def samples_from_arrays(
    images: Iterable[Any], labels: Iterable[Any] | None = None, groups: Iterable[Any] | None = None
) -> list[Sample]:
    """From an (n, height, width[, channels]) array, or a list of arrays, Pillow images or paths.

    Labels and groups become text. A sample's id is its path, or else its index.
    """
    if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable):
        raise InputError("Give a list of images, or an array of (n, height, width); put a single image in a list.")
    if isinstance(images, np.ndarray) and images.dtype.kind in "biuf" and images.ndim not in (3, 4):
        raise InputError(f"The images have the shape {images.shape}, not (n, height, width[, channels]). Reshape them.")
    if isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] == 3 < images.shape[1]:
        raise InputError(f"The shape {images.shape} is that of one colour image. Put it in a list: [image].")
    sources = _sources(images)
    ids = [source.path if isinstance(source, FileSource) else str(index) for index, source in enumerate(sources)]
    texts = _texts("labels", labels, len(ids))
    if labels is not None and "" in texts:
        raise InputError(f"Image {texts.index('')} has no label. Give a label for each image.")
    return list(map(Sample, ids, sources, texts, _texts("groups", groups, len(ids))))


def image_samples(paths: Iterable[str | os.PathLike[str]]) -> list[Sample]:
    """Unlabelled samples of these files, and of the images anywhere under these folders."""
    files: list[str] = []
    for path in (os.fspath(path) for path in paths):
        if not Path(path).is_dir():
            files.append(path)
        elif found := images_under(Path(path)):
            files += [str(Path(path, name)) for name in found]
        else:
            raise InputError(f"The folder {path} holds no images. Give image files, or a folder with some.")
    return [Sample(file, FileSource(Path(file).absolute(), exif=True)) for file in dict.fromkeys(files)]


def _sources(images: Iterable[Any]) -> Sequence[Source]:
    # The crops of a uint8 array have one shape, so if the first needs no conversion, none does.
    uniform = isinstance(images, np.ndarray) and images.dtype == np.uint8
    first = next(iter(images), None) if uniform else None
    if first is not None and _source(0, first).load() is first:
        return list(map(ArraySource, images))
    return [_source(index, image) for index, image in enumerate(images)]


def _source(index: int, image: Any) -> Source:
    try:
        if isinstance(image, np.ndarray):
            return ArraySource(from_array(image))
        if isinstance(image, str | os.PathLike):
            return FileSource(Path(image).absolute(), exif=True)
        if hasattr(image, "getexif"):
            from PIL import ImageOps

            return ArraySource(from_image(ImageOps.exif_transpose(image)))
        return ArraySource(from_array(np.asarray(image)))
    except (ValueError, OSError) as error:
        raise InputError(f"Image {index} cannot be used: {error}.") from None


def _texts(what: str, values: Iterable[Any] | None, count: int) -> list[str]:
    if values is None:
        return [""] * count
    if np.ndim(values if isinstance(values, np.ndarray) else 0) > 1:
        raise InputError(f"The {what} have more than one dimension. Give one for each image.")
    # None and NaN, which differs from itself, mark a missing value.
    texts = ["" if value is None or value != value else unicodedata.normalize("NFC", str(value)) for value in values]
    if len(texts) != count:
        raise InputError(f"There are {count:,} images and {len(texts):,} {what}. Give one for each image.")
    return texts
