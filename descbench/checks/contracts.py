"""`check`: one set of contract checks that every stage and every test condition passes."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, cast

import numpy as np

from descbench import archive
from descbench.batches import Regions
from descbench.checks import probes
from descbench.checks.movement import TOLERANCE, movement
from descbench.checks.trials import Field, ShapeError, Trial, fingerprint
from descbench.errors import InputError, unknown
from descbench.flow import Flow, require_plain_state
from descbench.plugin import Plugin
from descbench.recipe import Branch, Recipe, load_recipe
from descbench.registry import registry
from descbench.samples import Sample
from descbench.specs import Spec
from descbench.stages import INVARIANCES, Descriptor, Detector, Encoder, Preparation
from descbench.training import Training

KINDS = ("preparation", "views", "detector", "descriptor", "encoder", "classifier", "condition")
Status = Literal["passed", "failed", "skipped", "measured"]
# Matrix products round differently in batches of different sizes.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Finding:
    """One check's outcome for one plugin. `movement` is set for rotation, inversion and contrast."""

    plugin: str
    check: str
    status: Status
    detail: str = ""
    movement: float | None = None


class _Fault(Exception):
    """The plugin breaks its contract."""


def check(plugin: Any, kind: str | None = None) -> list[Finding]:
    """Hold a plugin to its contract; raise AssertionError, which lists each failure, if it does not keep it.

    `plugin` is a name (with options in brackets), a class, an instance or a decorated function. A method's name checks
    each of its stages. `kind` picks among plugins that share a name.
    """
    findings = examine(plugin, kind)
    if failures := [f"{f.plugin}: {f.check}: {f.detail}" for f in findings if f.status == "failed"]:
        raise AssertionError("\n".join(failures))
    return findings


def examine(plugin: Any, kind: str | None = None) -> list[Finding]:
    """As `check`, but failures are only returned."""
    return [finding for each in _resolve(plugin, kind) for finding in _Examination(each).findings()]


def _resolve(target: Any, kind: str | None) -> list[Trial]:
    if kind is not None and kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if isinstance(target, str):
        return [trial for point in Spec.parse(target).points() for trial in _named(point, kind)]
    target = getattr(target, "descbench_plugin", target)
    plugin = target() if isinstance(target, type) else target
    if not isinstance(plugin, Plugin) or plugin.kind not in KINDS:
        raise InputError(f"{target!r} cannot be checked. Give a plugin of one of these kinds: {', '.join(KINDS)}.")
    plugin.validate()
    return [Trial.of(plugin)]


def _named(spec: Spec, kind: str | None) -> list[Trial]:
    kinds = [kind] if kind else KINDS
    found = [each for each in kinds if spec.name in registry().entries(each)]
    # Options that a descriptor lacks, such as a detector, are for the method that it runs in.
    in_method = "descriptor" in found and spec.options.keys() - registry().get("descriptor", spec.name).parameters()
    if found and not in_method:
        return [Trial.of(registry().create(each, spec.name, **spec.values)) for each in found]
    if found or spec.name in registry().entries("method") or spec.name.lower().endswith(".toml"):
        return _stages_of(load_recipe(spec), kinds)
    if any(spec.name in registry().entries(other) for other in ("dataset", "reader", "task")):
        raise InputError(f"{spec.name} is not a stage or a condition, so check cannot try it. Use `descbench run`.")
    names = [name for each in (*kinds, "method") for name in registry().entries(each)]
    raise unknown("plugin", spec.name, names, registry().advice())


def _stages_of(recipe: Recipe, kinds: Sequence[str]) -> list[Trial]:
    """Each stage once, in the first branch that has it."""
    branch_of: dict[Plugin, Branch] = {stage: b for b in recipe.branches for stage in (b.detector, b.descriptor)}
    trials: dict[tuple[str, str], Trial] = {}
    for stage in recipe.plugins():
        if stage.kind in kinds:
            trials.setdefault((stage.kind, repr(stage)), Trial.of(stage, branch_of.get(stage)))
    if not trials:
        raise InputError(f"The method {recipe.name} has no such stage to check. Try it with `descbench run`.")
    return list(trials.values())


