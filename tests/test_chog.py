"""CHOG and Fourier-HOG, feature compression, the ranked codebook, and the methods made of them."""

import runpy
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from sklearn.svm import LinearSVC
from support import ROOT, needs_data, shape_samples
from test_codebooks import squared_distances, training_of

import descbench
from descbench import Rows, create
from descbench.data.loading import load_split
from descbench.recipe import load_recipe
from descbench_builtin.numerics.circular import Windows, ring
from descbench_builtin.numerics.linear_svm import linear_weights


def glyph(side=48):
    """An F, which has no symmetry, on a slightly uneven background."""
    image = ndimage.gaussian_filter(np.random.default_rng(0).random((48, 48)), 4)
    image[11:37, 16:21] = image[11:16, 16:33] = image[22:26, 16:29] = 0
    return ndimage.zoom(ndimage.gaussian_filter(image, 0.8), side / 48, order=1)


def described(name, *images, regions=None, **values):
    """The last channel."""
    batch = descbench.Batch(np.array(images, np.float32), np.ones((len(images), 2), np.float32), [])
    rows = create("descriptor", name, **values).describe(batch, regions or create("detector", "whole").detect(batch))
    return rows if isinstance(rows, Rows) else rows[-1]


def difference(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize(("shape", "stride"), [((20, 20), 1), ((21, 14), 2), ((4, 4), 9)])
def test_windows_match_a_direct_double_sum(shape, stride):
    planes = np.random.default_rng(0).random((2, *shape), "f")
    profiles = [ring(0, 2), ring(4, 3), lambda x, y: x * ring(2, 3)(x, y)]
    windows = Windows(shape, stride, profiles)
    y, x = np.indices(shape) + 0.5
    direct = [[(planes * w(x - px, y - py)).sum(axis=(1, 2)) for px, py in windows.points] for w in profiles]
    assert difference(windows.sums(planes), np.transpose(direct, (0, 2, 1))) < 0.01


def test_chog_matches_the_plain_fft_version():
    plain_chog = runpy.run_path(str(ROOT / "benchmarks/assembled/plain_chog.py"))["plain_chog"]
    assert difference(described("chog", glyph()).values, plain_chog(glyph())) < 0.003


def test_chog_has_three_nested_channels_of_mean_length_60():
    batch = create("preparation", "resize").prepare(shape_samples(1))
    channels = create("descriptor", "chog", stride=2).describe(batch, create("detector", "whole").detect(batch))
    assert [rows.values.shape for rows in channels] == [(3 * 24 * 24, length) for length in (30, 60, 90)]
    assert (channels[1].values == channels[2].values[:, :60]).all()


INVARIANT = [("chog", {}), ("chog", {"stride": 3}), ("fourier-hog", {}), ("fourier-hog", {"signed": True, "orders": 3})]


@pytest.mark.parametrize(("name", "values"), INVARIANT)
def test_a_quarter_turn_with_inversion_and_less_contrast_only_moves_the_rows(name, values):
    before, after = (described(name, image, **values) for image in (glyph(), 0.9 - 0.5 * np.rot90(glyph())))
    moved = squared_distances(before.positions[:, ::-1] * (1, -1), after.positions).argmin(axis=1)
    assert difference(after.values[moved], before.values) < 1e-3


@pytest.mark.parametrize(("name", "values"), INVARIANT)
def test_any_turn_moves_the_rows_and_a_mirror_changes_them(name, values):
    def error(image, move):
        before, after = (described(name, each, **values | {"stride": 1}) for each in (glyph(), image))
        inner = np.flatnonzero(np.abs(np.hypot(*before.positions.T) - 0.45) < 0.15)
        moved = squared_distances(before.positions[inner] @ move, after.positions).argmin(axis=1)
        return difference(after.values[moved], before.values[inner])

    turned = ndimage.rotate(glyph(), np.degrees(np.arctan2(3, 4)), reshape=False, mode="nearest")
    turn_error = error(turned, [[0.8, -0.6], [0.6, 0.8]])
    assert turn_error < 0.1 and error(glyph()[:, ::-1], [[-1, 0], [0, 1]]) > 4 * turn_error


def test_bare_coefficients_turn_their_phase_and_follow_polarity_unless_it_is_guessed():
    def coefficients(image, invariants):
        rows = described("chog", image, invariants=invariants, orders=4).values.reshape(48, 48, 3, 9)
        return rows[..., 1::2] + 1j * rows[..., 2::2]

    bare, orders = coefficients(glyph(), "none"), np.arange(1, 5)
    assert difference(coefficients(np.rot90(glyph()), "none"), np.rot90(bare) * 1j**orders) < 1e-3
    assert difference(coefficients(1 - glyph(), "none"), bare * (-1) ** orders) < 1e-3
    assert difference(coefficients(1 - glyph(), "polarity"), coefficients(glyph(), "polarity")) < 1e-3


@pytest.mark.parametrize("name", ["chog", "fourier-hog"])
@pytest.mark.parametrize("side", [4, 48])
def test_a_flat_crop_gives_zeros_whatever_its_neighbour(name, side):
    rows = described(name, np.full((side, side), 0.7), glyph(side))
    assert rows.counts.min() > 0 and not rows.take(np.array([0])).values.any()
    assert (rows.take(np.array([1])).values == described(name, glyph(side)).values).all()


def test_only_points_inside_the_regions_are_described():
    regions = descbench.Regions(np.array([[10, 20, 4, 2, 0, 1]], "f"), descbench.offsets_of([0, 1]))
    rows = described("chog", glyph(), glyph(), regions=regions)
    assert rows.counts.tolist() == [0, 8]
    assert (rows.values == described("chog", glyph()).values.reshape(48, 48, -1)[19:21, 8:12].reshape(8, -1)).all()


def test_too_many_points_are_refused():
    with pytest.raises(descbench.InputError, match="Raise the stride"):
        described("chog", glyph(200))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("chog-compressed[chog.radii=[0,4]]", "do not describe windows"),
        ("chog-compressed[compress.clusters=60]", "above cap"),
        ("chog-plus[fourier-hog.harmonics=[0,99]]", "harmonics"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(method, message):
    with pytest.raises(descbench.InputError, match=message):
        load_recipe(method)


def clouds(count=40, seed=0):
    """Crops whose rows need different numbers of clusters."""
    rng = np.random.default_rng(seed)
    values = [rng.normal(size=(200, 4)) * rng.uniform(0.1, 1, 4) for _ in range(count)]
    return Rows.of(np.concatenate(values), descbench.offsets_of([200] * count), rng.uniform(-1, 1, (200 * count, 2)))


def compressor(rows, **values):
    encoder = create("encoder", "compress", **values)
    encoder.fit(rows, training_of(np.zeros(len(rows))))
    return encoder


def test_compression_finds_the_share_that_averages_the_asked_clusters():
    rows = clouds()
    encoder = compressor(rows, clusters=12)
    with descbench.measuring() as costs, descbench.charged_to("compress"):
        counts = encoder.transform(rows).counts
    assert counts.mean() == pytest.approx(12, abs=1.5) and len(set(counts)) > 3
    assert costs["compress"].notes["clusters"] == (counts.sum(), len(rows))
    assert encoder.facts() == {"required share": [round(encoder.share_, 4)], "cap": 48}


@pytest.mark.parametrize(("share", "cap"), [(0.8, 100), (0.99, 9)])
def test_each_crop_reaches_the_share_or_the_cap(share, cap):
    encoder, rows = compressor(clouds(), share=share, cap=cap), clouds(10, seed=1)
    for crop in range(len(rows)):
        own = rows.take(np.array([crop]))
        centroids = encoder.transform(own).values[:, :-1]
        rest = squared_distances(own.values, centroids).min(axis=1).mean() / own.values.var(axis=0).sum()
        assert len(centroids) == cap if share == 0.99 else 1 - rest >= share and len(centroids) < cap


def test_a_centroid_gets_its_members_mean_radius_and_weight():
    positions = [[0.5, 0], [-0.5, 0], [0, 0.2], [0, 1], [0, 0], [0, 0]]
    rows = Rows.of([[0], [0.1], [0.5], [10], [7], [7]], descbench.offsets_of([4, 0, 2]), positions)
    encoder = create("encoder", "compress", clusters=2, cap=2, radius_weight=2)
    out = encoder.transform(rows)
    assert out.counts.tolist() == [2, 0, 1]
    table = np.column_stack([out.values, out.positions, out.weights])
    expected = [[0.2, 0.8, -0.5, 0, 0.75], [7, 0, 0, 0, 1], [10, 2, 0, 1, 0.25]]
    np.testing.assert_allclose(table[table[:, 0].argsort()], expected, atol=1e-5)
    (members,) = encoder.pictures([rows.take(np.array([0]))]).values()
    assert members[0] == members[1] == members[2] != members[3]


def test_radius_is_appended():
    rows = Rows.of([[7]], positions=[[0.3, -0.4]])
    np.testing.assert_allclose(create("encoder", "radius", weight=2).transform(rows).values, [[7, 1]], atol=1e-6)


def test_ranking_weights_match_liblinear():
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    vectors = (rng.random((90, 12)) + 0.5 * np.eye(12)[labels]).astype("f")
    weights, cost = linear_weights(vectors, training_of(labels), 2.0)
    scaled = (vectors - vectors.mean(axis=0)) / np.sqrt(vectors.var(axis=0).sum())
    assert cost == 2 and difference(weights, LinearSVC(C=2, dual=False, tol=1e-8).fit(scaled, labels).coef_) < 0.02


@pytest.mark.parametrize("dropped", ["reassign", "discard"])
def test_ranking_keeps_the_telling_words_across_channels(dropped):
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    offsets = descbench.offsets_of([4] * 60)
    noise = Rows.of(rng.integers(0, 8, (240, 2)), offsets)
    mixed = np.column_stack([labels + 100, rng.integers(0, 5, (60, 3))]).reshape(-1, 1)
    channels = [noise, Rows.of(mixed, offsets, np.tile([[0.5, 0.25], [0, 0], [0, 0], [0, 0]], (60, 1)))]
    encoder = create("encoder", "ranked", words=3, candidates=16, dropped=dropped, norm="none")
    encoder.fit_channels(channels, training_of(labels))
    assert encoder.facts()["words by channel"] == [0, 3]
    assert encoder.facts()["words searched"] == (16 if dropped == "discard" else 3)
    (histograms,) = encoder.transform_channels(channels)
    assert (histograms.values.sum(axis=1) == (1 if dropped == "discard" else 4)).all()
    (places,) = encoder.top_words([rows.take(np.array([2])) for rows in channels], 2, 1)
    assert places.tolist() == [[0.5, 0.25]]


@pytest.mark.parametrize("method", ["chog-compressed", "chog-dense", "chog-plus", "chog-paper", "invariant"])
def test_methods_learn_shapes_and_take_degenerate_crops(method):
    test = shape_samples(4, seed=1)
    odd = [descbench.Sample(str(side), descbench.ArraySource(np.full((side, side), 9, np.uint8))) for side in (1, 30)]
    answers = descbench.fit(load_recipe(method), shape_samples(6)).predict([*test, *odd])
    assert answers.predicted[: len(test)] == [sample.label for sample in test]
    assert np.isfinite(answers.scores).all()


@pytest.mark.parametrize("method", ["chog-compressed", "chog-plus"])
def test_two_flat_crops_are_enough_to_fit(method):
    flat = [descbench.Sample(str(n), descbench.ArraySource(np.full((5, 5), n, np.uint8)), str(n)) for n in (0, 1)]
    scores = descbench.fit(load_recipe(method), flat).predict(shape_samples(1)).scores
    np.testing.assert_allclose(scores, 0.5, atol=0.01)


@needs_data("chars74k")
def test_chog_plus_reads_real_characters_at_any_angle():
    rng, rotate = np.random.default_rng(0), create("condition", "rotate")
    samples = load_split("chars74k").folds[0].train
    held = [
        replace(sample, source=descbench.ArraySource(rotate.apply(sample, rng, "characters")))
        for sample in samples[::5]
    ]
    model = descbench.fit(load_recipe("chog-plus"), [sample for at, sample in enumerate(samples) if at % 5])
    assert np.mean(np.array(model.predict(held).predicted) == [sample.label for sample in held]) > 0.45
