"""`descbench run`, `list` and `show`, through the real command."""

import json
import subprocess
import sys

import pytest
from support import cli, predictions_in, results_in, write_plugin

from descbench import InputError
from descbench.evaluation.study import read_study
from descbench.registry import Registry


def test_results_have_the_documented_form_whatever_the_workers_and_the_order(shapes, tmp_path):
    common = ("--dataset", shapes, "--condition", "rotate", "--no-cache")
    done = cli("run", "hog", "hog-bow", *common, "-j", 1, "--out", tmp_path / "a")
    cli("run", "hog-bow", "hog", *common, "-j", 2, "--out", tmp_path / "b")
    first, second = (sorted(map(str, predictions_in(tmp_path / name))) for name in "ab")
    assert first == second
    assert len(first) == 2 * 2 * 18
    assert "hog-bow" in done.stdout

    hog = results_in(tmp_path / "a")[0]
    assert hog | {"method": "hog", "condition": "clean", "task": "characters", "status": "ok", "cached": False} == hog
    assert (hog["n_train"], hog["n_test"], hog["seed"]) == (30, 18, 0)
    assert hog["interval"][0] < hog["metrics"]["accuracy"] == 1
    for total in ("ops_per_image", "ms_per_image", "fit_seconds"):
        assert 0 < hog["workload"][total] == pytest.approx(sum(stage[total] for stage in hog["workload"]["stages"]))


