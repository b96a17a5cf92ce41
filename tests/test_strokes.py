"""Stroke configuration, on shapes whose width and direction are known."""

from dataclasses import replace

import numpy as np
import pytest
from support import shape_samples

import descbench
from descbench_builtin.datasets import glyphs
from descbench_builtin.numerics.contour_evolution import evolve
from descbench_builtin.numerics.ink import ink_mask
from descbench_builtin.numerics.stroke_alignment import Transforms, aligned_mean
from descbench_builtin.numerics.strokes import CHANNELS, find_strokes, stroke_map

Y, X = np.indices((128, 128)) - 63.5


def bar(degrees, width):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return ((np.abs(X * cos + Y * sin) < 55) & (np.abs(Y * cos - X * sin) < width / 2)).astype(np.uint8)


def evolve_plainly(points, least):
    while len(points) > 3:
        into, out = (points - np.roll(points, 1, 0)) @ [1, 1j], (np.roll(points, -1, 0) - points) @ [1, 1j]
        relevance = abs(np.angle(out / into)) * abs(into) * abs(out) / (abs(into) + abs(out))
        if relevance.min() >= least:
            break
        points = np.delete(points, relevance.argmin(), 0)
    return points


@pytest.mark.parametrize(("count", "least"), [(3, 9), (37, 2), (64, 5), (50, 1e9)])
def test_contour_evolution_follows_its_definition(count, least):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = np.random.default_rng(count).uniform(36, 44, count)
    points = (radii * [np.cos(turns), np.sin(turns)]).T.astype(np.float32)
    np.testing.assert_array_equal(evolve(points, least), evolve_plainly(points, least))


@pytest.mark.parametrize("width", [8, 20])
@pytest.mark.parametrize("degrees", [0, 30, 45, 90, 135, 160])
def test_a_bar_has_its_width_and_direction(degrees, width):
    strokes = find_strokes(bar(degrees, width))
    chosen = strokes.in_stroke
    assert len(strokes.points) == 128
    assert chosen.mean() > 0.7
    assert np.median(strokes.widths[chosen]) == pytest.approx(width, abs=1.2)
    assert np.median(np.abs((np.degrees(strokes.orientations[chosen]) - degrees + 90) % 180 - 90)) < 2
    across = (strokes.skeleton[chosen] - 63.5) @ [-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))]
    assert np.abs(across).max() < 1.5
    assert stroke_map(strokes, 12, 0.7).sum(axis=(0, 1))[:4].argmax() == round(degrees / 45) % 4


def test_a_ring_is_one_stroke_seen_from_outline_and_hole():
    strokes = find_strokes((np.abs(np.hypot(X, Y) - 40) < 7).astype(np.uint8))
    assert len(strokes.polygons) == 2
    assert strokes.in_stroke.mean() > 0.95
    np.testing.assert_allclose(strokes.widths, 14, atol=2)
    np.testing.assert_allclose(np.hypot(*(strokes.skeleton - 63.5).T), 40, atol=1.5)


def test_a_cross_has_junctions_only_at_its_middle_and_ends():
    strokes = find_strokes(bar(0, 14) | bar(90, 14))
    radii = np.hypot(*(strokes.points[~strokes.in_stroke] - 63.5).T)
    assert (radii < 16).sum() >= 4
    assert ((radii < 16) | (radii > 48)).all()


def test_ink_ignores_polarity_specks_and_neighbours():
    image = np.where(bar(90, 20) | (X > 56) | (np.hypot(X + 40, Y) < 3), 0.2, 0.7).astype(np.float32)
    for version in (image, 1 - image):
        assert (ink_mask(version, 1.5) != bar(90, 20)).mean() < 0.02


def glyph_maps(character):
    inks = [np.pad(glyphs.glyph_mask(character, font, 128) // 128, 2) for font in glyphs.FONTS]
    return np.array([stroke_map(find_strokes(ink), 12, 0.7) for ink in inks])


@pytest.mark.parametrize(("character", "stiffness"), [("A", 1), ("g", 0), ("7", 0.3)])
def test_the_energy_never_rises(character, stiffness):
    maps = glyph_maps(character)
    _, history = aligned_mean(maps, Transforms.of(12, stiffness))
    assert history[0] == pytest.approx(((maps - maps.mean(axis=0)) ** 2).sum(), rel=1e-3)
    assert (np.diff(history) <= 1e-4).all()
    assert history[-1] < 0.95 * history[0]


def test_alignment_undoes_a_shift():
    original = np.zeros((1, 20, 20, CHANNELS), np.float32)
    original[0, 5:15, 9, 2] = 10**-0.5
    transforms = Transforms.of(20, stiffness=1)
    energies = transforms.energies(transforms.apply(np.roll(original, 1, axis=2)), original.reshape(1, -1))
    assert energies.min() == pytest.approx(0.05**2, abs=1e-5)


def test_classes_that_the_fonts_lack_are_learnt_from_their_crops():
    names = {"bar": "l", "cross": "\N{CJK UNIFIED IDEOGRAPH-5341}", "ring": "ring"}
    train, test = ([replace(s, label=names[s.label]) for s in shape_samples(6, seed)] for seed in (0, 1))
    model = descbench.fit("stroke-config", train)
    descriptor = model.stages["strokes"]
    assert descriptor.facts() == {"classes from fonts": 1, "classes from crops": 2}
    assert list(model.predict(test).predicted) == [sample.label for sample in test]
    pictures = descriptor.pictures(model.stages["resize"].prepare(test[-1:]))
    assert "nearest class mean: ring" in pictures
    assert all(0 <= picture.min() < picture.max() <= 1 for picture in pictures.values())
