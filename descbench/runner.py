"""How a method's work is carried out. The plain Runner does it here and now; a run's does it on workers."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from descbench.hashing import digest
from descbench.samples import Sample

T = TypeVar("T")
U = TypeVar("U")


class Runner:
    """Runs jobs in this process, and remembers the last `memory` keyed values."""

    def __init__(self, memory: int = 0) -> None:
        self._memory = memory
        self._remembered: OrderedDict[str, Any] = OrderedDict()

    def call(self, job: Callable[..., T], *arguments: Any) -> T:
        """Run a module-level function. All plugin code runs inside such a job."""
        return job(*arguments)

    def remember(self, key: tuple[object, ...], compute: Callable[[Runner], T]) -> T:
        """`compute(runner)`, unless its value is known already. `key` holds all that the value depends on."""
        if not self._memory:
            return compute(self)
        name = digest(key)
        if name not in self._remembered:
            self._remembered[name] = compute(self)
        value: T = self._remembered[name]
        if len(self._remembered) > self._memory:
            self._remembered.popitem(last=False)
        return value

    def keep(self, job: Callable[..., T], *arguments: Any) -> T:
        """`call`, remembered by its arguments."""
        return self.remember((job.__name__, arguments), lambda runner: runner.call(job, *arguments))

    def meanwhile(self, prepare: Callable[[Runner, Sequence[Sample]], list[Callable[[], object]]]) -> None:
        """A long job is about to leave other workers idle. Given the samples that will be predicted next, `prepare`
        lists steps whose remembered values will be needed then. They may or may not be run."""

    def map(self, function: Callable[[T], U], items: Iterable[T], doing: str = "") -> list[U]:
        """Results in order, perhaps computed side by side. `doing` labels a progress bar."""
        return [function(item) for item in items]


@dataclass(frozen=True, eq=False)
class Chunk:
    """The samples of one job, without their labels: only `fit` is ever told those."""

    samples: Sequence[Sample]

    @cached_property
    def digest(self) -> str:
        return digest("\0".join(f"{sample.id}\0{sample.content}" for sample in self.samples))

    def decoded(self) -> list[Sample]:
        return [
            replace(sample.decoded(), label="", extra={}) if sample.label or sample.extra else sample.decoded()
            for sample in self.samples
        ]


def chunks_of(samples: Sequence[Sample], size: int) -> list[Chunk]:
    return [Chunk(samples[start : start + size]) for start in range(0, len(samples), size)]
