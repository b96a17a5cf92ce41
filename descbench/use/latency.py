"""What a saved model costs on this machine, one crop at a time. It runs in a fresh process, as a user's would."""

from __future__ import annotations

import json
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import psutil

from descbench.errors import StageError
from descbench.execution.workers import worker_command, worker_environment
from descbench.modelfile import load_model
from descbench.provenance import hardware
from descbench.registry import register, registry
from descbench.samples import ArraySource, Sample

_SECONDS = 2.0
_MIN_CALLS, _MAX_CALLS = 20, 2000


def bench(model: Path | str, crops: Sequence[Any]) -> dict[str, Any]:
    """Start-up, single-crop latency, batch time and memory, on one thread. `crops` are decoded uint8 arrays."""
    # Compiling kernels is a cost of the first start ever, not of each, so it is done here first.
    loaded = load_model(model)
    loaded.predict([Sample("", ArraySource(crops[0]))])
    request = cloudpickle.dumps(
        (sys.path, cloudpickle.dumps((model, registry().portable(str(loaded.recipe.table())), crops)))
    )
    started = time.time()
    done = subprocess.run(worker_command(__name__), input=request, stdout=subprocess.PIPE, env=worker_environment())
    if done.returncode:
        raise StageError("bench", f"the measuring process ended with status {done.returncode}")
    figures: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return {"startup_seconds": figures.pop("ready") - started, **figures, "hardware": hardware()}


def main() -> None:
    sys.path[:], request = pickle.load(sys.stdin.buffer)
    path, plugins, crops = pickle.loads(request)
    register(*plugins)
    model, samples = load_model(path), [Sample("", ArraySource(crop)) for crop in crops]

    def milliseconds(batch: Sequence[Sample]) -> float:
        started = time.perf_counter()
        model.predict(batch)
        return 1000 * (time.perf_counter() - started) / len(batch)

    milliseconds(samples[:1])
    ready = time.time()
    times: list[float] = []
    while len(times) < _MIN_CALLS or (len(times) < _MAX_CALLS and sum(times) < 1000 * _SECONDS):
        times.append(milliseconds([samples[len(times) % len(samples)]]))
    figures = {
        "ready": ready,
        "median_ms": float(np.median(times)),
        "p95_ms": float(np.percentile(times, 95)),
        "calls": len(times),
        "memory_bytes": psutil.Process().memory_info().rss,
        "batch_ms_per_image": min(milliseconds(samples) for _ in range(2)),
        "batch_size": len(samples),
    }
    print("\n" + json.dumps(figures))
