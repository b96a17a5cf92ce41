"""k-means, the bag of words, and the encoder that a bare descriptor gets."""

import numpy as np
import pytest

import descbench
from descbench import Rows
from descbench_builtin.numerics.kmeans import Cloud, fit_codebook, nearest_word, nearest_words


def squared_distances(rows, words):
    return ((rows[:, None].astype(float) - words) ** 2).sum(axis=2)


def training_of(labels):
    labels = np.asarray(labels, np.int64)
    classes = [str(label) for label in range(labels.max() + 1)]
    return descbench.Training(labels, classes, np.arange(len(labels)), np.ones(len(labels), bool))


def fitted(name, rows, **values):
    encoder = descbench.create("encoder", name, **values)
    encoder.fit(rows, training_of(np.zeros(len(rows))))
    return encoder


@pytest.mark.parametrize(("rows", "length", "words"), [(1, 1, 1), (31, 3, 2), (33, 17, 7), (700, 600, 5), (64, 8, 130)])
def test_nearest_words_match_the_plain_distances(rows, length, words):
    rng = np.random.default_rng(rows)
    values, centres = rng.normal(size=(rows, length)).astype("f"), rng.normal(size=(words, length)).astype("f")
    plain = squared_distances(values, centres)
    indices, distances = nearest_words(values, centres, 3)
    assert (nearest_word(np.asfortranarray(values), centres) == plain.argmin(axis=1)).all()
    assert (indices == plain.argsort(axis=1)[:, :3]).all()
    np.testing.assert_allclose(distances, np.sort(plain, axis=1)[:, :3], rtol=1e-4, atol=1e-4)


def test_a_rows_distances_do_not_depend_on_its_neighbours():
    values = np.random.default_rng(0).random((100, 20), "f")
    together = nearest_words(values, values[:9] + 0.1, 2)[1]
    assert (nearest_words(values[37:38], values[:9] + 0.1, 2)[1] == together[37]).all()


@pytest.mark.parametrize("shape", [(0, 4), (3, 5)])
def test_words_that_do_not_fit_the_rows_are_refused(shape):
    with pytest.raises(ValueError, match="wrong shape"):
        nearest_word(np.zeros((2, 4), "f"), np.zeros(shape, "f"))


def test_rounds_match_plain_lloyd():
    values = np.random.default_rng(1).normal(5, 1, (300, 6)).astype("f")
    centres = values[:8].astype(float)
    for _ in range(4):
        members = squared_distances(values, centres).argmin(axis=1)
        centres = np.array([values[members == cluster].mean(axis=0) for cluster in range(8)])
    cloud = Cloud(values)
    found = cloud.refine(cloud.values[:8], 4)
    assert (found.members == members).all()
    np.testing.assert_allclose(found.centres, centres, atol=1e-4)
    within, total = ((values - centres[members]) ** 2).sum(), ((values - values.mean(axis=0)) ** 2).sum()
    assert found.explained == pytest.approx(1 - within / total, abs=1e-4)


def test_a_crops_clusters_ignore_the_order_of_its_rows():
    rng = np.random.default_rng(2)
    values = rng.normal(size=(200, 5)).astype("f")
    shuffled = Cloud(rng.permutation(values)).cluster(6, 10)
    np.testing.assert_allclose(Cloud(values).cluster(6, 10).centres, shuffled.centres, atol=1e-5)


def test_a_codebook_follows_its_seed_and_has_no_more_words_than_distinct_rows():
    values = np.random.default_rng(3).random((500, 4), "f")
    first, again, other = (fit_codebook(values, 16, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert (first == again).all() and (first != other).any()
    few = fit_codebook(np.repeat(values[:3], [400, 1, 1], axis=0), 16, np.random.default_rng(0))
    np.testing.assert_allclose(np.sort(few, axis=0), np.sort(values[:3], axis=0), atol=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("pooling", ["sum", "max"])
@pytest.mark.parametrize("assignment", ["hard", "soft"])
def test_histograms_match_the_formula(assignment, pooling, weighted):
    rng = np.random.default_rng(4)
    rows = Rows.of(rng.random((90, 4)), descbench.offsets_of([40, 0, 50]), weights=rng.random(90))
    bag = fitted("bow", rows, words=9, neighbours=3, assignment=assignment, pooling=pooling, weighted=weighted)
    distances = squared_distances(rows.values, bag.words_)
    voting = distances.argsort(axis=1).argsort(axis=1) < (3 if assignment == "soft" else 1)
    votes = voting * np.exp(-distances / bag.width_)
    votes *= (rows.weights[:, None] if weighted else 1) / votes.sum(axis=1, keepdims=True)
    pooled = np.array([getattr(part, pooling)(axis=0) for part in (votes[:40], np.zeros((1, 9)), votes[40:])])
    expected = pooled / np.maximum(pooled.sum(axis=1, keepdims=True), 1e-9)
    np.testing.assert_allclose(bag.transform(rows).values, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("norm", "expected"), [("none", [3, 4]), ("l2", [0.6, 0.8]), ("sqrt", np.sqrt([3 / 7, 4 / 7]))]
)
def test_norms(norm, expected):
    rows = Rows.of(np.repeat([[0], [1]], [3, 4], axis=0), descbench.offsets_of([7]))
    np.testing.assert_allclose(np.sort(fitted("bow", rows, norm=norm).transform(rows).values[0]), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["bow", "auto"])
def test_training_without_any_row_still_encodes(name):
    encoder = fitted(name, Rows.of(np.zeros((0, 0)), descbench.offsets_of([0, 0])))
    assert encoder.transform(Rows.of(np.ones((3, 5)), descbench.offsets_of([3, 0]))).values.tolist() == [[0], [0]]


def test_auto_passes_single_rows_through_and_names_a_later_exception():
    rows = Rows.of(np.random.default_rng(5).random((6, 3)))
    encoder = fitted("auto", rows)
    assert encoder.transform(rows) is rows
    with pytest.raises(descbench.InputError, match="this one has 6"):
        encoder.transform(Rows.of(rows.values, descbench.offsets_of([6])))


@pytest.mark.parametrize(("scales", "shift"), [((1e-4, 1e7), 0), ((1e25, 1e25), 0), ((1e-25, 1e-25), 0), ((1, 1), 1e5)])
def test_auto_finds_the_telling_column_on_any_scale(scales, shift):
    rng, labels = np.random.default_rng(6), np.arange(20) % 2
    values = np.column_stack([np.repeat(labels, 30) + rng.normal(0, 0.05, 600), rng.random(600)])
    rows = Rows.of(values * scales + shift, descbench.offsets_of([30] * 20))
    vectors = fitted("auto", rows, words=16).transform(rows).values
    alike = vectors @ vectors.T
    assert alike[labels[:, None] == labels].min() > alike[labels[:, None] != labels].max()
