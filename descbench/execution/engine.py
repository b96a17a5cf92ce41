"""A run's runner: jobs go to a pool, keyed values to the cache, and each method keeps a ledger of all it used."""

from __future__ import annotations

import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from descbench.errors import InputError, StageError
from descbench.execution.cache import MISSING, Cache
from descbench.execution.inputs import unchanged
from descbench.execution.workers import Clock, LocalPool, Pool, Receipt, StoppedError
from descbench.provenance import forget_code, usable_cores
from descbench.registry import registry
from descbench.runner import Runner
from descbench.samples import Sample

T = TypeVar("T")
U = TypeVar("U")
MAX_DEFAULT_JOBS = 8
Ledger = dict[tuple[str, str], Receipt]
"""Receipts by run and job. Work that is shared, or comes from the cache, enters every ledger that uses it, once."""
Bars = Callable[[str, int], AbstractContextManager[Callable[[], object]]]
"""Given a title and a number of steps, shows a progress bar and yields the function that advances it."""


def still_holds(ledger: Ledger) -> bool:
    """Whether the files that plugins read for this work are as they were."""
    distinct = {tuple(receipt.inputs.items()) for receipt in ledger.values()}
    return all(unchanged(dict(stamps)) for stamps in distinct)


@contextmanager
def no_bars(title: str, steps: int) -> Iterator[Callable[[], object]]:
    yield lambda: None


@dataclass(frozen=True, eq=False)
class Engine:
    pool: Pool
    cache: Cache
    timeout: float | None
    bars: Bars
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    _locks: WeakValueDictionary[str, threading.Semaphore] = field(default_factory=WeakValueDictionary)
    _locks_lock: threading.Lock = field(default_factory=threading.Lock)

    def runner(self, title: str) -> EngineRunner:
        """A runner with a time limit and a ledger of its own."""
        return EngineRunner(self, title, Clock(self.timeout))

    def for_data(self) -> EngineRunner:
        """A runner for work that belongs to no method, and so has no time limit."""
        return EngineRunner(self, "data", Clock(None))

    def lock(self, name: str) -> threading.Semaphore:
        with self._locks_lock:
            return self._locks.setdefault(name, threading.Semaphore())

    def map(self, function: Callable[[T], U], items: Iterable[T], title: str = "") -> list[U]:
        """Threads only hand out jobs and wait. One more than the workers keeps a job ready for each."""
        items = list(items)
        with (self.bars if title else no_bars)(title, len(items)) as advance:

            def step(item: T) -> U:
                value = function(item)
                advance()
                return value

            if len(items) < 2:
                return list(map(step, items))
            threads = ThreadPoolExecutor(self.pool.size + 1)
            try:
                return list(threads.map(step, items))
            finally:
                threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def open_engine(
    jobs: int | None = None,
    use_cache: bool = True,
    timeout: float | None = None,
    scheduler: str | None = None,
    bars: Bars = no_bars,
) -> Iterator[Engine]:
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs = {jobs} is not allowed; it must be at least 1, or -1 for every core.")
    jobs = usable_cores() if jobs == -1 else jobs
    registry().reload_files()
    forget_code()
    with ExitStack() as stack:
        cache = Cache.open()
        if not use_cache:
            # Methods and sweep points still share their work, through a cache that ends with the run.
            folder = tempfile.TemporaryDirectory(prefix="descbench-", ignore_cleanup_errors=True)
            cache = Cache(Path(stack.enter_context(folder)), cache.limit_bytes)
        pool: Pool
        if scheduler:
            from descbench.execution.cluster import ClusterPool

            pool = ClusterPool(scheduler)
        else:
            pool = LocalPool(jobs or min(usable_cores(), MAX_DEFAULT_JOBS), registry().files)
        stack.callback(cache.trim)
        stack.callback(pool.close)
        yield Engine(pool, cache, timeout, bars)


class EngineRunner(Runner):
    def __init__(self, engine: Engine, title: str, clock: Clock, upcoming: Sequence[Sample] = ()) -> None:
        super().__init__()
        self.engine, self.title, self.clock, self._upcoming = engine, title, clock, upcoming
        self.ledger: Ledger = {}

    def fresh(self, upcoming: Sequence[Sample] = ()) -> EngineRunner:
        """The same time limit, and an empty ledger. `upcoming` are the samples to be predicted after its work."""
        return EngineRunner(self.engine, self.title, self.clock, upcoming or self._upcoming)

    def meanwhile(self, prepare: Callable[[Runner, Sequence[Sample]], list[Callable[[], object]]]) -> None:
        steps = deque(prepare(self.fresh(), self._upcoming))
        for _ in range(min(len(steps), self.engine.pool.size - 1)):
            threading.Thread(target=_work_off, args=(steps,), daemon=True).start()

    def call(self, job: Callable[..., T], *arguments: Any) -> T:
        value: T
        value, self.ledger[self.engine.id, uuid.uuid4().hex] = self.engine.pool.run((job, arguments), self.clock)
        return value

    def remember(self, key: tuple[object, ...], compute: Callable[[Runner], T]) -> T:
        name = self.engine.cache.name(key)
        # Whoever comes second waits and reads the entry. If the first fails, the second tries on its own clock.
        with self.engine.lock(name):
            entry = self.engine.cache.get(name)
            if entry is MISSING or not still_holds(entry[1]):
                inner = self.fresh()
                entry = (compute(inner), inner.ledger)
                self.engine.cache.put(name, entry)
        value: T = entry[0]
        self.ledger.update(entry[1])
        return value

    def map(self, function: Callable[[T], U], items: Iterable[T], doing: str = "") -> list[U]:
        return self.engine.map(function, items, doing and f"{self.title}: {doing}")


def _work_off(steps: deque[Callable[[], object]]) -> None:
    """Until none is left or one fails. It then fails again where its value is needed, and is reported there."""
    with suppress(IndexError, StageError, StoppedError):
        while True:
            steps.popleft()()
