"""Time descbench's kernels beside their peers on real crops, and print a Markdown table.

    python benchmarks/peers.py [--only ROW]... [--limit CROPS]

The data sets come from DESCBENCH_DATA. The peers are installed under benchmarks/.peers on the first run. Each side of a
row runs in a process of its own. The exit status is 1 if a row fails or its two sides disagree.

A row is a file in benchmarks/rows. Both environments import it, so it imports only NumPy and `common` at the top:

    WORK, PEER, UNIT   text for the table; times are given for one UNIT
    TARGET             the ratio of the peer's time to ours that we aim for
    inputs(limit)      a dict of arrays for both sides; its entry "units" says how many UNITs a call handles
    ours(data)         sets up, and returns the function to time, which returns an array or a dict of arrays
    peer(data)         likewise, in the peers' environment
    check(data, ours, peer)   given those two outputs: whether they agree, and a few words of evidence
    CORES              optional: with more than 1, threads are not limited to one and wall time replaces CPU time
    CONDA              optional: a conda-forge package that `peer` finds under `common.PEERS / CONDA`
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import common
from common import PEERS

import descbench

PACKAGES = ("opencv-python-headless>=4.10,<5", "faiss-cpu", "scikit-image", "scikit-learn", "scipy")
PEER_PYTHON = PEERS / "venv" / "bin" / "python"
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
COLUMNS = ("Work", "Peer", "Per", "descbench", "Peer's time", "Ratio", "Target", "Check")


class Skipped(Exception):
    """A row cannot run on this machine."""


def run(*command, env=None):
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


def last_words(error):
    return (error.stderr.strip().splitlines() or [f"exit status {error.returncode}"])[-1]


def install_peers():
    """Returns the peers' names and versions."""
    installed = PEERS / "packages.txt"
    if not installed.exists() or installed.read_text() != "\n".join(PACKAGES):
        print(f"Installing the peers in {PEERS}", file=sys.stderr)
        run(sys.executable, "-m", "venv", PEER_PYTHON.parent.parent)
        run(PEER_PYTHON, "-m", "pip", "install", "--no-compile", *PACKAGES)
        installed.write_text("\n".join(PACKAGES))
    wanted = {package.partition(">")[0] for package in PACKAGES}
    frozen = [line.split("==") for line in run(PEER_PYTHON, "-m", "pip", "freeze").splitlines()]
    return ", ".join(" ".join(line) for line in frozen if line[0] in wanted)


def install_from_conda(package):
    if (PEERS / package / "lib").exists():
        return
    if not shutil.which("micromamba"):
        raise Skipped(f"micromamba, which installs {package}, is not on the PATH")
    try:
        run("micromamba", "create", "--yes", "--prefix", PEERS / package, "--channel", "conda-forge", package)
    except subprocess.CalledProcessError as error:
        raise Skipped(f"micromamba could not install {package}: {last_words(error)}") from None


def measure(name, row, limit):
    """Our seconds a unit, the peer's, whether the outputs agree, and the evidence."""
    if hasattr(row, "CONDA"):
        install_from_conda(row.CONDA)
    try:
        data = row.inputs(limit)
    except descbench.InputError as error:
        raise Skipped(str(error)) from None
    env = {key: value for key, value in os.environ.items() if key not in BLAS_OVERRIDES}
    env |= dict.fromkeys(THREAD_LIMITS, str(getattr(row, "CORES", 1)))
    with tempfile.TemporaryDirectory() as folder:
        common.save(Path(folder, "inputs.npz"), data)
        for side, python in (("ours", sys.executable), ("peer", PEER_PYTHON)):
            seconds = float(run(python, Path(__file__).with_name("timing.py"), name, side, folder, env=env).split()[-1])
            yield seconds / int(data["units"])
        yield from row.check(data, *(common.load(Path(folder, f"{side}.npz")) for side in ("ours", "peer")))


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def table_row(name, limit):
    """The row's cells, and whether it is sound."""
    row = common.row(name)
    try:
        ours, peer, sound, evidence = measure(name, row, limit)
    except Skipped as reason:
        return [row.WORK, row.PEER, *[""] * 5, f"skipped: {reason}"], True
    except subprocess.CalledProcessError as error:
        print(error.stderr, file=sys.stderr)
        return [row.WORK, row.PEER, *[""] * 5, f"FAILED: {last_words(error)}"], False
    target = f"{row.TARGET:g}x, {'met' if peer / ours >= row.TARGET else 'missed'}"
    figures = [duration(ours), duration(peer), f"{peer / ours:.1f}x", target]
    return [row.WORK, row.PEER, row.UNIT, *figures, evidence if sound else f"DISAGREE: {evidence}"], sound


def print_cells(cells):
    print("|", " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", action="append", choices=common.row_names(), help="run this row; repeatable")
    parser.add_argument("--limit", type=int, metavar="CROPS", help="a quick trial on this many crops of each part")
    arguments = parser.parse_args()
    if arguments.limit is not None and arguments.limit < 2:
        parser.error("--limit must be at least 2")
    try:
        versions = install_peers()
    except subprocess.CalledProcessError as error:
        sys.exit(f"The peers could not be installed: {last_words(error)}")
    print_cells(COLUMNS)
    print_cells(["---"] * len(COLUMNS))
    all_sound = True
    for name in arguments.only or common.row_names():
        cells, sound = table_row(name, arguments.limit)
        print_cells(cells)
        all_sound &= bool(sound)
    trial = f" A trial on at most {arguments.limit} crops a part." if arguments.limit else ""
    print(f"\n{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}; {versions}.{trial}")
    return 0 if all_sound else 1


if __name__ == "__main__":
    sys.exit(main())
