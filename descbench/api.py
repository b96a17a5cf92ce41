"""The Python side of `run` and `train`, and one descriptor on a batch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from descbench.batches import Rows
from descbench.chains import run_chains
from descbench.comparison import Comparison
from descbench.data.loading import load_training, samples_from_arrays, split_samples
from descbench.data.split import Fold, Split
from descbench.errors import InputError
from descbench.evaluation.running import run_study
from descbench.evaluation.study import DataChoice, Study, read_study
from descbench.evaluation.trainer import train_model
from descbench.execution.engine import open_engine
from descbench.fitting import lay_out
from descbench.method import Model
from descbench.recipe import build_recipe
from descbench.registry import name_of
from descbench.runner import Chunk

MethodLike: TypeAlias = str | Path | Callable[..., Any]
"""What the command line takes as METHOD, or a descriptor's function or class."""
_ARRAYS = "arrays"


def compare(
    methods: MethodLike | Sequence[MethodLike] = (),
    images: Any = None,
    labels: Any = None,
    *,
    groups: Any = None,
    test: tuple[Any, ...] | None = None,
    folds: int | None = None,
    dataset: str | Path | Sequence[str | Path] | None = None,
    train: str | Path | Sequence[str | Path] | None = None,
    conditions: str | Sequence[str] | None = None,
    seeds: int | None = None,
    seed: int | None = None,
    task: str | None = None,
    lexicon: str | None = None,
    metric: str | None = None,
    scoring: str | None = None,
    per_class: Sequence[int] | None = None,
    skip_unreadable: bool | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    config: str | Path | None = None,
    jobs: int | None = None,
    cache: bool = True,
    timeout: float | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Compare methods on a data set, or on `images` and `labels`. The options are those of `descbench run`.

    Arrays are split by seed, or into `folds`, keeping `groups` whole, unless `test` gives (images, labels[, groups]).
    """
    study = read_study(Path(config)) if config else Study()
    _require_one_source(images, labels, dataset or train)
    if images is None and not (groups is None and test is None and folds is None):
        raise InputError("groups, test and folds go with arrays. For a data set, write dataset='name[folds=5]'.")
    listed = _listed(methods)
    if len({id(each) for each in listed if callable(each)}) > len({name_of(each) for each in listed if callable(each)}):
        raise InputError("Two of the functions have one name. Tell them apart with @descbench.descriptor(name='...').")
    names = [_ARRAYS] if images is not None else _texts(dataset)
    given: dict[str, object] = {
        "methods": [*study.methods, *map(name_of, listed)],
        "datasets": names and [DataChoice(name) for name in names],
        "train": _texts(train),
        "conditions": _texts(conditions),
        "per_class": None if per_class is None else [int(size) for size in _listed(per_class)],
        "grid": grid
        and {key: [name_of(v) if callable(v) else v for v in _listed(values)] for key, values in grid.items()},
    }
    given |= {key: None if value is None else int(value) for key, value in {"seeds": seeds, "seed": seed}.items()}
    simple = {"task": task, "lexicon": lexicon, "metric": metric, "scoring": scoring}
    study = study.overridden(given | simple | {"skip_unreadable": skip_unreadable})
    in_memory = {}
    if images is not None:
        samples, tested = samples_from_arrays(images, labels, groups), test and samples_from_arrays(*test)
        in_memory[_ARRAYS] = split_samples(
            _ARRAYS, samples, tested or None, seed=study.seed, folds=folds, scoring=study.scoring
        )
    with open_engine(jobs, cache, timeout, scheduler) as engine:
        return Comparison(run_study(study, engine, "descbench.compare(...), from Python", in_memory))


def train(
    method: MethodLike,
    images: Any = None,
    labels: Any = None,
    *,
    groups: Any = None,
    dataset: str | Path | Sequence[str | Path] | None = None,
    max_error: float | None = None,
    task: str | None = None,
    metric: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cache: bool = True,
) -> Model:
    """A fitted and calibrated model, as `descbench train` makes it."""
    _require_one_source(images, labels, dataset)
    with open_engine(jobs, cache) as engine:
        if images is None:
            split = load_training(_texts(dataset) or ["synthetic"], runner=engine.for_data())
        else:
            split = Split(
                _ARRAYS, [Fold(samples_from_arrays(images, labels, groups), ())], protocol="Trained on all rows."
            )
        return train_model(
            name_of(method), split, engine, task_name=task, metric=metric, seed=int(seed), max_error=max_error
        )


def describe(
    descriptor: MethodLike, images: Any, *, detector: str | None = None, size: int | None = None, channel: int = 0
) -> Rows:
    """One descriptor's rows for a batch, such as `describe("sift", images, detector="dense")`.

    A global descriptor's `.values` is (n, d). A stage that has to be fitted needs `Estimator.transform` instead.
    """
    table = {"descriptor": name_of(descriptor), "prepare": {"size": size} if size else {}}
    recipe = build_recipe(name_of(descriptor), table | ({"detector": detector} if detector else {}))
    [chain] = lay_out(recipe, 0)[0].chains
    for step in chain:
        if step.stage.learns:
            raise InputError(f"{step.label} has to be fitted. Use descbench.Estimator(method).fit(...).transform(...).")
    if not (samples := samples_from_arrays(images)):
        raise InputError("There are no images to describe.")
    return run_chains(Chunk(samples), [chain], [None], None)[0].channels[channel]


def _require_one_source(images: Any, labels: Any, dataset: object) -> None:
    if isinstance(images, str | Path):
        raise InputError(f"`images` takes arrays. For a data set, write dataset={str(images)!r}.")
    if (images is None) != (labels is None) or (images is not None and dataset):
        raise InputError("Give either `images` with their `labels`, or a `dataset`.")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _texts(value: Any) -> list[str] | None:
    return None if value is None else [str(item) for item in _listed(value)]
