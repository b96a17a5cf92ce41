"""The inside of a worker process: read a job, run it under a meter, send back its value and its cost."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any, BinaryIO

import cloudpickle
import psutil

from descbench.errors import StageError
from descbench.execution import inputs
from descbench.meter import Meter, measuring
from descbench.registry import registry

OUTSIDE_STAGES = "loading"


def send(pipe: BinaryIO, message: Any) -> None:
    cloudpickle.dump(message, pipe)
    pipe.flush()


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A plugin's prints go to standard error, and nothing can read from or write into the pipes by accident.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with, args=(psutil.Process().parent(),), daemon=True).start()
    try:
        sys.path[:], plugin_files = pickle.load(requests)
        loaded = registry()
        inputs.watch()
        for path, source in plugin_files.items():
            loaded.load_file(path, source)
        while True:
            _serve_one(requests, replies)
    except (EOFError, BrokenPipeError):
        os._exit(0)


def _serve_one(requests: BinaryIO, replies: BinaryIO) -> None:
    job, arguments = pickle.load(requests)
    announced = ""

    def announce(stage: str) -> None:
        nonlocal announced
        if stage != announced:
            send(replies, ("stage", announced := stage))

    try:
        with measuring(Meter(announce)) as costs:
            value = job(*arguments)
    except StageError as error:
        send(replies, ("failed", error))
    except Exception as error:
        cause = f"{type(error).__name__}: {error} {registry().advice()}".strip()
        send(replies, ("failed", StageError(OUTSIDE_STAGES, cause, traceback.format_exc())))
    else:
        sys.stdout.flush()
        send(replies, ("done", (value, costs, inputs.files_read())))


def _end_with(parent: psutil.Process) -> None:
    """A worker must not outlive a run that was killed."""
    with suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
