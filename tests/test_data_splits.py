"""Seeded splits, and the choice of what is trained and tested on."""

from collections import Counter

import numpy as np
import pytest

from descbench import InputError
from descbench.data.loading import load_split, load_training, samples_from_arrays, split_samples


def samples_for(labels, groups=None, pictures=None):
    numbers = np.arange(len(labels)) if pictures is None else np.asarray(pictures)
    return samples_from_arrays(numbers.astype("<u4").view(np.uint8).reshape(-1, 2, 2), labels, groups)


def ids(samples):
    return {sample.id for sample in samples}


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("folds", [None, 3])
def test_groups_and_identical_images_stay_on_one_side(seed, folds):
    rng = np.random.default_rng(seed)
    groups = [group if group < 60 else None for group in rng.integers(0, 100, 150).tolist()]
    samples = samples_for(rng.geometric(0.3, 150), groups, rng.integers(0, 900, 150))
    split = split_samples("d", samples, seed=seed, folds=folds)
    assert len(split.folds) == (folds or 1)
    assert len(ids(split.test)) == len(split.test) > 0
    for fold in split.folds:
        assert sorted(sample.id for sample in [*fold.train, *fold.test]) == sorted(ids(samples))
        assert {s.group for s in fold.train} & {s.group for s in fold.test} <= {""}
        assert not {s.content for s in fold.train} & {s.content for s in fold.test}
        assert folds or {s.label for s in fold.train} == {s.label for s in samples}


def test_each_class_gives_its_share_and_a_lone_one_stays_in_training():
    samples = samples_for(["a"] * 100 + ["b"] * 20 + ["c"] * 2 + ["d"])
    split = split_samples("d", samples, test_share=0.2)
    assert Counter(sample.label for sample in split.test) == {"a": 20, "b": 4, "c": 1}
    assert split.facts["classes_too_small_to_split"] == 1
    assert "('d')" in split.notes[0]
    assert ids(split_samples("d", samples, folds=4).test) == ids(samples[:-1])


@pytest.mark.parametrize("folds", [None, 4])
def test_the_seed_decides_and_the_order_does_not(folds):
    samples = samples_for(list("abc") * 20, np.arange(60) // 2)

    def tested(samples, seed):
        return ids(split_samples("d", samples, seed=seed, folds=folds).folds[0].test)

    assert tested(samples, 0) == tested(samples[::-1], 0) != tested(samples, 1)


def test_ids_are_unique_across_sides():
    (fold,) = split_samples("d", samples_for("abab"), samples_for("ab")).folds
    assert ids(fold.test) == {"0", "1"}
    assert len(ids([*fold.train, *fold.test])) == 6


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        ("aaaa", {}, "only one class"),
        ("", {}, "no readable samples"),
        (["a", None], {}, "no label"),
        ("aabb", {"folds": 5}, "Too few"),
        ("aabb", {"folds": 1}, "at least 2"),
        ("aabb", {"test_share": 25}, "below 1"),
        ("aabb", {"folds": 2, "test_share": 0.5}, "not both"),
    ],
)
def test_an_impossible_split_names_the_cause(labels, options, cause):
    with pytest.raises(InputError, match=cause):
        split_samples("d", samples_for(labels), **options)


@pytest.mark.parametrize(
    ("dataset", "train", "sizes"),
    [
        ("{}", [], [(30, 18)]),
        ("{}", ["synthetic[size=124]"], [(62, 18)]),
        ("{}", ["{}", "synthetic[size=124]", "synthetic[size=124]"], [(92, 18)]),
        ("{}[part=train,folds=2]", [], [(15, 15)] * 2),
        ("{}[part=all,folds=2]", [], [(24, 24)] * 2),
        ("{}[part=train]", ["{}[part=test]"], [(18, 30)]),
        ("{}/test", ["{}/train"], [(30, 18)]),
        ("{}/test[test_share=0.5]", ["{}/test", "{}/train"], [(39, 9)]),
        ("{}/test[test_share=0.5]", ["{}/train"], [(30, 9)]),
    ],
)
def test_what_is_trained_and_tested_on(shapes, dataset, train, sizes):
    split = load_split(dataset.format(shapes), [text.format(shapes) for text in train])
    assert [(len(fold.train), len(fold.test)) for fold in split.folds] == sizes
    assert split.name == dataset.format(shapes)


@pytest.mark.parametrize(
    ("dataset", "train", "cause"),
    [
        ("{}", ["{}[part=test]"], "same samples"),
        ("{}", ["{}[part=all]"], "same samples"),
        ("{}/test", ["{}/test"], "same samples"),
        ("synthetic", ["synthetic[size=124,part=test]"], "share a source"),
        ("{}[folds=3]", [], "part=train"),
        ("{}[fold=3]", [], "Did you mean folds"),
        ("{}/test[part=train]", [], "no part 'train'"),
        ("synthetic", ["{}[folds=3]"], "for a tested set"),
        ("synthetic", ["svt-char"], r"svt-char\[part=test\]"),
        ("chars74", [], "Did you mean chars74k"),
        ("{}/none.csv", [], "does not exist"),
    ],
)
def test_refusals(shapes, dataset, train, cause):
    with pytest.raises(InputError, match=cause):
        load_split(dataset.format(shapes), [text.format(shapes) for text in train])


def test_a_model_that_needs_no_training_is_tested_on_all_of_an_undivided_set(shapes):
    (fold,) = load_split(f"{shapes}/test", needs_training=False).folds
    assert (len(fold.train), len(fold.test)) == (0, 18)


def test_training_alone_says_which_rows_it_used(shapes):
    split = load_training([str(shapes), "synthetic[size=124]"])
    assert (len(split.folds[0].train), split.test) == (92, [])
    assert "marked train" in split.protocol
    assert "synthetic" in split.protocol
