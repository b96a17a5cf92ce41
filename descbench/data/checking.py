"""Decoding every picture once before any fitting, to list the unreadable ones and to recognise identical ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache as memo
from pathlib import Path
from typing import TYPE_CHECKING

from descbench.arrays import Pixels
from descbench.data import pixels
from descbench.data.dataset import Part
from descbench.data.files import FileSource, UnreadableError
from descbench.errors import InputError
from descbench.hashing import digest
from descbench.samples import ArraySource, Sample

if TYPE_CHECKING:
    from descbench.execution.cache import Cache

_PROBLEM = "!"


@dataclass(frozen=True, eq=False)
class Checked:
    """A part without its unreadable samples. `identity` gives samples with identical pixels the same text."""

    part: Part
    identity: dict[Sample, str]
    problems: list[str]


def check(part: Part, cache: Cache | None = None) -> Checked:
    verdicts = _verdicts(part.samples, cache)
    identity, problems = {}, []
    for sample in part.samples:
        if (verdict := verdicts[sample]).startswith(_PROBLEM):
            place = part.places.get(sample.id)
            problems.append(f"{sample.id}{f' ({place})' if place else ''}: {verdict[1:]}")
        else:
            identity[sample] = verdict
    return Checked(replace(part, samples=list(identity)), identity, problems)


def refusal(problems: Sequence[str], remedy: str) -> InputError:
    count = "1 image" if len(problems) == 1 else f"{len(problems):,} images"
    return InputError("\n  ".join([f"{count} cannot be read:", *problems]) + f"\n{remedy}")


def _verdicts(samples: Sequence[Sample], cache: Cache | None) -> dict[Sample, str]:
    verdicts: dict[Sample, str] = {}
    in_files: dict[Sample, str] = {}
    for sample in samples:
        if isinstance(sample.source, FileSource):
            try:
                in_files[sample] = sample.content
            except UnreadableError as error:
                verdicts[sample] = _PROBLEM + error.reason
        else:
            # Other sources make their pixels, which is work for the workers.
            verdicts[sample] = _verdict(sample) if isinstance(sample.source, ArraySource) else sample.content
    # Sorted by content, the windows on one picture are neighbours, and it is decoded once.
    distinct = dict(sorted({content: sample for sample, content in in_files.items()}.items()))

    def decode_all() -> list[str]:
        return [_verdict(sample) for sample in distinct.values()]

    key = ("readable", _decoder_digest(), digest("".join(distinct)))
    found = dict(zip(distinct, cache.remember(key, decode_all) if cache and distinct else decode_all(), strict=True))
    return verdicts | {sample: found[content] for sample, content in in_files.items()}


def _verdict(sample: Sample) -> str:
    try:
        crop = sample.pixels()
    except UnreadableError as error:
        return _PROBLEM + error.reason
    if not crop.size:
        height, width = sample.source.load().shape[:2]
        return f"{_PROBLEM}the box {sample.window} lies outside the picture of {width} x {height}"
    return digest(_grey_if_colourless(crop))[:20]


def _grey_if_colourless(crop: Pixels) -> Pixels:
    colourless = crop.ndim == 3 and (crop[..., 0] == crop[..., 1]).all() and (crop[..., 0] == crop[..., 2]).all()
    return crop[..., 0] if colourless else crop


@memo
def _decoder_digest() -> str:
    import PIL

    return digest(Path(pixels.__file__), Path(__file__), PIL.__version__)
