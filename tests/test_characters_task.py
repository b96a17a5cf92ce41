import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, top_k_accuracy_score

import descbench

TASK = descbench.create("task", "characters")
FOLDED = {"case-folded": {"A": "a", "B": "b"}}


def judged(labels, answers, **split):
    samples = [
        descbench.Sample(str(number), descbench.ArraySource(np.full((1, 2), divmod(number, 256), np.uint8)), label)
        for number, label in enumerate(labels)
    ]
    return TASK.judge(descbench.Split("signs", [], **split), samples, answers)


def test_weights_count_as_repeated_samples_in_every_metric():
    rng, classes = np.random.default_rng(0), list("abcdefghi")
    truth = rng.choice(9, 200, p=np.arange(1, 10) / 45)
    scores = (rng.random((200, 9)) + 0.3 * np.eye(9)[truth]).astype(np.float32)
    predictions = judged([classes[number] for number in truth], descbench.Answers.from_scores(scores, classes))
    weights = rng.integers(1, 4, (3, 200))
    for row, draw in enumerate(np.repeat(np.arange(200), each) for each in weights):
        expected = {
            "accuracy": np.mean(truth[draw] == scores[draw].argmax(axis=1)),
            "balanced_accuracy": balanced_accuracy_score(truth[draw], scores[draw].argmax(axis=1)),
            "top5_accuracy": top_k_accuracy_score(truth[draw], scores[draw], k=5),
        }
        for metric, value in expected.items():
            assert TASK.measure(metric, predictions, weights.astype(np.float32))[row] == pytest.approx(value)


def test_balanced_accuracy_leaves_out_classes_that_a_draw_lacks():
    predictions = judged("aab", descbench.Answers(list("aba"), np.ones(3, np.float32)))
    assert TASK.measure("balanced_accuracy", predictions, np.array([[1.0, 1, 0], [1, 1, 1]])).tolist() == [0.5, 0.25]


@pytest.mark.parametrize(("scoring", "accuracy", "balanced"), [("exact", 0.25, 0.25), ("case-folded", 0.75, 0.75)])
def test_labels_are_merged_only_for_scoring(scoring, accuracy, balanced):
    predictions = judged(
        "aAbB", descbench.Answers(list("aaBa"), np.ones(4, np.float32)), merges=FOLDED, scoring=scoring
    )
    assert predictions.labels == list("aAbB")
    assert TASK.summarise(predictions) == {
        "accuracy": accuracy,
        "balanced_accuracy": balanced,
        "accuracy_exact": 0.25,
        "accuracy_case-folded": 0.75,
    }


def test_equal_scores_and_unknown_classes_earn_no_top5():
    classes = list("abcdefghij")
    answers = descbench.Answers.from_scores(np.full((11, 10), 0.1, np.float32), classes)
    assert TASK.summarise(judged([*classes, "unseen"], answers))["top5_accuracy"] == pytest.approx(5 / 11)