class _Examination:
    def __init__(self, unfitted: Trial) -> None:
        self.unfitted, self.plugin = unfitted, unfitted.plugin
        self.train, self.test = probes.ordinary("train", 6), probes.ordinary("test", 2)
        self.classes = Training.of(self.train).classes

    def findings(self) -> Iterator[Finding]:
        elsewhere = not getattr(self.plugin, "measured", True)
        if reason := self.plugin.unavailable() or (elsewhere and "Its rows are computed outside descbench."):
            yield self._finding("all", "skipped", reason)
            return
        checks: dict[str, Callable[[], Finding | None]] = {
            "shapes": self._shapes,
            "dtypes": lambda: _require_dtypes(self.output),
            "finite values": lambda: _require_finite(self.output),
            "flat and tiny input": self._awkward_input,
            "determinism": self._determinism,
            "batch neighbours": self._neighbours,
            "input unchanged": self._input_unchanged,
            "save and load": self._save_and_load,
        }
        claims = getattr(self.plugin, "invariances", ())
        measured = INVARIANCES if isinstance(self.plugin, Descriptor) else ()
        checks |= {name: partial(self._invariance, name, name in claims) for name in (*measured, *claims)}
        runs = True
        for name, function in checks.items():
            try:
                yield (function() or self._finding(name, "passed")) if runs else self._finding(name, "skipped")
            except (Exception, SystemExit) as error:
                yield self._finding(name, "failed", _cause(error))
                runs = name != "shapes"

    def _finding(self, name: str, status: Status, detail: str = "", moved: float | None = None) -> Finding:
        return Finding(f"{self.plugin.kind} {self.plugin!r}", name, status, detail, moved)

    @cached_property
    def trial(self) -> Trial:
        """The fitted plugin. An encoder that refuses local rows gets one row a crop."""
        if isinstance(self.plugin, Encoder):
            with suppress(InputError):
                trial = self._fit(self.unfitted, self.train)
                self._run(trial, self.test)
                return trial
        trial = replace(self.unfitted, local=False)
        if isinstance(self.plugin, Descriptor):
            detector = self._fit(replace(trial, plugin=trial.detector), self.train).plugin
            trial = replace(trial, detector=cast(Detector, detector))
        return self._fit(trial, self.train)

    @cached_property
    def output(self) -> list[Field]:
        return self._run(self.trial, self.test)

    def _training(self, samples: Sequence[Sample]) -> Training:
        labels = np.array([self.classes.index(sample.label) for sample in samples], np.int64)
        return replace(Training.of(samples), labels=labels, classes=self.classes)

    def _fit(self, trial: Trial, samples: Sequence[Sample]) -> Trial:
        return trial.fitted(trial.inputs(samples), self._training(samples))

    def _run(self, trial: Trial, samples: Sequence[Sample]) -> list[Field]:
        return trial.run(trial.inputs(samples), len(self.classes))

    def _shapes(self) -> None:
        self._require_sound(self.output, values_too=False)

    def _require_sound(self, fields: list[Field], values_too: bool = True) -> None:
        if len(fields) != len(self.output):
            raise _Fault("the number of channels varies")
        for field, usual in zip(fields, self.output, strict=True):
            lengths = {piece.shape[1] for piece in field.pieces + usual.pieces if field.name == "values" and len(piece)}
            if len(lengths) > 1:
                raise _Fault(f"the rows' length varies between crops: {sorted(lengths)}")
        if values_too:
            _require_finite(fields)

    def _awkward_input(self) -> None:
        samples = probes.awkward()
        cases: dict[str, Callable[[], list[Field]]] = {s.id: partial(self._run, self.trial, [s]) for s in samples}
        cases["flat and tiny crops among others"] = partial(self._run, self.trial, [*samples, *self.test[:1]])
        for case, run in cases.items():
            try:
                self._require_sound(run())
            except Exception as error:
                raise _Fault(f"on {case}: {_cause(error)}") from error
        for case, attempt in {"crops without regions": self._no_regions, "three training crops": self._few}.items():
            try:
                # These two a plugin may refuse, with a message for the user.
                with suppress(InputError):
                    attempt()
            except Exception as error:
                raise _Fault(f"with {case}: {_cause(error)}") from error

    def _no_regions(self) -> None:
        if isinstance(self.plugin, Descriptor):
            flow = replace(self.trial.inputs(self.test[:2]), regions=Regions.repeated(np.zeros((0, 6)), 2))
            self._require_sound(self.trial.run(flow, len(self.classes)))

    def _few(self) -> None:
        few = self._fit(self.trial, [probes.awkward()[0], *self.train[:2]])
        _require_finite(self._run(few, self.test))

    def _determinism(self) -> None:
        _require_same(self._run(self.trial, self.test), self.output, "between two calls", 0)
        _require_same(self._run(self._fit(self.trial, self.train), self.test), self.output, "between two fits", 0)

    def _neighbours(self) -> None:
        for chosen in ([0], [5], [7, 3, 2]):
            expected = [replace(field, pieces=[field.pieces[index] for index in chosen]) for field in self.output]
            got = self._run(self.trial, [self.test[index] for index in chosen])
            _require_same(got, expected, "with the other crops in the batch", _ROUNDING)

    def _input_unchanged(self) -> None:
        def untouched(flow: Flow, samples: Sequence[Sample]) -> bool:
            return fingerprint(flow) == fingerprint(self.trial.inputs(samples))

        self.trial.run(flow := self.trial.inputs(self.test), len(self.classes))
        if not untouched(flow, self.test):
            raise _Fault("it changed its input, which other stages share; work on a copy")
        self.trial.fitted(flow := self.trial.inputs(self.train), training := self._training(self.train))
        if not untouched(flow, self.train) or (training.labels != self._training(self.train).labels).any():
            raise _Fault("fit changed its input, which other stages share; work on a copy")

    def _save_and_load(self) -> Finding | None:
        import cloudpickle

        fitted = self._fit(self.trial, self.train)
        plugin, output = fitted.plugin, self._run(fitted, self.test)
        for each in (plugin, *getattr(plugin, "copies_", ())):
            require_plain_state(each)
        shipped = replace(fitted, plugin=pickle.loads(cloudpickle.dumps(plugin)))
        _require_same(self._run(shipped, self.test), output, "after a trip to a worker", 0)
        if reason := plugin.unsaveable():
            return self._finding("save and load", "skipped", reason)
        loaded = replace(fitted, plugin=_saved_and_loaded(plugin))
        _require_same(self._run(loaded, self.test), output, "after saving and loading", 0)
        return None

    def _invariance(self, name: str, claimed: bool) -> Finding:
        if name not in INVARIANCES:
            raise unknown("invariance", name, INVARIANCES)
        if not isinstance(self.plugin, Preparation | Detector | Descriptor):
            return self._finding(name, "skipped", "It depends on the descriptor before it.")
        moved = movement(partial(self._run, self.trial), name, self.trial.prepare.size)
        detail = f"moves {moved:.2f} times as far as for another character"
        if not claimed:
            return self._finding(name, "measured", detail, moved if np.isfinite(moved) else None)
        if not moved <= TOLERANCE:
            detail += f"; a claimed invariance allows {TOLERANCE}"
        return self._finding(name, "passed" if moved <= TOLERANCE else "failed", detail, moved)


