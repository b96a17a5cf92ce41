"""Local worker processes, each on one thread, that can crash or be killed without harm to the run."""

from __future__ import annotations

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol, cast

import psutil

from descbench.errors import StageError
from descbench.execution.inputs import Stamps
from descbench.execution.serve import OUTSIDE_STAGES, send
from descbench.meter import Costs
from descbench.provenance import hardware

_POLL_SECONDS = 0.05
Job = tuple[Callable[..., Any], tuple[Any, ...]]


def worker_command(module: str) -> list[str]:
    """Starts a module's `main`. -P keeps a file in the working folder from hiding a library."""
    return [sys.executable, "-P", "-c", f"from {module} import main; main()"]


def worker_environment() -> dict[str, str]:
    """This process's environment, with every numerical library held to one thread."""
    names = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "BLIS")]
    # glibc would hand each batch's arrays back to the system, only to fault them in again for the next batch.
    keep_heap = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
    return keep_heap | os.environ | dict.fromkeys([*names, "OPENCV_FOR_THREADS_NUM", "VECLIB_MAXIMUM_THREADS"], "1")


class StoppedError(Exception):
    """The run is ending, so the job was not finished."""


@dataclass(frozen=True)
class Receipt:
    """What one job cost."""

    costs: Costs
    peak_bytes: int
    hardware: str
    inputs: Stamps = field(default_factory=dict)


class Clock:
    """A method's time limit. It runs while at least one of the method's jobs does, so waiting for a worker is free."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self._lock = threading.Lock()
        self._jobs, self._used, self._since = 0, 0.0, 0.0

    @property
    def left(self) -> float:
        running = time.monotonic() - self._since if self._jobs else 0.0
        return float("inf") if self.limit is None else self.limit - self._used - running

    @contextmanager
    def running(self) -> Iterator[None]:
        self._change(+1)
        try:
            yield
        finally:
            self._change(-1)

    def _change(self, jobs: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._used += now - self._since if self._jobs else 0.0
            self._jobs, self._since = self._jobs + jobs, now


class Pool(Protocol):
    size: int

    def run(self, job: Job, clock: Clock) -> tuple[Any, Receipt]: ...

    def close(self) -> None: ...


class _Worker:
    def __init__(self, plugin_files: Mapping[Path, bytes]) -> None:
        # Not multiprocessing, which would import the user's script again in each worker.
        # The worker has a session of its own, so that Ctrl-C reaches the run alone.
        self.process = psutil.Popen(
            worker_command("descbench.execution.serve"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=worker_environment(),
            start_new_session=True,
        )
        self.peak_bytes = 0
        send(self.process.stdin, (sys.path, dict(plugin_files)))

    def run(self, job: Job, clock: Clock) -> tuple[Any, Receipt]:
        stage = OUTSIDE_STAGES
        try:
            with self._watched(clock):
                send(self.process.stdin, job)
                while (reply := pickle.load(cast(BinaryIO, self.process.stdout)))[0] == "stage":
                    stage = reply[1]
        except Exception as error:
            raise StageError(stage, self._cause_of_death(error, clock)) from error
        if reply[0] == "failed":
            raise reply[1]
        value, costs, inputs = reply[1]
        return value, Receipt(costs, self.peak_bytes, hardware(), inputs)

    def kill(self) -> None:
        with suppress(psutil.Error):
            for process in (*self.process.children(recursive=True), self.process):
                with suppress(psutil.Error):
                    process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self.process:
            pass

    def _cause_of_death(self, error: Exception, clock: Clock) -> str:
        if clock.left <= 0:
            return "timed out: it ran past the limit of --timeout"
        if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
            return f"its work cannot be sent to a worker process ({type(error).__name__}: {error})"
        with suppress(psutil.TimeoutExpired):
            self.process.wait(2)
        self.kill()
        status = int(self.process.wait() or 0)
        if status >= 0:
            return f"its process ended with status {status}"
        hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
        return f"its process crashed with {signal.Signals(-status).name} ({signal.strsignal(-status)}){hint}"

    @contextmanager
    def _watched(self, clock: Clock) -> Iterator[None]:
        finished = threading.Event()

        def sample_memory() -> None:
            with suppress(psutil.Error):
                self.peak_bytes = max(self.peak_bytes, self.process.memory_info().rss)

        def watch() -> None:
            while not finished.wait(_POLL_SECONDS):
                sample_memory()
                if clock.left <= 0:
                    self.kill()

        self.peak_bytes = 0
        watcher = threading.Thread(target=watch, daemon=True)
        with clock.running():
            watcher.start()
            try:
                yield
            finally:
                finished.set()
                watcher.join()
        sample_memory()


class LocalPool:
    """Up to `size` workers, started when first needed and replaced after any failure."""

    def __init__(self, size: int, plugin_files: Mapping[Path, bytes]) -> None:
        self.size = size
        self._plugin_files = dict(plugin_files)
        self._closed = False
        self._started: set[_Worker] = set()
        self._idle: queue.LifoQueue[_Worker | None] = queue.LifoQueue()
        for _ in range(size):
            self._idle.put(None)

    def run(self, job: Job, clock: Clock) -> tuple[Any, Receipt]:
        worker = self._idle.get()
        try:
            if self._closed:
                raise StoppedError
            if worker is None:
                self._started.add(worker := _Worker(self._plugin_files))
            return worker.run(job, clock)
        except StageError:
            # Whatever went wrong may have left the process in a state that would harm the next method.
            self._retire(worker)
            worker = None
            if self._closed:
                raise StoppedError from None
            raise
        finally:
            if worker and worker.process.poll() is not None:
                self._retire(worker)
                worker = None
            self._idle.put(worker)

    def _retire(self, worker: _Worker | None) -> None:
        if worker:
            self._started.discard(worker)
            worker.close()

    def close(self) -> None:
        self._closed = True
        for worker in list(self._started):
            worker.kill()
        # Each slot is taken back from the thread that may be using it, then freed for threads still waiting.
        for slot in [self._idle.get() for _ in range(self.size)]:
            self._retire(slot)
            self._idle.put(None)
