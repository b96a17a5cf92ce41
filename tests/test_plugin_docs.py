"""The examples of docs/plugins.md, the package that `new` writes and the example package, as their users meet them."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest
from PIL import Image
from support import ROOT, cli, shape_samples

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8"), re.DOTALL)
LINES = [shlex.split(line) for language, text in BLOCKS if language == "sh" for line in text.splitlines()]
# Starting a process takes longer than most of these commands, so they share one.
DRIVER = """
import json, runpy, sys
from descbench.cli import build
for program, *words in json.loads(sys.argv[1]):
    if program == "python":
        runpy.run_path(words[0])
    else:
        assert not build()(words, standalone_mode=False), words
"""


def test_the_examples_work(tmp_path, shapes):
    for language, text in BLOCKS:
        if language in ("python", "toml"):
            (tmp_path / text.split()[1]).write_text(text, encoding="utf-8")
    Image.fromarray(shape_samples(1)[0].pixels()).save(tmp_path / "crop.png")
    # A small data set stands in for the default one, and the runs on it are joined into one.
    lines = [[str(shapes) if word == "synthetic" else word for word in line] for line in LINES]
    small = ["--dataset", str(shapes), "-j", "1"]
    plain_runs = [line for line in lines if line[1] == "run" and "--dataset" not in line]
    extras = {"show": small, "run": ["-j", "1", "--out", "own-data"]}
    commands = [line + extras.get(line[1], []) for line in lines if line not in plain_runs]
    commands.append(["descbench", "run", *(word for line in plain_runs for word in line[2:]), *small, "--out", "all"])
    commands.append(["descbench", "check", "rings", "--plugin", "rings.py"])
    commands.append(["descbench", "show", "mine", "--plugin", "hooks.py"])
    done = subprocess.run([sys.executable, "-c", DRIVER, json.dumps(commands)], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    results = [
        r for out in ("all", "own-data") for r in json.loads((tmp_path / out / "results.json").read_text())["results"]
    ]
    assert all(result["metrics"]["accuracy"] > 0.5 for result in results)
    unmeasured = {result["method"] for result in results if result["workload"]["ms_per_image"] is None}
    assert unmeasured == {"precomputed[file=rows.npz]"}
    assert (tmp_path / "seen.png").exists()


def run_own_tests(package, site):
    """With the package's entry point on the path, as an installation leaves it."""
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    assert not any(requirement.startswith("descbench") for requirement in project["dependencies"])
    info = site / "plugin-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    points = [f"{name} = {module}" for name, module in project["entry-points"]["descbench"].items()]
    (info / "entry_points.txt").write_text("\n".join(["[descbench]", *points]))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [site, package / "src"]))}
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests"]
    done = subprocess.run(command, cwd=package, env=environment, capture_output=True, text=True)
    assert "2 passed" in done.stdout and not done.returncode, done.stdout


def test_a_new_package_passes_its_own_tests_and_is_never_overwritten(tmp_path):
    cli("new", "my-edges", cwd=tmp_path)
    run_own_tests(tmp_path / "descbench-my-edges", tmp_path / "site")
    assert "not an empty folder" in cli("new", "my-edges", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(("name", "message"), [("hog", "is taken"), ("../My Edges", "cannot name")])
def test_new_refuses_a_bad_name(tmp_path, name, message):
    assert message in cli("new", name, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_the_example_package_passes_its_own_tests(tmp_path):
    run_own_tests(ROOT / "plugins" / "example", tmp_path)
