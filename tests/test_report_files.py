"""The page, the exports and `descbench report`."""

import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from made_up import AWKWARD, first_right, result, run_of, workload
from markdown_it import MarkdownIt
from support import cli

from descbench.comparison import Comparison
from descbench.evaluation.results import Data
from descbench.execution.cache import Cache
from descbench.report import drawing, html, markdown
from descbench.report.anonymous import anonymous
from descbench.report.files import write_reports
from descbench.text import from_cell

METHODS = ["=1+1", "<b>$x_1$ ಕ|[red]"]
CITED = {"signs": "@misc{signs, title = {Signs}}"}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("figures"))


@pytest.fixture(scope="module")
def run():
    data = Data("all", "test", protocol=" ".join(AWKWARD), citations=CITED)
    common = {"classes": AWKWARD, "data": data, "dataset": "</script><i>50%_#1", "columns": {"<u>": AWKWARD * 30}}
    return run_of(
        result(METHODS[0], first_right(203), workload=workload(ms=10), **common),
        result(METHODS[1], first_right(200), workload=workload(ms=9, ops=None), **common),
    )


@pytest.fixture(scope="module")
def folder(run, cache, tmp_path_factory):
    write_reports(run, folder := tmp_path_factory.mktemp("report"), exports=True, cache=cache)
    return folder


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
def test_the_page_works_offline_sorts_and_fits_a_phone(folder):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        problems, address = [], (folder / "report.html").as_uri()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or problems.append(request.url))
        page.goto(address)
        table = page.locator("table").first

        def order(header):
            table.get_by_role("button", name=header).click()
            return table.locator("td:first-child").all_text_contents()

        assert order("ms") == METHODS and order("ms") == METHODS[::-1]
        assert order("Ops") == METHODS == order("Ops")
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.locator("main b, main i, main u").count() == 0
        for place in ("td", ".matrix text", ".gallery bdi"):
            assert set(page.locator(place).all_text_contents()) >= set(AWKWARD)
        assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth)")
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert problems == []


@pytest.mark.parametrize(
    "text",
    [
        *AWKWARD,
        "1. x",
        "- x",
        "# x",
        "_a_",
        "`a`",
        "&amp;",
        "a\\|b",
        "![a](b)",
        "~~a~~",
        "---",
        "[a]: b",
        "[x] a",
        "+",
        "> a",
    ],
)
def test_markdown_shows_text_as_it_is(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for source in (markdown.escaped(text), f"| h |\n| --- |\n| {markdown.escaped(text)} |"):
        inline = [token for token in parser.parse(source) if token.type == "inline"][-1]
        assert [(part.type, part.content) for part in inline.children] == [("text", text)]


def test_exports_keep_names_as_text(folder):
    with (folder / "table.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["method"] == "'=1+1" and [from_cell(row["method"]) for row in rows] == METHODS
    assert float(rows[1]["accuracy"]) == pytest.approx(2 / 3) and rows[1]["ops_per_image"] == ""
    shown = re.findall(r"\]\((figures/.*)\)", (folder / "report.md").read_text(encoding="utf-8"))
    assert len(shown) == 4 and all((folder / name).with_suffix(".pdf").read_bytes()[:4] == b"%PDF" for name in shown)
    assert set(ElementTree.parse(folder / shown[0]).getroot().itertext()) >= set(METHODS)
    assert (folder / "references.bib").read_text().strip() == CITED["signs"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
@pytest.mark.parametrize(("engine", "fonts", "letter"), [("pdflatex", "", "U+0C95"), ("xelatex", ",fontspec", "ಕ")])
def test_the_latex_table_compiles(folder, tmp_path, engine, fonts, letter):
    if not shutil.which(engine) or (letter == "ಕ" and not drawing.fonts.family_of(letter)):
        pytest.skip(f"{engine} or a Kannada font is not installed")
    table = (folder / "table.tex").read_text(encoding="utf-8")
    assert r"\textbf{67.7}" in table and r"\underline{66.7}" in table and r"\cite{signs}" in table
    source = rf"\documentclass{{article}}\usepackage{{booktabs{fonts}}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
    subprocess.run([engine, "-halt-on-error", "-no-shell-escape", "paper.tex"], cwd=tmp_path, check=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert all(part in text for part in ("=1+1", "<b>$x", "|[red]", "a&b", "50%", letter))


def test_an_unchanged_report_draws_nothing(run, folder, cache, tmp_path, monkeypatch):
    monkeypatch.delattr(drawing, "draw")
    write_reports(run, tmp_path, cache=cache)
    assert (tmp_path / "report.html").read_bytes() == (folder / "report.html").read_bytes()


def test_images_can_be_left_out(run, folder, cache, tmp_path):
    write_reports(run, tmp_path, images=False, cache=cache)
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "report.md"}
    assert "<img" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<img" in html.render(run, cache=cache)


def test_ten_methods_with_600_classes_stay_under_5_mb():
    rng, classes = np.random.default_rng(0), [f"class {number}" for number in range(600)]
    run = run_of(*(result(f"method {n}", rng.random(3000) < 0.6, classes=classes) for n in range(10)))
    assert len(html.render(run).encode()) < 5e6


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("/home/me/my signs/list.csv", "list.csv"),
        ("run '/home/me/my signs' --out /tmp/x --plugin=~/z.py", "run 'my signs' --out x --plugin=z.py"),
        (r"Read from C:\Users\me\words.txt.", "Read from words.txt."),
        ("onnx[model=/opt/net.onnx,size=3]", "onnx[model=net.onnx,size=3]"),
        ("/a/m.toml /b/m.toml", "m.toml m.toml (2)"),
        ("0/O and 6113 / 5379 at https://example.org/a", "0/O and 6113 / 5379 at https://example.org/a"),
    ],
)
def test_paths_are_cut_to_their_last_part(text, short):
    assert anonymous(run_of(result(text, first_right(1)))).results[0].method == short


def test_the_command_rebuilds_merges_and_refuses(tmp_path, cache):
    data = Data("all", "test", notes=["Too small to split: 'secret-b'."])
    first = result("first", first_right(250), classes=["secret-a", "secret-b"], dataset="/home/me/signs", data=data)
    second = replace(
        result("second", first_right(150), classes=["secret-a", "secret-b"]), dataset=first.dataset, data=data
    )
    other = replace(second, data=Data("all", "other"))
    for name, each in {"one": first, "two": second, "other": other}.items():
        Comparison(run_of(each)).save(tmp_path / name, cache=cache)
    page = (tmp_path / "one/report.html").read_bytes()
    (tmp_path / "one/report.html").unlink()
    cli("report", "one", cwd=tmp_path)
    assert (tmp_path / "one/report.html").read_bytes() == page

    assert "first beats second by 33.3 points" in cli("report", "one", "two", "--out", "both", cwd=tmp_path).stdout
    assert len(json.loads((tmp_path / "both/results.json").read_bytes())["results"]) == 2
    assert "first is right and second wrong" in (tmp_path / "both/report.html").read_text(encoding="utf-8")

    assert "cannot be paired" in cli("report", "one", "other", "--out", "no", cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "no").exists()

    cli("report", "both", "--aggregates-only", "--out", "public", cwd=tmp_path)
    files = [path for path in (tmp_path / "public").rglob("[!.]*") if path.is_file()]
    assert {path.suffix for path in files} == {".md", ".csv", ".tex", ".bib", ".svg", ".pdf"}
    assert not [path for path in files if re.search(rb"secret|home|crop\d|base64", path.read_bytes())]
