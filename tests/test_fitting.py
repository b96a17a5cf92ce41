"""What a fit may see, and what a prediction may depend on."""

from dataclasses import replace

import numpy as np
import pytest
from support import shape_samples

import descbench
from descbench import chains
from descbench.data.split import Fold, Split
from descbench.evaluation.running import run_study
from descbench.evaluation.study import DataChoice, Study
from descbench.execution.cache import Cache
from descbench.execution.engine import Engine, no_bars
from descbench.execution.workers import Receipt
from descbench.recipe import build_recipe
from descbench.training import Training


class RecordingPool:
    """Runs jobs in this process and keeps the digest of every stage that was fitted."""

    size = 1

    def __init__(self):
        self.fitted = set()

    def run(self, job, clock):
        value = job[0](*job[1])
        if job[0].__name__.startswith("_fit"):
            self.fitted.add(value.digest)
        return value, Receipt({}, 0, "")


def fitted_stages(folder, train, test):
    pool = RecordingPool()
    study = Study(["chog-compressed", "hog-bowgmm", "hog[svm.kernel=linear,rbf]"], [DataChoice("d")])
    run = run_study(study, Engine(pool, Cache(folder), None, no_bars), "", {"d": Split("d", [Fold(train, test)])})
    assert {result.status for result in run.results} == {"ok"}
    return pool.fitted, [result.sweep for result in run.results]


def test_nothing_fitted_or_chosen_depends_on_the_test_images(tmp_path):
    train, test = shape_samples(5), shape_samples(2, seed=1)
    others = [replace(sample, label="ring") for sample in shape_samples(3, seed=2)]
    fitted, sweeps = fitted_stages(tmp_path / "a", train, test)
    assert len(fitted) > 10
    assert fitted_stages(tmp_path / "b", train, others) == (fitted, sweeps)
    assert not fitted_stages(tmp_path / "c", [*train, *test], test)[0] & fitted


@pytest.mark.parametrize("method", ["chog-compressed", "hog-bowgmm", "accurate"])
def test_predictions_depend_on_neither_batch_size_nor_file_order(method, monkeypatch):
    train, test = shape_samples(5), shape_samples(4, seed=1)
    expected = descbench.fit(method, train).predict(test)
    model = descbench.fit(method, train[::-1])
    monkeypatch.setattr(chains, "BATCH_IMAGES", 5)
    singly = descbench.Answers.join([model.predict([sample]) for sample in test])
    for answers in (model.predict(test), singly):
        assert answers.predicted == expected.predicted
        np.testing.assert_allclose(answers.scores, expected.scores, atol=2e-3)


@pytest.mark.parametrize("method", ["chog-compressed", "hog-bowgmm", "dense-sift", "fast"])
def test_flat_and_tiny_crops_are_classified(method):
    odd = [np.full((20, 20), 128, np.uint8), np.zeros((1, 1), np.uint8), np.full((1, 90, 3), 255, np.uint8)]
    answers = descbench.predict(descbench.fit(method, shape_samples(4)), odd)
    np.testing.assert_allclose(answers.scores.sum(axis=1), 1, atol=1e-4)


class Spy(descbench.Encoder):
    name = "spy"
    uses_labels = True

    def fit(self, rows, training):
        self.count_, self.groups_ = len(rows), len(set(training.groups))

    def transform(self, rows):
        return rows


def test_validation_hides_a_fold_and_its_augmented_copies_from_stages_that_use_labels():
    descbench.register(Spy)
    samples = shape_samples(4)
    recipe = build_recipe("spied", {"descriptor": "pixels", "encoders": ["spy"], "augment": "jitter"})
    spy = descbench.fit(recipe, samples, held_out=samples[::4]).stages["spy"]
    assert (spy.count_, spy.groups_) == (9 * recipe.augment.n_views, 9)


def test_folds_keep_groups_and_copies_together_and_validate_originals_only():
    samples = [replace(sample, group=str(index % 7)) for index, sample in enumerate(shape_samples(10))]
    training = Training.of(samples).with_copies(3)
    folds = training.folds(3)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(0, 90, 3))
    assert all(not set(training.groups[fit]) & set(training.groups[held]) for fit, held in folds)