def _saved_and_loaded(plugin: Plugin) -> Plugin:
    """Without the registry, which may not know the class that is being checked, nor so its copies for channels."""
    own = plugin.state
    copies = {"copies_": [_saved_and_loaded(copy) for copy in own.pop("copies_")]} if "copies_" in own else {}
    values, state = archive.loads(archive.dumps([plugin.values, own]))
    return archive.restore(type(plugin)(**values), state | copies)


def _cause(error: BaseException) -> str:
    plain = isinstance(error, _Fault | ShapeError | InputError)
    return str(error) if plain else f"{type(error).__name__}: {error}"


def _require_dtypes(fields: list[Field]) -> None:
    for field in fields:
        for piece in field.pieces:
            if not np.issubdtype(piece.dtype, field.dtype):
                raise _Fault(f"{field.name} are {piece.dtype}, not {field.dtype.__name__}")


def _require_finite(fields: list[Field]) -> None:
    for field in fields:
        if not all(np.isfinite(piece).all() for piece in field.pieces):
            raise _Fault(f"{field.name} hold NaN or infinity")


def _require_same(got: list[Field], expected: list[Field], when: str, tolerance: float) -> None:
    if len(got) != len(expected):
        raise _Fault(f"the number of channels changes {when}")
    for ours, theirs in zip(got, expected, strict=True):
        for first, second in zip(ours.pieces, theirs.pieces, strict=True):
            if first.size + second.size and first.shape != second.shape:
                raise _Fault(f"a crop's {ours.name} change from {second.shape} to {first.shape} {when}")
            scale = float(np.abs(second[np.isfinite(second)]).max(initial=0))
            if first.size and not np.allclose(first, second, 0, tolerance * scale, equal_nan=True):
                raise _Fault(f"a crop's {ours.name} change {when}")
