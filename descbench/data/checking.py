"""Decoding every picture once before any fitting, to list the unreadable ones and to recognise identical ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from descbench.arrays import Pixels
from descbench.data.auditing import counted
from descbench.data.dataset import Part
from descbench.data.files import FileSource, UnreadableError
from descbench.errors import InputError
from descbench.hashing import digest
from descbench.runner import Chunk, Runner, chunks_of
from descbench.samples import ArraySource, Sample

_PROBLEM = "!"
_CHUNK = 256


@dataclass(frozen=True, eq=False)
class Checked:
    """A part without its unreadable samples. `identity` gives samples with identical pixels the same text."""

    part: Part
    identity: dict[Sample, str]
    problems: list[str]


def check(part: Part, runner: Runner | None = None) -> Checked:
    verdicts = _verdicts(part.samples, runner or Runner())
    identity = {sample: verdict for sample, verdict in verdicts.items() if not verdict.startswith(_PROBLEM)}
    problems = [f"{_named(s, part)}: {verdicts[s][1:]}" for s in part.samples if s not in identity]
    return Checked(replace(part, samples=[s for s in part.samples if s in identity]), identity, problems)


def refusal(problems: Sequence[str], remedy: str) -> InputError:
    listing = "\n  ".join([f"{counted(len(problems), 'image')} cannot be read:", *problems])
    return InputError(f"{listing}\n{remedy}")


def _named(sample: Sample, part: Part) -> str:
    if place := part.places.get(sample.id):
        return f"{sample.id} ({place})"
    return sample.source.path if isinstance(sample.source, FileSource) else sample.id


def _verdicts(samples: Sequence[Sample], runner: Runner) -> dict[Sample, str]:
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
    parts = runner.map(
        partial(runner.keep, _verdicts_of), chunks_of(list(distinct.values()), _CHUNK), "checking images"
    )
    found = dict(zip(distinct, chain.from_iterable(parts), strict=True))
    return verdicts | {sample: found[content] for sample, content in in_files.items()}


def _verdicts_of(chunk: Chunk) -> list[str]:
    return list(map(_verdict, chunk.samples))


def _verdict(sample: Sample) -> str:
    try:
        crop = sample.decoded().pixels()
    except InputError as error:
        return _PROBLEM + (error.reason if isinstance(error, UnreadableError) else str(error))
    if not crop.size:
        height, width = sample.source.load().shape[:2]
        return f"{_PROBLEM}the box {sample.window} lies outside the picture of {width} x {height}"
    return digest(_grey_if_colourless(crop))[:20]


def _grey_if_colourless(crop: Pixels) -> Pixels:
    colourless = crop.ndim == 3 and (crop[..., 0] == crop[..., 1]).all() and (crop[..., 0] == crop[..., 2]).all()
    return crop[..., 0] if colourless else crop
