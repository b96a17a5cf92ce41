"""What the public word sets share, and the two that are kept as manifests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from descbench import Dataset, Part, read_manifest
from descbench_builtin.datasets import icdar2003_format, svt_format


class PublicWords(Dataset):
    """Base of word sets whose published protocol ignores case and punctuation, and leaves training open."""

    task = "words"
    scoring = "loose"
    any_training = True
    default_training = ("icdar2003", "iiit5k", "chars74k")


class _ListedWords(PublicWords):
    """A test set that lies in the data folder as `<name>/words.csv`."""

    described: ClassVar[Part]
    count: ClassVar[int]

    def parts(self) -> Mapping[str, Sequence[str]]:
        return {"test": [f"{self.name}/words.csv"]}

    def load(self, part: str) -> Part:
        listing = read_manifest(self.locate(self.parts()[part][0]), exif=False)
        samples = [sample for side in listing.sides.values() for sample in side]
        standard = self.described.standard if len(samples) == self.count else None
        return replace(self.described, samples=samples, standard=standard, places=listing.places)


class Ic03(_ListedWords):
    """The usual 860 test words of ICDAR 2003, each with a lexicon of 50, from a manifest."""

    name = "ic03-860"
    citations = icdar2003_format.CITATIONS
    count = 860
    described = Part(
        (),
        "ICDAR 2003's alphanumeric test words of three or more characters",
        icdar2003_format.ORIGINS["test"],
        "ICDAR03-50",
        ["The manifest of ic03-860 does not say which words share a scene, so intervals treat them as independent."],
    )


class SvtPerspective(_ListedWords):
    """SVT-Perspective: 645 words from SVT's signs seen from the side, from a manifest."""

    name = "svt-perspective"
    citations = svt_format.CITATIONS | {
        "phan2013recognizing": """@inproceedings{phan2013recognizing,
  author = {Phan, Trung Quy and Shivakumara, Palaiahnakote and Tian, Shangxuan and Tan, Chew Lim},
  title = {Recognizing Text with Perspective Distortion in Natural Scenes},
  booktitle = {IEEE International Conference on Computer Vision},
  year = {2013}
}"""
    }
    count = 645
    described = Part(
        (),
        "SVT-Perspective's words, with the labels of Long and Yao (2020)",
        svt_format.ORIGINS["test"],
        None,
        ["SVT-Perspective's lexicons here are not the published ones: each is the true word and 49 drawn from SVT's."],
    )
