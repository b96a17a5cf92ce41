"""The SVM, kernel ridge and nearest neighbours: against reference solutions, and on awkward training sets."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import descbench
from descbench_builtin.numerics import margins, similarity
from descbench_builtin.numerics.calibration import fit_sharpness, softmax

KERNELS = ("linear", "rbf", "chi2", "intersection")
VARIANTS = [
    *(("svm", {"kernel": kernel}) for kernel in KERNELS),
    ("svm", {"exact_limit": 2, "centres": 40}),
    ("ridge", {}),
    ("ridge", {"kernel": "linear", "centres": 40}),
    ("knn", {}),
    ("knn", {"neighbours": 3}),
]
each_variant = pytest.mark.parametrize(("name", "values"), VARIANTS, ids=str)


def told(labels, n_classes=None):
    labels = np.asarray(labels, np.int64)
    classes = [f"{number:04}" for number in range(n_classes or labels.max() + 1)]
    return descbench.Training(labels, classes, np.arange(len(labels)), np.ones(len(labels), bool))


def blobs(count, n_classes=4, width=8, noise=0.5, seed=0):
    """Positive vectors around centres that do not depend on the seed."""
    labels = np.arange(count) % n_classes
    centres = np.random.default_rng(99).normal(4, 1, (n_classes, width))
    return np.abs(centres[labels] + np.random.default_rng(seed).normal(0, noise, (count, width))).astype("f"), labels


def fitted(name, vectors, training, **values):
    classifier = descbench.create("classifier", name, **values)
    classifier.fit(vectors, training if isinstance(training, descbench.Training) else told(training))
    return classifier


def accuracy(classifier, vectors, labels):
    return np.mean(classifier.predict(vectors).argmax(axis=1) == labels)


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_match_their_formulas(kernel):
    left, right = blobs(70)[0], blobs(45, seed=1)[0]
    left[:, 0] = right[:, 0] = 0
    for other in (right, left):
        a, b = left[:, None].astype(float), other[None]
        terms = {"linear": a * b, "rbf": (a - b) ** 2, "chi2": (a - b) ** 2 / (a + b + 1e-30)}
        expected = terms.get(kernel, np.minimum(a, b)).sum(axis=2)
        np.testing.assert_allclose(similarity.compare(kernel, left, other), expected, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("count", [60, 1500], ids=["one working set", "several"])
def test_both_solvers_minimise_the_squared_hinge_objective(count):
    vectors, labels = blobs(count, 3, noise=2)
    features = np.column_stack([(vectors - 4) / 6, np.full(count, 0.5)]).astype("f")
    costs = np.random.default_rng(0).uniform(0.2, 1, count).astype("f")
    duals, decisions = np.zeros((2, 3, count), "f")
    margins.solve_on_kernel(features @ features.T, labels, costs, duals, decisions, 1e-3)
    swept = margins.solve_on_features(features, labels, costs, np.random.default_rng(0))
    for label in range(3):

        def objective(weights, label=label):
            slack = np.maximum(1 - np.where(labels == label, 1, -1) * (features @ weights), 0)
            return weights @ weights / 2 + costs @ slack**2

        best = minimize(objective, np.zeros(9))
        np.testing.assert_allclose(decisions[label], features @ best.x, atol=0.01)
        np.testing.assert_allclose(duals[label] @ features, best.x, atol=0.01)
        assert objective(swept[label]) < 1.03 * best.fun


def test_a_sample_of_cost_zero_is_held_out_of_the_solution():
    vectors, labels = blobs(80, noise=2)
    gram = np.exp(-cdist(vectors, vectors, "sqeuclidean") / 50).astype("f")
    costs, results = (np.arange(80) >= 20).astype("f"), []
    for shown in (labels, np.where(costs, labels, 0)):
        duals, decisions = np.zeros((2, 4, 80), "f")
        margins.solve_on_kernel(gram, shown, costs, duals, decisions, 1e-3)
        np.testing.assert_allclose(decisions, duals @ gram, atol=1e-4)
        results.append(decisions)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("values", [{}, {"exact_limit": 100, "centres": 150}], ids=["exact", "nystrom"])
def test_svm_is_as_accurate_as_scikit_learn_and_its_scores_are_probabilities(values):
    train, test = blobs(600, 10, noise=1.3), blobs(3000, 10, noise=1.3, seed=1)
    svm = fitted("svm", *train, **values)
    assert svm.facts()["path"] == ("nystrom" if values else "exact")
    assert accuracy(svm, *test) > SVC().fit(*train).score(*test) - 0.015
    assert svm.predict(test[0]).max(axis=1).mean() == pytest.approx(accuracy(svm, *test), abs=0.05)


def test_ridge_matches_the_closed_form():
    (vectors, labels), queries = blobs(50, noise=1.5), blobs(20, noise=1.5, seed=1)[0]
    ridge = fitted("ridge", vectors, labels, gamma=0.05, penalty=0.3)
    gram, cross = (np.exp(-0.05 * cdist(rows, vectors, "sqeuclidean")) for rows in (vectors, queries))
    bordered = np.block([[gram + 0.3 * np.eye(50), np.ones((50, 1))], [np.ones((1, 50)), 0]])
    solution = np.linalg.solve(bordered, np.vstack([np.eye(4)[labels], np.zeros(4)]))
    expected = softmax((cross @ solution[:-1] + solution[-1]) * ridge.sharpness_)
    np.testing.assert_allclose(ridge.predict(queries), expected, atol=2e-3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_reported_choices_give_the_same_machine_when_given(kernel):
    vectors, labels = blobs(120, noise=1.5)
    tuned = fitted("svm", vectors, labels, kernel=kernel)
    choices = {key: value for key, value in tuned.facts().items() if key in ("C", "gamma")}
    given = fitted("svm", vectors, labels, kernel=kernel, **choices)
    np.testing.assert_allclose(given.predict(vectors), tuned.predict(vectors), atol=0.05)


def test_knn_gives_the_class_of_the_nearest_vector():
    (vectors, labels), queries = blobs(90, noise=2), blobs(200, noise=2, seed=1)[0]
    assert accuracy(fitted("knn", vectors, labels), queries, labels[cdist(queries, vectors).argmin(axis=1)]) == 1


def test_calibration_recovers_a_known_sharpness():
    rng = np.random.default_rng(0)
    decisions = rng.normal(0, 0.3, (4000, 5)).astype("f")
    labels = (7 * decisions + rng.gumbel(size=decisions.shape)).argmax(axis=1)
    assert fit_sharpness(decisions, labels)[0] == pytest.approx(7, rel=0.06)


@pytest.mark.parametrize("name", ["svm", "ridge", "knn"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (-1e25, 0), (1, -1e4)])
def test_defaults_do_not_mind_scale_sign_or_offset(name, scale, offset):
    (train, labels), (test, truth) = blobs(80), blobs(80, seed=1)
    assert accuracy(fitted(name, train * scale + offset, labels), test * scale + offset, truth) > 0.95


def test_one_loud_useless_value_does_not_drown_the_others():
    (train, labels), (test, truth) = blobs(120), blobs(120, seed=1)
    train[:, 0], test[:, 0] = np.random.default_rng(0).normal(0, 1e5, (2, 120))
    svm = fitted("svm", train, labels)
    assert svm.facts()["standardised"] and accuracy(svm, test, truth) > 0.9


@pytest.mark.parametrize("kernel", ["chi2", "intersection"])
def test_histogram_kernels_refuse_negative_values(kernel):
    vectors, labels = blobs(20)
    with pytest.raises(descbench.InputError, match=r"negative values.*svm\.kernel=rbf"):
        fitted("svm", vectors - 4, labels, kernel=kernel)
    with pytest.raises(descbench.InputError, match="negative values"):
        fitted("svm", vectors, labels, kernel=kernel).predict(-vectors)


@each_variant
def test_awkward_training_sets_give_probabilities(name, values):
    vectors, labels = blobs(12, noise=0.1)
    cases = {
        "one sample a class": (vectors[:4], told(labels[:4])),
        "one class present": (vectors[:3], told([1, 1, 1], 4)),
        "a class absent, a class of one": (vectors[[0, 4, 8, 1, 5, 3]], told([0, 0, 0, 1, 1, 3])),
        "one group": (vectors, replace(told(labels), groups=np.zeros(12, np.int64))),
        "flat": (np.zeros_like(vectors), told(labels)),
        "doubled": (np.tile(vectors, (9, 1)), told(np.tile(labels, 9))),
    }
    for case, (train, training) in cases.items():
        classifier = fitted(name, train, training, **values)
        scores = classifier.predict(np.vstack([train, vectors]))
        np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-5, err_msg=case)
        assert not scores[:, np.setdiff1d(range(4), training.labels)].any(), case
        assert case == "flat" or accuracy(classifier, train, training.labels) >= 5 / 6, case


@pytest.mark.parametrize("name", ["svm", "ridge"])
def test_tuning_by_balanced_accuracy_weights_the_rare_class(name):
    rng = np.random.default_rng(0)
    labels = (np.arange(400) < 20).astype(int)
    vectors = (rng.normal(size=(400, 2)) + labels[:, None]).astype("f")
    rare = rng.normal(1, 1, (300, 2)).astype("f")
    equal = fitted(name, vectors, labels, kernel="linear")
    balanced = fitted(name, vectors, replace(told(labels), metric="balanced_accuracy"), kernel="linear")
    assert accuracy(equal, rare, 1) < 0.3 and accuracy(balanced, rare, 1) > 0.6


@pytest.mark.parametrize(("name", "values"), [("svm", {}), ("svm", {"exact_limit": 2, "centres": 400}), ("ridge", {})])
def test_six_hundred_classes(name, values):
    classifier = fitted(name, *blobs(1800, 600, 32), tuning_samples=300, **values)
    assert classifier.facts()["tuned on"] == 300
    assert accuracy(classifier, *blobs(600, 600, 32, seed=1)) > 0.9


@pytest.mark.parametrize("name", ["svm", "ridge"])
def test_large_data_never_builds_the_whole_kernel(name):
    vectors, labels = blobs(20_000)
    fitted(name, vectors[:50], labels[:50], **{"exact_limit": 2} if name == "svm" else {})
    tracemalloc.start()
    classifier = fitted(name, vectors, labels, centres=64, tuning_samples=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
    assert classifier.facts()["path"] == "nystrom" and classifier.facts()["centres"] <= 64
    assert accuracy(classifier, *blobs(200, seed=1)) > 0.95


@pytest.mark.parametrize(("name", "values"), [("svm", {"exact_limit": 2}), ("ridge", {})])
def test_probabilities_are_calibrated_for_all_the_data_not_the_tuning_subset(name, values):
    classifier = fitted(name, *blobs(12_000, 30, noise=1), centres=100, tuning_samples=150, **values)
    vectors, labels = blobs(3000, 30, noise=1, seed=1)
    confidence = classifier.predict(vectors).max(axis=1).mean()
    assert confidence == pytest.approx(accuracy(classifier, vectors, labels), abs=0.05)
