from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

import descbench
from descbench.checks import probes
from descbench.evaluation.conditions import resolve_conditions

SUITE = {name: condition for name, condition in resolve_conditions(["suite"]).items() if condition}
GEOMETRIC = ("rotate", "perspective", "loose", "shift")


def damage(name, pixels, task="characters", seed=0, window=None, **values):
    condition = SUITE[name] if name in SUITE and not values else descbench.create("condition", name, **values)
    sample = descbench.Sample("crop", descbench.ArraySource(pixels), window=window)
    return condition.apply(sample, np.random.default_rng(seed), task)


def at_size(pixels, side):
    return np.asarray(Image.fromarray(pixels).resize((side, side), Image.Resampling.BILINEAR))


def steepest(pixels):
    return max(np.abs(np.diff(pixels.astype(int), axis=axis)).max() for axis in (0, 1))


@pytest.fixture(scope="module")
def glyph():
    return probes.clean()[0].pixels()


def test_the_suite_covers_every_condition():
    names = {"blur", "noise", "low-resolution", "jpeg", "light", "invert", *GEOMETRIC}
    assert {condition.name for condition in SUITE.values()} >= names
    assert 20 <= len(SUITE) <= 30


@pytest.mark.parametrize("quarters", range(4))
def test_quarter_turns_are_exact_and_anticlockwise(glyph, quarters):
    assert np.array_equal(damage("rotate", glyph, angle=90 * quarters), np.rot90(glyph, quarters))


def test_a_turn_matches_the_glyph_drawn_turned(glyph):
    drawn = probes.clean(np.radians(-35))[0].pixels()
    assert np.abs(damage("rotate", glyph, angle=35).astype(int) - drawn).mean() < 1


def test_a_character_is_stretched_before_it_is_turned(glyph):
    narrow = np.asarray(Image.fromarray(glyph).resize((32, 96)))
    assert np.abs(damage("rotate", narrow, angle=50).astype(int) - damage("rotate", glyph, angle=50)).mean() < 3


def test_random_angles_are_uniform_and_seeded():
    from scipy.stats import kstest

    dot = np.zeros((96, 96), np.uint8)
    dot[44:52, 76:84] = 255
    places = [np.argwhere(damage("rotate", dot, seed=seed) > 127).mean(axis=0) - 47.5 for seed in range(200)]
    assert kstest([np.arctan2(*place) for place in places], "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.01
    assert np.array_equal(damage("rotate", dot, seed=3), damage("rotate", dot, seed=3))


@pytest.mark.parametrize("task", ["characters", "words"])
@pytest.mark.parametrize("name", ["rotate", "perspective"])
def test_the_size_does_not_tell_the_angle(name, task):
    crop = np.zeros((23, 71, 3), np.uint8)
    assert len({damage(name, crop, task, angle, angle=angle).shape for angle in (0, 7, 30, 45, 60)}) == 1


def test_a_word_is_turned_whole_and_unstretched():
    word = np.full((30, 160), 220, np.uint8)
    word[10:20, 4:156] = 0
    for angle in (0, 40, 90):
        ink = np.argwhere(damage("rotate", word, "words", angle=angle) < 110)
        thickness, length = np.sqrt(12 * np.linalg.eigvalsh(np.cov(ink.T)))
        assert (thickness, length) == pytest.approx((10, 152), abs=1.5)


def test_letters_that_touch_a_words_border_leave_no_streak():
    word = np.full((32, 160), 220, np.uint8)
    word[:, 70:80] = 0
    assert (damage("rotate", word, "words", angle=30) < 110).sum() < 1.3 * 32 * 10


@pytest.mark.parametrize("task", ["characters", "words"])
@pytest.mark.parametrize("name", [name for name, condition in SUITE.items() if condition.name in GEOMETRIC])
def test_filled_corners_add_no_edge(name, task):
    flat = np.full((40, 100, 3), (200, 30, 90), np.uint8)
    assert np.abs(damage(name, flat, task).astype(int) - flat[0, 0]).max() <= 1
    slope = np.add.outer(np.arange(96), np.arange(96)).astype(np.uint8) + 30
    assert steepest(damage(name, slope, task)) <= 7


@pytest.mark.parametrize("name", SUITE)
def test_strength_does_not_depend_on_resolution(glyph, name):
    def harm(side):
        crop = at_size(glyph, side)
        return np.mean([np.abs(at_size(damage(name, crop, seed=s), 48) - 1.0 * at_size(crop, 48)) for s in range(3)])

    assert harm(48) > 1
    assert harm(240) == pytest.approx(harm(48), rel=0.2)


@pytest.mark.parametrize(
    ("name", "parameter", "values"),
    [
        ("perspective", "angle", (0, 30, 60)),
        ("blur", "sigma", (0, 3, 9)),
        ("noise", "sigma", (0, 10, 50)),
        ("low-resolution", "height", (96, 16, 8)),
        ("jpeg", "quality", (95, 30, 5)),
        ("light", "strength", (0, 0.5, 0.9)),
        ("invert", "share", (0, 1)),
        ("shift", "distance", (0, 0.05, 0.2)),
    ],
)
def test_harm_grows_from_nothing_with_the_parameter(glyph, name, parameter, values):
    harms = [np.abs(damage(name, glyph, **{parameter: value}) - 1.0 * glyph).mean() for value in values]
    assert harms[0] < (3 if name == "jpeg" else 0.1)
    assert all(less < more for less, more in pairwise(harms))


def test_noise_has_the_stated_deviation():
    assert damage("noise", np.full((200, 150), 128, np.uint8), sigma=20).std() == pytest.approx(20, rel=0.02)


def test_a_bad_box_shows_the_real_surroundings():
    scene = np.arange(200 * 200, dtype=np.uint32).reshape(200, 200).astype(np.uint8)
    assert np.array_equal(damage("loose", scene, window=(50, 60, 20, 40), margin=0.25), scene[50:110, 45:75])
    assert np.array_equal(damage("loose", scene, "words", window=(50, 60, 80, 20), margin=0.5), scene[50:90, 40:140])
    shifted = damage("shift", scene, window=(50, 60, 20, 20), distance=0.5)
    moves = [(x, y) for x in range(-10, 11) for y in range(-10, 11) if 9 < np.hypot(x, y) < 11]
    assert any(np.array_equal(shifted, scene[60 + y : 80 + y, 50 + x : 70 + x]) for x, y in moves)


def test_a_box_past_the_picture_replicates_its_edge():
    picture = np.arange(100, dtype=np.uint8).reshape(10, 10)
    loosened = damage("loose", picture, window=(-5, -5, 15, 15), margin=0.2)
    assert np.array_equal(loosened, np.pad(picture, 2, "edge"))


@pytest.mark.parametrize("name", SUITE)
def test_scenes_keep_their_boxes_or_are_refused(name):
    scene = np.zeros((120, 160, 3), np.uint8)
    if SUITE[name].name in GEOMETRIC:
        with pytest.raises(descbench.InputError, match="labelled boxes"):
            resolve_conditions([name], scores_boxes=True)
        assert name not in resolve_conditions(["suite"], scores_boxes=True)
    else:
        assert damage(name, scene, "detection").shape == scene.shape


@pytest.mark.parametrize("name", SUITE)
def test_degenerate_words_survive(name):
    for sample in probes.awkward():
        damaged = damage(name, sample.pixels(), "words")
        assert damaged.size and damaged.dtype == np.uint8 and damaged.ndim == sample.pixels().ndim
