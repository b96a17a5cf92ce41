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
from descbench.report import panels
from descbench.samples import Sample
from descbench.stages import Descriptor, Detector, Encoder, Preparation, Views
from descbench.text import printable

_COLUMNS = 6
_PANEL_INCHES = 2.0
_TOP_WORDS = 8
_TOP_CLASSES = 5
_MOST_CHANNELS = 3


@dataclass(frozen=True)
class Panel:
    title: str
    draw: Callable[[Any], None]


def draw_method(model: Model, sample: Sample, out: Path, label: str | None = None) -> None:
    """Write the figure, in the format of `out`'s suffix. `label` is the class whose top words are drawn."""
    _write(model.recipe.name, method_panels(model, sample, label), out)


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
    names = [printable(pipeline.classes[index]) for index in best]
    pixels, vector = sample.pixels(), pipeline.vectors([sample])[:1]
    overview = [
        Panel(f"{pixels.shape[1]} x {pixels.shape[0]} pixels", partial(panels.picture, image=pixels)),
        Panel(f"joined row of {vector.size:,}", partial(panels.rows, image=pixels, channel=Rows.of(vector))),
        Panel(f"{pipeline.classifier.label}: best classes", lambda axes: panels.scores(axes, names, scores[0, best])),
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
            yield Panel(f"{stage.name}: {image.shape[1]} x {image.shape[0]}", partial(panels.crop, image=image))
        elif isinstance(stage, Detector) and flow.regions:
            title = f"{stage.name}: {_counted(len(flow.regions.boxes), 'region')}"
            yield Panel(title, partial(panels.regions, image=image, boxes=flow.regions.boxes))
        with charged_to(step.label):
            if isinstance(stage, Descriptor) and before.batch:
                pictures = stage.pictures(before.batch)
                yield from (Panel(f"{stage.name}: {t}", partial(panels.picture, image=p)) for t, p in pictures.items())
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
        yield Panel(f"{stage.name}: {title}", partial(panels.values_at, image=image, channel=owner, values=values))
    if places := stage.top_words(channels, class_index, _TOP_WORDS):
        found = sum(len(points) > 0 for points in places)
        title = f"{stage.name}: {found} of the top {len(places)} words of {label}"
        yield Panel(title, partial(panels.words, image=image, places=places))


def _row_panels(name: str, channels: Sequence[Rows], image: Array) -> Iterator[Panel]:
    for number, rows in enumerate(channels[:_MOST_CHANNELS], 1):
        channel = f", channel {number} of {len(channels)}" * (len(channels) > 1)
        title = f"{name}{channel}: {_counted(len(rows.values), 'row')} of {rows.values.shape[1]:,}"
        yield Panel(title, partial(panels.rows, image=image, channel=rows))


def _same_rows(before: Sequence[Rows], after: Sequence[Rows]) -> bool:
    pairs = zip(before, after, strict=False)
    return len(before) == len(after) and all(np.array_equal(first.values, second.values) for first, second in pairs)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _write(title: str, groups: list[tuple[str, list[Panel]]], out: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    columns = max(min(max(len(group) for _, group in groups), _COLUMNS), 3)
    lines = [math.ceil(len(group) / columns) for _, group in groups]
    heights = [0.35 + (_PANEL_INCHES + 0.45) * count for count in lines]
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure((_PANEL_INCHES * columns, sum(heights) + 0.4), layout="constrained")
        figure.suptitle(textwrap.fill(printable(title), 18 * columns), fontsize=12, fontweight="bold")
        parts = figure.subfigures(len(groups), squeeze=False, height_ratios=heights)[:, 0]
        for part, (heading, group), count in zip(parts, groups, lines, strict=True):
            part.suptitle(printable(heading), x=0.005, ha="left", fontsize=10, fontweight="bold")
            grid = part.subplots(count, columns, squeeze=False).ravel()
            for axes, panel in zip(grid, group, strict=False):
                panel.draw(axes)
                axes.set(xticks=[], yticks=[])
                axes.set_title(textwrap.fill(printable(panel.title), 28, max_lines=3), fontsize=9)
            for axes in grid[len(group) :]:
                axes.set_axis_off()
        with atomically(out) as file:
            figure.savefig(file, format=out.suffix[1:].lower(), dpi=130)
