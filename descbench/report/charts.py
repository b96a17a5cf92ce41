"""What a figure shows, as plain values. They key the cache of drawn figures, so that a rerun draws nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

Scale = Literal["linear", "log"]


@dataclass(frozen=True)
class Point:
    """A method's score, from `low` to `high`, at a cost. `style` numbers its colour and marker."""

    name: str
    style: int
    x: float
    y: float
    low: float
    high: float
    on_front: bool


@dataclass(frozen=True)
class Scatter:
    title: str
    x_label: str
    y_label: str
    points: list[Point]


@dataclass(frozen=True)
class Series:
    """`marked` is the index of a point to circle."""

    name: str
    style: int
    x: list[float]
    y: list[float]
    marked: int | None = None


@dataclass(frozen=True)
class Lines:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    ticks: list[tuple[float, str]] | None = None
    scale: Scale = "linear"


@dataclass(frozen=True)
class Bars:
    """A bar for each of `names`, stacked from the values that `parts` holds for it, with a text at its end."""

    title: str
    x_label: str
    names: list[str]
    parts: dict[str, list[float]]
    ends: list[str]


@dataclass(frozen=True)
class Matrix:
    title: str
    rows: list[str]
    columns: list[str]
    counts: list[list[int]]


Chart: TypeAlias = Scatter | Lines | Bars | Matrix
