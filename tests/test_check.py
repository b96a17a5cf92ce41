import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from support import cli

import descbench
from descbench import Rows
from descbench.checks.contracts import KINDS, examine
from descbench.registry import registry

# These two need a file, and are checked with one beside their other tests.
NEED_A_FILE = ("onnx", "precomputed")
BUILT_IN = [
    (kind, name)
    for kind in KINDS
    for name, entries in registry().entries(kind).items()
    if entries[0].origin == "descbench" and name not in NEED_A_FILE
]
CALLS = itertools.count()


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_every_built_in_passes(kind, name):
    passed = {finding.check for finding in descbench.check(name, kind) if finding.status == "passed"}
    assert {"shapes", "determinism", "save and load"} <= passed


def failures(plugin):
    return {finding.check for finding in examine(plugin) if finding.status == "failed"}


def thumbnails(batch):
    return batch.images[:, ::4, ::4].reshape(len(batch), -1).copy()


def descriptor_of(compute, **members):
    describe = {"name": "faulty", "describe": lambda self, batch, regions: compute(batch)}
    return type("Faulty", (descbench.Descriptor,), describe | members)


def wipes_its_input(batch):
    rows = Rows.of(thumbnails(batch))
    batch.images[:] = 0
    return rows


def divides_by_range(batch):
    with np.errstate(all="ignore"):
        values = thumbnails(batch)
        return Rows.of(values / np.ptp(values, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("compute", "failed"),
    [
        (lambda batch: Rows.of(thumbnails(batch)), set()),
        (thumbnails, {"shapes"}),
        (lambda batch: Rows.of(thumbnails(batch)[1:]), {"shapes"}),
        (lambda batch: Rows.of(thumbnails(batch), positions=np.zeros((1, 3))), {"shapes"}),
        (lambda batch: 1 / 0, {"shapes"}),
        (lambda batch: replace(Rows.of(thumbnails(batch)), values=thumbnails(batch).astype(float)), {"dtypes"}),
        (divides_by_range, {"flat and tiny input"}),
        (lambda batch: Rows.of(thumbnails(batch) + 1e-6 * next(CALLS)), {"determinism", "save and load"}),
        (lambda batch: Rows.of(thumbnails(batch) - batch.images.mean()), {"batch neighbours"}),
        (wipes_its_input, {"input unchanged"}),
    ],
)
def test_each_fault_fails_its_own_check(compute, failed):
    assert failures(descriptor_of(compute)) == failed


def test_values_that_are_not_finite_fail():
    assert "finite values" in failures(descriptor_of(lambda batch: Rows.of(thumbnails(batch) * np.nan)))


@pytest.mark.parametrize("claim", ["rotation", "inversion", "contrast"])
def test_a_false_invariance_fails_and_an_unclaimed_one_is_only_measured(claim):
    plugin = descriptor_of(lambda batch: Rows.of(thumbnails(batch)), invariances=(claim,))
    assert failures(plugin) == {claim}
    assert [finding.status for finding in examine(plugin) if finding.movement].count("measured") == 2
    with pytest.raises(AssertionError, match=f"descriptor faulty: {claim}: moves"):
        descbench.check(plugin)


def test_true_invariances_pass():
    @descbench.descriptor(invariances=["rotation", "inversion", "contrast"])
    def rings(image):
        ink = np.abs(image - np.median(image))
        radius = np.hypot(*np.indices(image.shape) - 23.5).astype(int) // 4
        return np.bincount(radius.ravel(), ink.ravel()) / (ink.sum() + 1e-9)

    assert [finding.status for finding in descbench.check(rings)] == ["passed"] * 11


def test_local_rows_that_turn_with_the_crop_are_not_invariant():
    moved = {
        invariants: next(f.movement for f in examine(f"chog[invariants={invariants}]") if f.check == "rotation")
        for invariants in ("none", "products")
    }
    assert moved["products"] < 0.3 < moved["none"]


class Centre(descbench.Encoder):
    name = "centre"

    def fit(self, rows, training):
        self.mean_ = rows.values.mean(axis=0)

    def transform(self, rows):
        return rows.with_values(rows.values - self.mean_)


class Misnamed(Centre):
    def fit(self, rows, training):
        super().fit(rows, training)
        self.count = len(rows)


class Unstorable(Centre):
    def fit(self, rows, training):
        super().fit(rows, training)
        self.seen_ = set(training.groups)


class Unseeded(Centre):
    def fit(self, rows, training):
        self.mean_ = np.random.default_rng().choice(rows.values, 3).mean(axis=0)


class CentresInPlace(Centre):
    def fit(self, rows, training):
        super().fit(rows, training)
        rows.values[:] -= self.mean_


class Margins(descbench.Classifier):
    name = "margins"

    def fit(self, vectors, training):
        self.means_ = np.array([vectors[training.labels == k].mean(axis=0) for k in np.unique(training.labels)])

    def predict(self, vectors):
        return vectors @ self.means_.T


class ForgetsAbsentClasses(Margins):
    def predict(self, vectors):
        return super().predict(vectors) / super().predict(vectors).sum(axis=1, keepdims=True)


class Corners(descbench.Detector):
    name = "corners"

    def detect(self, batch):
        return descbench.Regions.repeated(np.zeros((3, 4)), len(batch))


class Mirrors(descbench.Views):
    name, n_views = "mirrors", 1

    def expand(self, batch, rngs):
        return descbench.Batch(batch.images[:, :, ::-1], batch.sizes, batch.samples)


class IgnoresSize(descbench.Preparation):
    name = "ignores-size"

    def prepare(self, samples):
        return descbench.create("preparation", "resize", size=20).prepare(samples)


class Halves(descbench.Condition):
    name = "halves"

    def apply(self, sample, rng, task):
        return sample.pixels() / 2


@pytest.mark.parametrize(
    ("plugin", "failed"),
    [
        (Centre, set()),
        (Misnamed, {"save and load"}),
        (Unstorable, {"save and load"}),
        (Unseeded, {"determinism"}),
        (CentresInPlace, {"input unchanged"}),
        (Margins, {"shapes"}),
        (ForgetsAbsentClasses, {"flat and tiny input"}),
        (Corners, {"shapes"}),
        (Mirrors, {"shapes"}),
        (IgnoresSize, {"shapes"}),
        (Halves, {"dtypes"}),
    ],
)
def test_faults_in_every_kind(plugin, failed):
    assert failures(plugin) == failed


def test_a_method_is_checked_stage_by_stage():
    kinds = {
        finding.plugin.split()[0]
        for finding in descbench.check("hog[detector=dense,encoders=bow,classifier=knn,knn.neighbours=1]")
    }
    assert kinds >= {"preparation", "detector", "descriptor", "classifier"}


@pytest.mark.parametrize(("name", "message"), [("hogg", "Did you mean hog"), ("synthetic", "not a stage")])
def test_other_names_are_refused(name, message):
    with pytest.raises(descbench.InputError, match=message):
        descbench.check(name)


def test_the_command_fails_with_the_plugin(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("import descbench\n@descbench.descriptor(invariances='rotation')\ndef mine(x): return x.mean(0)")
    done = cli("check", "mine", "--plugin", file, "--json", status=1)
    assert [finding["check"] for finding in json.loads(done.stdout) if finding["status"] == "failed"] == ["rotation"]
    assert "1 of 11 checks failed" in done.stderr
