"""Results with chosen answers, so that statistics and reports can be tested without fitting anything."""

import numpy as np

import descbench
from descbench.evaluation.results import Data, Result, Run, StageCost, Workload

AWKWARD = ["<b>", "=1+1", "$x_1$", "[red]", "|", "ಕ", "a&b", "*", "\\", "50%"]


def recipe(descriptor="hog", classifier="svm", **more):
    branch = {"prepare": {"use": "resize"}, "detector": {"use": "whole"}, "descriptor": {"use": descriptor}}
    return {"branches": [branch | {"encoders": []}], "classifier": {"use": classifier}} | more


def workload(ms=1.0, ops=1e6, hardware="one processor"):
    stages = [
        StageCost("first", "descriptor", "first", 2e3, ms * 0.25, 0.1, notes={"clusters": 19.64}),
        StageCost("second", "classifier", "second", ops and ops - 2e3, ms * 0.75, 1.0, facts={"C": 4.0}),
    ]
    return Workload(ops, ms, 1.1, stages, 900, 2_000_000, 10**8, hardware)


def result(method, right, *, classes=("a", "b", "c"), labels=None, groups=None, columns=None, **changes):
    """A result that is right exactly where `right` says, and elsewhere names the next class."""
    right, classes = np.asarray(right, bool), list(classes)
    truth = np.arange(len(right)) % len(classes) if labels is None else np.asarray(labels)
    said = np.where(right, truth, (truth + 1) % len(classes))
    scores = np.zeros((len(right), len(classes)), np.float32)
    scores[np.arange(len(right)), said] = np.where(right, 0.9, 0.6)
    predictions = descbench.Predictions(
        [f"crop{number}.png" for number in range(len(right))],
        [classes[number] for number in truth],
        np.arange(len(right)) if groups is None else np.asarray(groups),
        descbench.Answers.from_scores(scores, classes),
        right,
        columns=columns or {},
    )
    task, once = descbench.create("task", "characters"), np.ones((1, len(right)), np.float32)
    fields = {"dataset": "signs", "condition": "clean", "task": "characters", "seed": 0, "status": "ok", "n_train": 90}
    fields |= {"metric": "accuracy", "data": Data("all", "test"), "recipe": recipe(method), "workload": workload()}
    metrics = {metric: float(task.measure(metric, predictions, once)[0]) for metric in task.metrics[:2]}
    return Result(method, n_test=len(right), metrics=metrics, predictions=predictions, **fields | changes)


def first_right(count, n=300):
    return np.arange(n) < count


def run_of(*results):
    """With a noise picture for each test sample."""
    rng = np.random.default_rng(0)
    sizes = {each.dataset: each.n_test for each in results}
    samples = {
        name: [descbench.Sample("", descbench.ArraySource(crop)) for crop in rng.integers(0, 255, (n, 20, 16), "u1")]
        for name, n in sizes.items()
    }
    origin = {"command": "descbench run a b", "study": {}, "versions": {"numpy": "2.0"}, "hardware": "one processor"}
    return Run(list(results), [origin], samples)
