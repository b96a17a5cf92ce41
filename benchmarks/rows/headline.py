"""The headline command from image files to predictions, with no cached results, on two cores.

Our time is the whole process, reports included. The peer, in benchmarks/assembled, is timed from the start of its
workers, computes no probabilities and writes nothing.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import common
import numpy as np

WORK = "`run chog-compressed hog-bowgmm --dataset chars74k`, two cores"
PEER, UNIT, TARGET, CORES = "the same from OpenCV, SciPy and scikit-learn", "run", 5, 2
METHODS = ("chog-compressed", "hog-bowgmm")


def inputs(limit):
    parts = [(part, sample) for part in ("train", "test") for sample in common.samples("chars74k", part, limit)]
    rows = [(str(Path(sample.source.path).resolve()), sample.label, part) for part, sample in parts]
    return {"manifest": np.array(rows), "whole": limit is None, "units": 1}


def ours(data):
    def work():
        with tempfile.TemporaryDirectory() as folder:
            manifest, out = Path(folder, "trial.csv"), Path(folder, "out")
            with manifest.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("path", "label", "split"), *data["manifest"]])
            options = ["--dataset", "chars74k" if data["whole"] else manifest, "--no-cache", "-j", str(CORES)]
            subprocess.run([sys.executable, "-m", "descbench", "run", *METHODS, *options, "--out", out], check=True)
            results = json.loads((out / "results.json").read_text(encoding="utf-8"))["results"]
        accuracy = {result["method"]: result["metrics"]["accuracy"] for result in results}
        return np.array([accuracy[method] for method in METHODS])

    return work


def peer(data):
    from assembled import chog_compressed, hog_bowgmm
    from joblib import parallel_config

    paths, labels, parts = data["manifest"].T
    paths, labels = (np.concatenate([column[parts == "train"], column[parts == "test"]]) for column in (paths, labels))
    known, unknown = np.split(labels, [np.count_nonzero(parts == "train")])

    def work():
        with parallel_config("loky", n_jobs=CORES, inner_max_num_threads=1):
            return np.array([np.mean(each.predict(paths, known) == unknown) for each in (chog_compressed, hog_bowgmm)])

    return work


def check(data, ours, peer):
    """The two fits differ in their random draws, so ours need only reach the 95% interval of the peer's accuracy."""
    tested = np.count_nonzero(data["manifest"][:, 2] == "test")
    verdicts = [common.as_accurate(*pair, tested, errors=1.96) for pair in zip(ours, peer, strict=True)]
    evidence = "; ".join(f"{method}: {words}" for method, (_, words) in zip(METHODS, verdicts, strict=True))
    return all(sound for sound, _ in verdicts), evidence
