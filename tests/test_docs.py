import re
import subprocess
import sys

import pytest
from support import ROOT

from descbench.evaluation.conditions import resolve_conditions
from descbench.evaluation.plan import entrants_for
from descbench.evaluation.study import read_study
from descbench.recipe import load_recipe

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    script = "import make_reference; print(make_reference.reference(), end='')"
    done = subprocess.run([sys.executable, "-Xutf8", "-c", script], cwd=ROOT / "docs", capture_output=True, check=True)
    assert done.stdout.decode() == (ROOT / "docs/reference.md").read_text("utf-8"), "run docs/make_reference.py"


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def methods_of(path):
    study = read_study(path)
    resolve_conditions(study.conditions)
    return [entrant for name in study.all_methods() for entrant in entrants_for(name, study, {}, None)]


def test_the_recipe_and_the_study_in_the_manual_are_valid(tmp_path):
    recipe, study = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/running.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "recipe.toml").write_text(recipe)
    (tmp_path / "study.toml").write_text(study)
    assert len(load_recipe(str(tmp_path / "recipe.toml")).branches) == 2
    assert len(methods_of(tmp_path / "study.toml")) == 3 + 8


@pytest.mark.parametrize("path", sorted((ROOT / "configs/studies").glob("*.toml")), ids=lambda path: path.stem)
def test_the_projects_studies_are_valid(path):
    assert methods_of(path)
