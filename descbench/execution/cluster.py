"""Running jobs on a Dask cluster whose machines share no folder with this one.

Each job carries the pictures and files that it needs. On the far side it runs in the same kind of worker process as
here, so threads, timing, crashes and time limits behave alike.
"""

from __future__ import annotations

import io
import pickle
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle

from descbench.errors import InputError, StageError
from descbench.execution.workers import Clock, Job, LocalPool, Receipt, StoppedError
from descbench.files import scratch_folder, unpacked
from descbench.hashing import digest
from descbench.provenance import core_digest, dependencies, usable_cores, versions
from descbench.registry import module_name, registry

_WAIT_SECONDS = 30
Bundle = tuple[tuple[str, tuple[tuple[str, bytes], ...]], ...]
"""For each plugin file: its name, and the files that it needs, by their paths relative to its folder."""


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._portable: set[int] = set()
        self._alive: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path) and value.is_file():
            return unpacked, (value.suffix, value.read_bytes())
        if hasattr(type(value), "portable") and id(value) not in self._portable:
            self._alive.append(portable := value.portable())
            self._portable.add(id(portable))
            if portable is not value:
                return _same, (portable,)
        return super().reducer_override(value)


def _same(value: Any) -> Any:
    return value


def _pack(value: Any) -> bytes:
    buffer = io.BytesIO()
    _Packer(buffer).dump(value)
    return buffer.getvalue()


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('--scheduler needs Dask. In the descbench folder, run: pip install ".[dask]"') from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address} ({error}). Check the address.") from None
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            self._client.close()
            raise InputError(f"The scheduler at {address} has no workers. Start one: dask worker {address}") from None
        self.size = max(2, sum(self._client.nthreads().values()))
        self._slots = threading.Semaphore(self.size)
        self._bundle = _bundle()
        self._closed = False

    def run(self, job: Job, clock: Clock) -> tuple[Any, Receipt]:
        from distributed import KilledWorker

        with self._slots, clock.running():
            if self._closed:
                raise StoppedError
            # Sent inside the task, not scattered: the scheduler can then repeat it if its worker dies.
            task = _Task(_pack(job), self._bundle, clock.left, core_digest(), versions())
            try:
                outcome = self._client.submit(task, key=f"descbench-{digest(id(self), id(task), task.job)}").result()
            except Exception as error:
                if self._closed:
                    raise StoppedError from None
                cause = "its cluster workers kept dying" if isinstance(error, KilledWorker) else repr(error)
                raise StageError("cluster", cause) from error
        if isinstance(outcome, StageError):
            raise outcome
        # The files read over there are copies of those that the code's digest covers.
        return pickle.loads(outcome[0]), replace(outcome[1], inputs={})

    def close(self) -> None:
        self._closed = True
        self._client.close()


class _Task:
    def __init__(self, job: bytes, bundle: Bundle, seconds: float, code: str, libraries: dict[str, str]) -> None:
        self.job, self.bundle, self.seconds, self.code, self.libraries = job, bundle, seconds, code, libraries

    def __call__(self) -> tuple[bytes, Receipt] | StageError:
        if self.code != core_digest():
            differing = [name for name, version in versions().items() if version != self.libraries.get(name)]
            what = ", ".join(differing) or "descbench"
            return StageError("cluster", f"a worker has another version of {what}; install the same on every machine")
        try:
            return _pool_for(self.bundle).run((_run_packed, (self.job,)), Clock(self.seconds))
        except StageError as error:
            return StageError(error.stage, error.cause, error.trace)


def _run_packed(packed: bytes) -> bytes:
    job: Callable[..., Any]
    job, arguments = pickle.loads(packed)
    return _pack(job(*arguments))


def _bundle() -> Bundle:
    bundle = []
    for plugin, source in registry().files.items():
        files = [file.resolve() for file in dependencies([module_name(plugin, source)])[0]]
        near = [file for file in files if file.is_relative_to(plugin.parent)]
        bundle.append((plugin.name, tuple((f.relative_to(plugin.parent).as_posix(), f.read_bytes()) for f in near)))
    return tuple(bundle)


_pools: dict[Bundle, LocalPool] = {}
_pools_lock = threading.Lock()


def _pool_for(bundle: Bundle) -> LocalPool:
    """This machine's workers for a run's plugin files."""
    with _pools_lock:
        if bundle not in _pools:
            plugins = {}
            for name, files in bundle:
                folder = Path(scratch_folder().name) / digest(files)
                for relative, content in files:
                    (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                    (folder / relative).write_bytes(content)
                plugins[folder / name] = dict(files)[name]
            # Dropping a pool closes its pipes once its last job is done, and that ends its processes.
            for stale in list(_pools)[:-1]:
                del _pools[stale]
            _pools[bundle] = LocalPool(usable_cores(), plugins)
        return _pools[bundle]
