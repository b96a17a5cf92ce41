"""Measuring what each stage costs: CPU time by the clock, and multiply-adds as the stage counts them."""

from __future__ import annotations

import os
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from descbench.errors import InputError, StageError


@dataclass
class Cost:
    """Totals for one stage. `ops` stays None until the stage counts; each note is a (sum, count) pair."""

    seconds: float = 0.0
    ops: float | None = None
    notes: dict[str, tuple[float, int]] = field(default_factory=dict)

    def add(self, other: Cost) -> None:
        self.seconds += other.seconds
        if other.ops is not None:
            self.ops = (self.ops or 0.0) + other.ops
        for name, (total, count) in other.notes.items():
            before = self.notes.get(name, (0.0, 0))
            self.notes[name] = (before[0] + total, before[1] + count)


Costs = dict[str, Cost]


@dataclass
class Meter:
    """Collects costs by stage. Time goes to the innermost open stage only, so the stages sum to the whole."""

    announce: Callable[[str], object] = lambda stage: None
    costs: Costs = field(default_factory=dict)
    open_stages: list[str | None] = field(default_factory=list)
    since: float = 0.0

    @property
    def current(self) -> Cost:
        """The innermost stage's cost, or a scrap one where nothing is being charged."""
        if not self.open_stages or None in self.open_stages:
            return Cost()
        return self.costs.setdefault(str(self.open_stages[-1]), Cost())

    def enter(self, label: str | None) -> None:
        self._settle()
        self.open_stages.append(label)
        if label:
            self.announce(label)

    def leave(self) -> None:
        self._settle()
        self.open_stages.pop()
        if self.open_stages and self.open_stages[-1]:
            self.announce(self.open_stages[-1])

    def _settle(self) -> None:
        times = os.times()
        now = time.process_time() + times.children_user + times.children_system
        self.current.seconds += now - self.since
        self.since = now


active_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


@contextmanager
def measuring(meter: Meter | None = None) -> Iterator[Costs]:
    """Collect the cost of every stage that runs inside the block."""
    meter = meter or Meter()
    token = active_meter.set(meter)
    try:
        yield meter.costs
    finally:
        active_meter.reset(token)


@contextmanager
def charged_to(label: str | None) -> Iterator[None]:
    """Charge the block's time, counts and errors to the stage `label`; with None, charge its cost to nobody."""
    meter = active_meter.get()
    if meter:
        meter.enter(label)
    try:
        yield
    except (Exception, SystemExit) as error:
        if label is None or isinstance(error, StageError):
            raise
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise StageError(label, cause, traceback.format_exc()) from error
    finally:
        if meter:
            meter.leave()


def count(multiply_adds: float) -> None:
    """Add to the running stage's operation count. A stage that never calls this shows as uncounted."""
    if meter := active_meter.get():
        meter.current.add(Cost(ops=float(multiply_adds)))


def note(name: str, values: ArrayLike) -> None:
    """Record values, such as each crop's number of clusters, whose mean the result reports for the running stage."""
    if meter := active_meter.get():
        meter.current.add(Cost(notes={name: (float(np.sum(values)), int(np.size(values)))}))


_seen: set[object] = set()


def first_use(what: object) -> bool:
    """True once a process while measuring: the cue for an uncharged trial that takes the imports and compilation."""
    if active_meter.get() is None or what in _seen:
        return False
    _seen.add(what)
    return True
