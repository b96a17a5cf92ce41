"""`train`, `predict` and `bench`, and the model file."""

import csv
import io
import json
import zipfile

import numpy as np
import pytest
from support import cli, predictions_in, results_in, shape_samples, write_plugin

import descbench
from descbench.evaluation.calibration import best_temperature, reject_threshold


def test_a_saved_model_gives_the_evaluators_classes(shapes, tmp_path):
    model, method = tmp_path / "model.dbm", "pixels[prepare.size=4,5]"
    cli("run", method, "--dataset", shapes, "--out", tmp_path / "run")
    [winner] = [result["method"] for result in results_in(tmp_path / "run") if result["sweep"]["chosen"]]
    told = cli("train", "--from-run", tmp_path / "run", "--dataset", shapes, "--out", model, "--max-error", 0.3).stdout
    assert winner in told and "30 samples" in told and "rejected" in told

    evaluated = [row["predicted"] for row in predictions_in(tmp_path / "run") if row["method"] == winner]
    records = json.loads(cli("predict", model, shapes / "test", "--json").stdout)
    assert [record["predicted"] for record in records] == evaluated
    assert all(sum(each["score"] for each in record["top"]) == pytest.approx(1, abs=1e-4) for record in records)
    rows = csv.DictReader(io.StringIO(cli("predict", model, shapes / "test", "--csv").stdout))
    assert [row["predicted"] for row in rows] == evaluated

    cli("run", model, "--dataset", shapes, "--dataset", f"{shapes}[part=train]", "--out", tmp_path / "again")
    assert [row["predicted"] for row in predictions_in(tmp_path / "again")][:18] == evaluated
    assert [result["data"]["facts"]["test_images_in_model"] for result in results_in(tmp_path / "again")] == [0, 30]

    figures = json.loads(cli("bench", model, shapes / "test", "--json").stdout)
    assert 0 < figures["median_ms"] <= figures["p95_ms"] < 1000 * figures["startup_seconds"]


@pytest.mark.parametrize("method", ["chog-compressed", "hog-bowgmm", "accurate", "invariant"])
def test_a_model_reads_back_whole(method, tmp_path):
    model, test = descbench.fit(method, shape_samples(4)), shape_samples(2, seed=1)
    descbench.save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(
        descbench.load_model(tmp_path / "model").predict(test).scores, model.predict(test).scores
    )


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as source:
        members = {name: source.read(name) for name in source.namelist()}
    assert old in members["index.json"]
    members["index.json"] = members["index.json"].replace(old, new)
    with zipfile.ZipFile(path, "w") as target:
        for name, content in members.items():
            target.writestr(name, content)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"NUMPY", b"NUMPZ")), "damaged"),
        (lambda path: rewritten(path, b'["model_format", 1]', b'["model_format", 2]'), "Upgrade descbench"),
        (lambda path: rewritten(path, b'["use", "knn"]', b'["use", "os.system"]'), "Install the missing plugin"),
        (lambda path: path.unlink(), "no model file"),
    ],
)
def test_a_model_that_cannot_be_opened_says_why(damage, message, tmp_path):
    descbench.save_model(descbench.fit("pixels[classifier=knn]", shape_samples(2)), tmp_path / "model")
    damage(tmp_path / "model")
    with pytest.raises(descbench.InputError, match=message):
        descbench.load_model(tmp_path / "model")


def test_a_model_of_a_plugin_file_needs_that_file_named_and_unchanged(shapes, tmp_path):
    plugin = write_plugin(tmp_path / "mine.py", "@descbench.descriptor\ndef middle(image): return image[24]")
    cli("train", "middle", "--dataset", shapes, "--plugin", plugin, "--out", tmp_path / "model")
    assert "--plugin" in cli("predict", tmp_path / "model", shapes / "test", status=2).stderr
    assert "ring" in cli("predict", tmp_path / "model", shapes / "test", "--plugin", plugin).stdout
    plugin.write_text(plugin.read_text().replace("image[24]", "image[:, 24]"))
    assert "no longer" in cli("predict", tmp_path / "model", shapes / "test", "--plugin", plugin, status=2).stderr


def test_train_overwrites_no_other_file(tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    assert "not a descbench model" in cli("train", "hog", "--out", tmp_path / "labels.csv", status=2).stderr
    assert (tmp_path / "labels.csv").read_text() == "mine"


def simulated(rng, count, sharpening):
    """Predictions whose true probabilities are known, with scores that are too sure by `sharpening`."""
    true = rng.dirichlet(np.full(5, 0.3), count)
    labels = (true.cumsum(axis=1) < rng.random((count, 1))).sum(axis=1)
    answers = descbench.Answers.from_scores(true.astype(np.float32), list("abcde")).tempered(1 / sharpening)
    return descbench.Predictions([], [], labels, answers, true.argmax(axis=1) == labels)


def test_calibration_undoes_overconfidence():
    assert best_temperature(simulated(np.random.default_rng(0), 4000, 2)) == pytest.approx(2, rel=0.15)


def test_the_reject_threshold_holds_its_error_rate_on_new_samples():
    rng = np.random.default_rng(0)
    validation, fresh = simulated(rng, 5000, 1), simulated(rng, 50_000, 1)
    threshold = reject_threshold(validation.answers.score, validation.correct, 0.1)
    assert 1 - fresh.correct[fresh.answers.score >= threshold].mean() == pytest.approx(0.1, abs=0.02)
    assert reject_threshold(np.ones(50), np.arange(50) < 40, 0.1) is None


def test_predict_lists_every_unreadable_image(tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    with pytest.raises(descbench.InputError, match=r"(?s)2 images cannot be read.*broken\.png.*missing\.png"):
        descbench.predict(
            descbench.fit("pixels", shape_samples(2)), [tmp_path / "broken.png", tmp_path / "missing.png"]
        )
