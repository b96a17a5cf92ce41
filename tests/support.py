"""What many tests share: the real CLI, small labelled pictures, and the mark for tests on real data."""

import csv
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import descbench

ROOT = Path(__file__).parent.parent
SHAPES = ("bar", "cross", "ring")


def cli(*arguments, status=0, cwd=None, env=None):
    """Run the real command and check its exit status."""
    command = [sys.executable, "-m", "descbench", *map(str, arguments)]
    environment = os.environ | {"COLUMNS": "200"} | {key: str(value) for key, value in (env or {}).items()}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, env=environment, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def needs_data(folder):
    """Skip a test unless this folder is in DESCBENCH_DATA."""
    present = "DESCBENCH_DATA" in os.environ and (Path(os.environ["DESCBENCH_DATA"]) / folder).exists()
    return pytest.mark.skipif(not present, reason=f"{folder} is not in DESCBENCH_DATA")


def shape_image(shape, rng):
    """A noisy grey picture of a bar, a cross or a ring."""
    width, height = map(int, rng.integers(26, 40, 2))
    image = Image.new("L", (width, height), int(rng.integers(150, 230)))
    pen, ink = ImageDraw.Draw(image), int(rng.integers(0, 80))
    if shape == "ring":
        pen.ellipse((4, 4, width - 5, height - 5), outline=ink, width=4)
    else:
        pen.line((width // 2, 3, width // 2, height - 4), ink, 4)
    if shape == "cross":
        pen.line((3, height // 2, width - 4, height // 2), ink, 4)
    return np.clip(np.asarray(image) + rng.normal(0, 6, (height, width)), 0, 255).astype(np.uint8)


def shape_samples(per_class=10, seed=0):
    rng = np.random.default_rng(seed)
    return [
        descbench.Sample(f"{seed}/{shape}/{number}", descbench.ArraySource(shape_image(shape, rng)), shape)
        for shape in SHAPES
        for number in range(per_class)
    ]


def write_shapes(folder, train=10, test=6):
    """A user's data set: train/ and test/, each with a folder a class."""
    for seed, (part, count) in enumerate((("train", train), ("test", test))):
        for number, sample in enumerate(shape_samples(count, seed)):
            (folder / part / sample.label).mkdir(parents=True, exist_ok=True)
            Image.fromarray(sample.pixels()).save(folder / part / sample.label / f"{number}.png")
    return folder


def results_in(folder):
    return json.loads((Path(folder) / "results.json").read_text())["results"]


def predictions_in(folder):
    with (Path(folder) / "predictions.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_plugin(path, source):
    """A plugin file from indented source, with the usual imports in front."""
    path.write_text("import os, time\nimport numpy as np\nimport descbench\n" + textwrap.dedent(source))
    return path
