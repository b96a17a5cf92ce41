"""Time whole commands and the Python API, from small inputs to large, and print a Markdown table for each section.

    python benchmarks/commands.py [--only SECTION]... [--keep FOLDER]

`headline` and `words` need the public sets in DESCBENCH_DATA; the rest render their data. Memory is the largest sum of
the resident sizes of the command and its workers. Run it on an idle machine.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import made_data
import psutil
from PIL import Image
from threadpoolctl import threadpool_limits

import descbench
from descbench.data.loading import load_split

HEADLINE = ("run", "chog-compressed", "hog-bowgmm", "--dataset", "chars74k")
SCALED = ("fast", "hog", "hog-bowgmm", "chog-compressed")


@dataclass
class Timing:
    seconds: float
    gigabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.gigabytes:.2f} GB"

    @property
    def results(self):
        return json.loads(self.output)["results"]


def timed(folder, *arguments, repeats=1, **variables):
    """The fastest of `repeats` runs of the command in `folder`, which also holds its cache."""
    environment = os.environ | {"DESCBENCH_CACHE": str(folder / "cache")} | variables
    command, timings = [sys.executable, "-m", "descbench", *map(str, arguments)], []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
            started, peak = time.perf_counter(), 0
            process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=messages)
            while not psutil.wait_procs([process], 0.02 if time.perf_counter() - started < 3 else 0.2)[0]:
                with suppress(psutil.Error):
                    peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
            seconds = time.perf_counter() - started
            output.seek(0), messages.seek(0)
            if process.returncode:
                sys.exit(messages.read())
            timings.append(Timing(seconds, peak / 1e9, output.read()))
    return min(timings, key=lambda timing: timing.seconds)


def headline(folder):
    yield "The headline command", "Time and memory"
    with tempfile.TemporaryDirectory() as kernels, tempfile.TemporaryDirectory() as cache:
        places = {"NUMBA_CACHE_DIR": kernels, "DESCBENCH_CACHE": cache}
        yield "first run after installing, with compilation", timed(folder, *HEADLINE, **places)
        yield "no cached results", timed(folder, *HEADLINE, "--no-cache", repeats=2, **places)
        yield "unchanged rerun", timed(folder, *HEADLINE, repeats=3, **places)


def commands(folder):
    data = made_data.crops(folder, 2000)
    crop = next(folder.glob("crops-62/0/*.png"))
    yield "Command", "Time and memory"
    for arguments in (["--help"], ["list"], ["show", "hog-bowgmm"], ["check", "hog"]):
        yield f"`{' '.join(arguments)}`", timed(folder, *arguments, repeats=3)
    for method in ("fast", "accurate"):
        train = ("train", method, "--dataset", data, "--out", "model", "--no-cache")
        yield f"`train {method}`, 1,000 crops", timed(folder, *train)
        yield "`predict`, one image", timed(folder, "predict", "model", crop, repeats=3)
        yield "`predict`, 1,000 images", timed(folder, "predict", "model", crop.parent, "--csv")


def clock(folder):
    """The reported time beside a stopwatch around the Python API, on one thread."""
    data = made_data.crops(folder, 2000)
    [fold] = load_split(str(data)).folds
    images = [sample.pixels() for sample in fold.test]
    methods = (*SCALED, "accurate")
    together = timed(folder, "run", *methods, "--dataset", data, "--no-cache", "--json").results
    yield "ms a crop", "Reported, run alone", "Reported, run together", "Stopwatch, batch", "Stopwatch, one at a time"
    for method, beside in zip(methods, together, strict=True):
        [alone] = timed(folder, "run", method, "--dataset", data, "--no-cache", "--json", "-j", 1).results
        with threadpool_limits(1):
            model = descbench.fit(method, fold.train)
            batch = min(_milliseconds(model, [images]) for _ in range(3))
            single = _milliseconds(model, [[image] for image in images[:200]])
        figures = (alone["workload"]["ms_per_image"], beside["workload"]["ms_per_image"], batch, single)
        yield f"`{method}`", *(f"{figure:.3g}" for figure in figures)


def _milliseconds(model, batches):
    started = time.perf_counter()
    for batch in batches:
        descbench.predict(model, batch)
    return 1000 * (time.perf_counter() - started) / sum(map(len, batches))


def scale(folder):
    sizes = {100: 10, 10_000: 62, 100_000: 62}
    yield "`run`, four fifths for training", *(f"{size:,} crops" for size in sizes), "100,000 over 10,000"
    for method in SCALED:
        data = [made_data.crops(folder, size, classes, test_share=0.2) for size, classes in sizes.items()]
        timings = [timed(folder, "run", method, "--dataset", each, "--no-cache") for each in data]
        yield f"`{method}`", *timings, f"{timings[2].seconds / timings[1].seconds:.1f}x"


def shapes(folder):
    yield "`run`", "Time and memory"
    many = made_data.crops(folder, 12_000, 600, test_share=0.25)
    for method in ("fast", "hog", "accurate"):
        yield f"`{method}`, 600 classes, 12,000 crops", timed(folder, "run", method, "--dataset", many, "--no-cache")
    boxes = ("run", "fast", "--dataset", made_data.photos(folder, 10), "--no-cache")
    yield "`fast`, 1,000 boxes on ten 24-megapixel photos", timed(folder, *boxes)
    sweep = "hog[prepare.size=24,32,40,48,64,svm.C=1,2,4,8,16,32,64,128,256,512]"
    points = ("run", sweep, "--dataset", made_data.crops(folder, 2000), "--no-cache")
    yield "`hog`, a 50-point sweep with validation, 2,000 crops", timed(folder, *points)


def cores(folder):
    data = made_data.crops(folder, 10_000, test_share=0.2)
    yield "`run`, 10,000 crops", "`-j 1`", "`-j 2`", "Speed-up"
    for methods in (["chog-compressed"], ["accurate"], ["chog-compressed", "hog-bowgmm"]):
        one, two = (timed(folder, "run", *methods, "--dataset", data, "--no-cache", "-j", jobs) for jobs in (1, 2))
        yield f"`{' '.join(methods)}`", one, two, f"{one.seconds / two.seconds:.2f}x"


def words(folder):
    sets = ("icdar2003", "iiit5k", "chars74k")
    timed(folder, "train", "word-reader", *(f"--dataset={name}" for name in sets), "--out", "words.dbm")
    tested, rng = load_split("svt-words").test, descbench.keyed_rng("lexicon")
    lexicon = {sample.label for sample in tested}
    while len(lexicon) < 50_000:
        lexicon.add("".join(rng.choice(list("AABCDEEEFGHIIKLMNNOOPRRSSTTUVWY"), rng.integers(3, 11))))
    (folder / "lexicon.txt").write_text("\n".join(sorted(lexicon)))
    yield "`word-reader` on SVT", "Measured"
    for title, option in (("its own 50 words", "own"), ("50,000 words", "lexicon.txt")):
        scoring = ("run", "words.dbm", "--dataset", "svt-words", "--lexicon", option, "--no-cache", "--json", "-j", 1)
        yield f"a word, against {title}", f"{timed(folder, *scoring).results[0]['workload']['ms_per_image']:.3g} ms"
    Image.fromarray(tested[0].pixels()).save(folder / "word.png")
    yield "`predict`, one word", timed(folder, "predict", "words.dbm", "word.png", repeats=3)
    scene = load_split("icdar2003-scenes").folds[0].train[0]
    Image.fromarray(scene.pixels()).resize((6000, 4000)).save(folder / "scene.jpg")
    yield "`read`, a 24-megapixel photo", timed(folder, "read", "words.dbm", "scene.jpg", repeats=2)


SECTIONS = {section.__name__: section for section in (headline, commands, clock, words, shapes, cores, scale)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", action="append", choices=SECTIONS, help="run this section; repeatable")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the rendered data here for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        # Everything but the first run is timed with compiled kernels.
        timed(folder, "run", *SCALED, "accurate", "--dataset", made_data.crops(folder, 100, 10))
        for name in arguments.only or SECTIONS:
            for number, cells in enumerate(SECTIONS[name](folder)):
                print("|", " | ".join(map(str, cells)), "|" + f"\n{'| --- ' * len(cells)}|" * (number == 0), flush=True)
            print()


if __name__ == "__main__":
    main()