def test_a_study_sweeps_repeats_and_is_stored_so_that_it_repeats(shapes, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(f"""
        methods = ["pixels[prepare.size=4,16]"]
        datasets = ['{shapes}']
        seeds = 2
        per_class = [4]
        grid = {{ descriptor = ["hog"], classifier = ["knn", "svm"] }}
    """)
    cli("run", "--config", study, "--out", tmp_path / "a")
    results = results_in(tmp_path / "a")
    assert len(results) == 4 * 2 * 2
    assert {(result["per_class"], result["n_train"]) for result in results} == {(None, 30), (4, 12)}
    points = [result["sweep"] for result in results[:2]]
    assert [point["point"] for point in points] == [{"prepare.size": 4}, {"prepare.size": 16}]
    assert [point for point in points if point["chosen"]] == [max(points, key=lambda point: point["validation"])]

    cli("run", "--config", tmp_path / "a/resolved-study.toml", "--out", tmp_path / "b")
    assert predictions_in(tmp_path / "b") == predictions_in(tmp_path / "a")
    assert all(result["cached"] for result in results_in(tmp_path / "b"))


def test_k_fold_tests_each_sample_once_and_a_sweep_has_one_winner(shapes, tmp_path):
    cli("run", "pixels[prepare.size=4,5]", "--dataset", f"{shapes / 'train'}[folds=3]", "--out", tmp_path)
    [winner] = [result for result in results_in(tmp_path) if result["sweep"]["chosen"]]
    tested = [row["sample"] for row in predictions_in(tmp_path) if row["method"] == winner["method"]]
    assert len(tested) == len(set(tested)) == winner["n_test"] == 30


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("method = ['hog']", "Did you mean methods"),
        ("methods = ['hog']\nseeds = 'many'", "seeds = 'many' is not allowed"),
        ("methods = ['hog']\ndatasets = [{ name = 'synthetic', trian = ['x'] }]", "Did you mean train"),
        ("methods = ['hog']\nconditions = ['rotat']", "Did you mean rotate"),
        ("seeds = 2", "Name at least one method"),
    ],
)
def test_a_faulty_study_stops_before_any_work(tmp_path, study, message):
    (tmp_path / "study.toml").write_text(study)
    assert message in cli("run", "--config", tmp_path / "study.toml", "--out", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_an_out_folder_loses_nothing(shapes, tmp_path):
    (tmp_path / "report.md").write_text("my own notes")
    (tmp_path / "thesis.tex").write_text("mine")
    for method in ("pixels", "hog"):
        cli("run", method, "--dataset", shapes, "--out", tmp_path)
    assert (tmp_path / "thesis.tex").read_text() == "mine"
    assert "my own notes" in [path.read_text() for path in tmp_path.glob("earlier/*/report.md")]
    assert [results_in(path.parent)[0]["method"] for path in tmp_path.glob("earlier/*/results.json")] == ["pixels"]
    assert results_in(tmp_path)[0]["method"] == "hog"


def test_a_broken_plugin_breaks_nothing_else_and_list_says_why(shapes, tmp_path):
    broken = write_plugin(tmp_path / "broken.py", "import no_such_library")
    assert "No module named 'no_such_library'" in cli("list", "--plugin", broken).stdout
    assert "no_such_library" in cli("run", "its-descriptor", "--plugin", broken, status=2).stderr
    [result] = json.loads(cli("run", "pixels", "--dataset", shapes, "--plugin", broken, "--json").stdout)["results"]
    assert result["status"] == "ok"


def test_two_plugins_with_one_name_are_an_error_that_names_both(tmp_path):
    source = "@descbench.descriptor\ndef twin(image): return image[0]"
    one, two = (write_plugin(tmp_path / name, source) for name in ("one.py", "two.py"))
    message = cli("run", "twin", "--plugin", one, "--plugin", two, status=2).stderr
    assert "one.py" in message and "two.py" in message


def test_show_gives_a_method_and_the_descriptor_of_the_same_name():
    method, descriptor = json.loads(cli("show", "hog[svm.kernel=linear]", "--json").stdout)
    assert method["recipe"]["classifier"]["kernel"] == "linear"
    assert all(parameter["help"] for parameter in descriptor["parameters"])
    assert "chi2" in cli("show", "svm").stdout


def test_declaring_the_built_ins_imports_no_heavy_library():
    script = "import sys, descbench.cli; descbench.cli.build(); print(len(descbench.available()), *sys.modules)"
    count, *modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert int(count) > 40
    assert not {"numba", "scipy", "sklearn", "cv2", "matplotlib", "PIL"} & set(modules)


def test_two_plugins_cannot_share_a_helper_by_accident(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "utils.py").touch()
        write_plugin(tmp_path / name / "plugin.py", "import utils")
    done = cli("list", "--plugin", tmp_path / "one/plugin.py", "--plugin", tmp_path / "two/plugin.py", status=2)
    assert "each have a module `utils`" in done.stderr

    session = Registry()
    session.files[tmp_path / "one/plugin.py"] = b""
    for _ in range(2):
        with pytest.raises(InputError, match="each have a module"):
            session.load_file(tmp_path / "two/plugin.py")


def test_a_studys_paths_start_at_its_file_and_registered_names_stay_names(tmp_path):
    for name in ("synthetic", "crops"):
        (tmp_path / name).mkdir()
    for name in ("hog", "rows.npz", "mine.toml"):
        (tmp_path / name).touch()
    (tmp_path / "study.toml").write_text(
        "methods = ['hog', 'mine.toml', 'precomputed[file=rows.npz]']\ndatasets = ['synthetic', 'crops']"
    )
    study = read_study(tmp_path / "study.toml")
    assert study.methods == ["hog", str(tmp_path / "mine.toml"), f"precomputed[file={tmp_path / 'rows.npz'}]"]
    assert [choice.name for choice in study.datasets] == ["synthetic", str(tmp_path / "crops")]


def test_a_merge_pairs_one_data_set_however_typed_and_keeps_a_plugins_versions_apart(shapes, tmp_path):
    for seed, (row, typed) in enumerate([(24, shapes), (0, f"{shapes}/")]):
        plugin = write_plugin(tmp_path / "row.py", f"@descbench.descriptor\ndef row(image): return image[{row}]")
        cli("run", "row", "--dataset", typed, "--plugin", plugin, "--seed", seed, "--out", tmp_path / str(seed))
    merged = json.loads(cli("report", tmp_path / "0", tmp_path / "1", "--json").stdout)["results"]
    assert [(result["method"], result["dataset"]) for result in merged] == [
        ("row", str(shapes)),
        ("row (2)", str(shapes)),
    ]
