"""What a fitted method sees in one crop, stage by stage, in the manner of Figures 2 and 3 of Zhou's paper."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from descbench.answers import Answers
from descbench.arrays import Array
from descbench.batches import Rows
from descbench.errors import InputError, unknown
from descbench.files import atomically
from descbench.flow import Flow, Step
from descbench.meter import charged_to
from descbench.method import Model
from descbench.report import fonts, panels
from descbench.samples import Sample
from descbench.stages import Descriptor, Detector, Encoder, Preparation, Views
from descbench.text import printable

_COLUMNS = 6
_PANEL_INCHES = 2.0
_TOP_WORDS = 8
_TOP_CLASSES = 5
_MOST_CHANNELS = 3
_KEY = "Similar local rows have similar colours, and heavier ones larger dots. Only a few regions are outlined."


@dataclass(frozen=True)
class Panel:
    stage: str
    detail: str
    draw: Callable[[Any], None]


def draw_method(model: Model, sample: Sample, out: Path, label: str | None = None) -> None:
    """Write the figure, in the format of `out`'s suffix. `label` is the class whose top words are drawn."""
    import matplotlib.style

    groups = method_panels(model, sample, label)
    texts = [
        model.recipe.name,
        *(heading + "".join(panel.stage + panel.detail for panel in group) for heading, group in groups),
    ]
    families = fonts.families_for("".join([*texts, *(model.pipeline.classes if model.pipeline else ())]))
    with matplotlib.style.context(["default", {"text.parse_math": False, "font.size": 9, "font.family": families}]):
        figure = _figure(model.recipe.name, groups)
        with atomically(out) as file:
            figure.savefig(file, format=out.suffix[1:].lower(), dpi=130)


def method_panels(model: Model, sample: Sample, label: str | None = None) -> list[tuple[str, list[Panel]]]:
    """Headed groups of panels: the crop and the answer, then each branch."""
    pipeline = model.pipeline
    if pipeline is None:
        raise InputError(f"{model.recipe.name} has no stages to draw. Choose a method with a descriptor, such as hog.")
    if label is not None and label not in pipeline.classes:
        raise unknown("class", label, pipeline.classes)
    scores = Answers.from_scores(pipeline.scores([sample]), pipeline.classes).tempered(model.temperature).scores
    assert scores is not None
    best = np.argsort(-scores[0], kind="stable")[:_TOP_CLASSES]
    chosen = int(best[0]) if label is None else list(pipeline.classes).index(label)
    names = [_legible(pipeline.classes[index]) for index in best]
    pixels, vector = sample.pixels(), pipeline.vectors([sample])[:1]
    overview = [
        Panel("crop", f"{pixels.shape[1]} x {pixels.shape[0]} pixels", partial(panels.picture, image=pixels)),
        Panel("joined", f"1 row of {vector.size:,}", partial(panels.rows, image=pixels, channel=Rows.of(vector))),
        Panel(pipeline.classifier.label, "best classes", lambda axes: panels.scores(axes, names, scores[0, best])),
    ]
    if len(pipeline.features.chains) == 1 and not pipeline.features.tail:
        del overview[1]
    groups = [("The picture, taken as one character" if model.reader else "Crop and answer", overview)]
    for number, (branch, chain) in enumerate(zip(model.recipe.branches, pipeline.features.chains, strict=True), 1):
        heading = "Stages" if len(model.recipe.branches) == 1 else f"Branch {branch.name or number}"
        groups.append((heading, list(_branch_panels(chain, sample, chosen, pipeline.classes[chosen]))))
    return groups


