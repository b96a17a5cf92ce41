"""One side of one row: timing.py ROW ours|peer FOLDER. Saves the output there and prints the best time of a call."""

import os
import sys
import time
from pathlib import Path

import common

SECONDS_OF_REPEATS = 1.5


def best_time(work, clock):
    """The least of as many calls as fit in the allowance, and the output."""
    times = []
    while sum(times) < SECONDS_OF_REPEATS:
        start = clock()
        output = work()
        times.append(clock() - start)
    return min(times), output


def main(name, side, folder):
    row = common.row(name)
    cores = getattr(row, "CORES", 1)
    if cores > 1 and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    work = getattr(row, side)(common.load(Path(folder, "inputs.npz")))
    if side == "ours":
        work()  # Numba compiles on the first call.
    seconds, output = best_time(work, time.perf_counter if cores > 1 else time.process_time)
    common.save(Path(folder, f"{side}.npz"), output)
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
