"""Retrieval: its figures against scikit-learn's, its background crops, and a whole run."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from support import cli, shape_samples

import descbench
from descbench_builtin.readers.background import BACKGROUND


def predictions_of(labels, scores, classes, **more):
    answers = descbench.Answers.from_scores(np.array(scores, np.float32), classes)
    count = len(labels)
    return descbench.Predictions([""] * count, list(labels), np.arange(count), answers, np.zeros(count, bool), **more)


def shape_split():
    return descbench.Split("shapes", [descbench.Fold(shape_samples(12, 0), shape_samples(8, 1))])


def test_weighted_average_precision_with_ties_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels, scores = rng.choice(["a", "b", "c", BACKGROUND], 60), rng.random((60, 3)).round(1)
    weights = rng.integers(0, 3, (5, 60)).astype(np.float32)
    weights[0, labels == "a"] = 0
    expected = [
        np.mean(
            [
                average_precision_score(labels == query, scores[:, column], sample_weight=row)
                for column, query in enumerate("abc")
                if row[labels == query].any()
            ]
        )
        for row in weights
    ]
    predictions = predictions_of(labels, scores, list("abc"))
    measured = descbench.create("task", "retrieval").measure("mean_average_precision", predictions, weights)
    assert measured == pytest.approx(expected)


def test_rates_of_a_worked_example():
    scores = [[0.9, 0.1], [0.4, 0.6], [0.2, 0.8], [0.7, 0.3], [0.5, 0.5]]
    predictions = predictions_of(["a", "a", "b", BACKGROUND, "new"], scores, ["a", "b"])
    figures = descbench.create("task", "retrieval").by_class(predictions)
    assert {query: list(each.values()) for query, each in figures.items()} == {
        "a": pytest.approx([0.75, 1 / 2, 2 / 3]),
        "b": pytest.approx([1, 1, 2 / 4]),
        "new": pytest.approx([1 / 5, 0, 0]),
    }
    assert descbench.create("task", "retrieval", queries=["a"], threshold=0.8).summarise(predictions) == pytest.approx(
        {"mean_average_precision": 0.75, "true_positive_rate": 0.5, "false_positive_rate": 0}
    )


def test_merged_labels_pool_their_scores():
    scores = [[0.3, 0.3, 0.4], [0.3, 0.3, 0.4], [0.4, 0, 0.6]]
    predictions = predictions_of("aAb", scores, list("Aab"), scoring="folded", merges={"folded": {"A": "a"}})
    figures = descbench.create("task", "retrieval").by_class(predictions)
    assert {query: each["average_precision"] for query, each in figures.items()} == {"a": 1, "b": 1}


def test_background_is_learnt_and_the_tested_background_is_new():
    task = descbench.create("task", "retrieval", background=1)
    (fold,) = task.pose(shape_split()).folds
    outliers = [sample for sample in fold.test if sample.label == BACKGROUND]
    assert len({sample.id for sample in outliers}) == 24
    taught = descbench.create("reader", "retrieval", background=1).teach(fold.test[:24], 0)
    assert not {sample.content for sample in taught} & {sample.content for sample in outliers}

    def mistaken(share):
        model = descbench.fit(descbench.recipe.load_recipe(f"hog[background={share}]", "retrieval"), fold.train)
        return task.summarise(task.judge(shape_split(), fold.test, model.predict(fold.test)))["false_positive_rate"]

    assert mistaken(1) < mistaken(0) / 2


def test_wrong_calls_are_refused():
    with pytest.raises(descbench.InputError, match="queried label 'Q'"):
        descbench.create("task", "retrieval", queries=["Q"]).pose(shape_split())
    with pytest.raises(descbench.InputError, match="needs character crops"):
        descbench.create("task", "retrieval").pose(replace(shape_split(), task="words"))


def test_a_run_scores_any_method(shapes, tmp_path):
    cli("run", "hog", "pixels[classifier=knn]", "--dataset", shapes, "--task", "retrieval", "-j", 1, "--out", tmp_path)
    for result in json.loads((tmp_path / "results.json").read_text())["results"]:
        assert (result["task"], result["status"], result["n_test"]) == ("retrieval", "ok", 22)
        assert result["metrics"]["mean_average_precision"] > 0.8
        assert result["metrics"]["false_positive_rate"] < 0.3 < result["metrics"]["true_positive_rate"]
