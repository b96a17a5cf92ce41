"""What a run found, in the form that results.json stores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from descbench.answers import Predictions
from descbench.samples import Sample

FORMAT = 1
CLEAN = "clean"


@dataclass(frozen=True)
class StageCost:
    """One stage's share. `ops_per_image` is None if it is uncounted, `ms_per_image` if it is not measured.

    `facts` is what its fit chose; `notes` holds the means of what it noted on the test samples. `cached` says that some
    of its time was measured in an earlier run.
    """

    stage: str
    kind: str
    plugin: str
    ops_per_image: float | None
    ms_per_image: float | None
    fit_seconds: float
    facts: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, float] = field(default_factory=dict)
    cached: bool = False


@dataclass(frozen=True)
class Workload:
    """A total is None if any stage's figure is. `hardware` names the processors that were timed."""

    ops_per_image: float | None = None
    ms_per_image: float | None = None
    fit_seconds: float | None = None
    stages: list[StageCost] = field(default_factory=list)
    vector_length: int | None = None
    model_bytes: int | None = None
    peak_memory_bytes: int | None = None
    hardware: str = ""


@dataclass(frozen=True)
class Sweep:
    """A result's place in the sweep `name`. The `chosen` point scored best on validation inside the training data."""

    name: str
    point: dict[str, Any]
    validation: float | None = None
    chosen: bool = False


@dataclass(frozen=True)
class Data:
    """The data behind a result; the fields are those of `Split`. Results pair only if `test_fingerprint` is equal."""

    fingerprint: str
    test_fingerprint: str
    protocol: str = ""
    notes: list[str] = field(default_factory=list)
    citations: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    standard: str | None = None
    synthetic: bool = False
    scoring: str = "exact"


@dataclass(frozen=True)
class Result:
    """One method on one data set, under one condition, with one seed.

    `metric` is the key of `metrics` that the run goes by. `per_class` is the number of training images a class on a
    learning curve, and None for the whole training part. `recipe` is `Recipe.table()`, and `code` tells apart
    versions of one plugin, or models of one name. A result that is not ok has
    `error`, with the keys `stage` and `cause`, and no metrics or predictions; it is skipped if a program it needs is
    not installed. `task_options` holds the task's parameters, so that its metrics can be measured again.
    """

    method: str
    dataset: str
    condition: str
    task: str
    seed: int
    status: Literal["ok", "failed", "skipped"]
    n_train: int
    n_test: int
    metric: str
    data: Data
    recipe: dict[str, Any]
    metrics: dict[str, float] = field(default_factory=dict)
    workload: Workload = field(default_factory=Workload)
    cached: bool = False
    per_class: int | None = None
    sweep: Sweep | None = None
    error: dict[str, str] | None = None
    code: str = ""
    task_options: dict[str, Any] = field(default_factory=dict)
    predictions: Predictions | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Run:
    """All results of a run, or of several merged.

    `origins` has an entry for each run that contributed: `command`, `study`, `versions`, `hardware` and `created`.
    `samples` holds each data set's clean test samples while the run is in memory, for the report's pictures.
    """

    results: list[Result]
    origins: list[dict[str, Any]] = field(default_factory=list)
    samples: dict[str, Sequence[Sample]] = field(default_factory=dict, repr=False, compare=False)