def _branch_panels(chain: Sequence[Step], sample: Sample, class_index: int, label: str) -> Iterator[Panel]:
    flow, image = Flow([sample]), np.zeros((1, 1))
    for step in chain:
        stage = step.stage
        if isinstance(stage, Views):
            continue
        before, flow = flow, step.run(flow)
        if isinstance(stage, Preparation) and flow.batch:
            image = flow.batch.images[0]
            yield Panel(stage.name, f"{image.shape[1]} x {image.shape[0]}", partial(panels.crop, image=image))
        elif isinstance(stage, Detector) and flow.regions:
            detail = _counted(len(flow.regions.boxes), "region")
            yield Panel(stage.name, detail, partial(panels.regions, image=image, boxes=flow.regions.boxes))
        with charged_to(step.label):
            if isinstance(stage, Descriptor) and before.batch:
                pictures = stage.pictures(before.batch)
                yield from (Panel(stage.name, t, partial(panels.picture, image=p)) for t, p in pictures.items())
            elif isinstance(stage, Encoder):
                yield from _encoder_panels(stage, before.channels, image, class_index, label)
        if not _same_rows(before.channels, flow.channels):
            yield from _row_panels(stage.name, flow.channels, image)


def _encoder_panels(
    stage: Encoder, channels: Sequence[Rows], image: Array, class_index: int, label: str
) -> Iterator[Panel]:
    joined = Rows.join([rows.with_values(rows.values[:, :1]) for rows in channels])
    for number, (title, values) in enumerate(stage.pictures(channels).items()):
        # Pictures usually come a channel each, in order; else their length tells which rows they are for.
        candidates = [*channels[number : number + 1], *channels, joined]
        owner = next((rows for rows in candidates if len(rows.values) == len(values)), None)
        if owner is None:
            raise ValueError(f"wrong shape: the picture {title!r} needs one value for each row of a channel")
        yield Panel(stage.name, title, partial(panels.values_at, image=image, channel=owner, values=values))
    if places := stage.top_words(channels, class_index, _TOP_WORDS):
        found = sum(len(points) > 0 for points in places)
        detail = f"top {len(places)} words of {label}: {found} here"
        yield Panel(stage.name, detail, partial(panels.words, image=image, places=places))


def _row_panels(name: str, channels: Sequence[Rows], image: Array) -> Iterator[Panel]:
    for number, rows in enumerate(channels[:_MOST_CHANNELS], 1):
        channel = f", channel {number} of {len(channels)}" * (len(channels) > 1)
        detail = f"{_counted(len(rows.values), 'row')} of {rows.values.shape[1]:,}"
        yield Panel(name + channel, detail, partial(panels.rows, image=image, channel=rows))


def _same_rows(before: Sequence[Rows], after: Sequence[Rows]) -> bool:
    pairs = zip(before, after, strict=False)
    return len(before) == len(after) and all(np.array_equal(first.values, second.values) for first, second in pairs)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _legible(text: str) -> str:
    """A letter that no installed font has is given by its code point, not as an empty box."""
    return "".join(letter if fonts.family_of(letter) else f"U+{ord(letter):04X}" for letter in printable(text))


def _figure(title: str, groups: list[tuple[str, list[Panel]]]) -> Any:
    from matplotlib.figure import Figure

    columns = max(min(max(len(group) for _, group in groups), _COLUMNS), 3)
    lines = [math.ceil(len(group) / columns) for _, group in groups]
    heights = [0.35 + (_PANEL_INCHES + 0.45) * count for count in lines]
    figure = Figure((_PANEL_INCHES * columns, sum(heights) + 0.6), layout="constrained")
    figure.suptitle(textwrap.fill(_legible(title), 18 * columns), fontsize=12, fontweight="bold")
    figure.supxlabel(_KEY, fontsize=8, color="#555555")
    parts = figure.subfigures(len(groups), squeeze=False, height_ratios=heights)[:, 0]
    for part, (heading, group), count in zip(parts, groups, lines, strict=True):
        part.suptitle(_legible(heading), x=0.005, ha="left", fontsize=10, fontweight="bold")
        grid = part.subplots(count, columns, squeeze=False).ravel()
        for axes, panel in zip(grid, group, strict=False):
            panel.draw(axes)
            axes.set(xticks=[], yticks=[])
            texts = (textwrap.fill(_legible(text), 28, max_lines=2) for text in (panel.stage, panel.detail))
            axes.set_title("\n".join(texts), fontsize=9)
        for axes in grid[len(group) :]:
            axes.set_axis_off()
    return figure
