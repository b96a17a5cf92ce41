"""The built-in character sets: on the real files where they are present, and on made-up files in their layouts."""

import json
import pickle
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from support import ROOT, cli, needs_data

from descbench import InputError, create
from descbench.data.loading import load_split
from descbench_builtin.datasets.glyphs import FONTS, covers, glyph_mask, text_mask
from descbench_builtin.datasets.iiit5k_format import read_words
from descbench_builtin.datasets.latin import CLASSES
from descbench_builtin.datasets.rendering import render_word


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("DESCBENCH_DATA", str(tmp_path))
    return tmp_path


def write(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path)


def save_structs(path, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    structs = np.empty(1, [(name, object) for name in fields])
    structs[0] = tuple(fields.values())
    savemat(path, {path.stem: structs})


def test_synthetic_is_repeatable_and_keeps_font_families_apart():
    split = load_split("synthetic")
    (fold,) = split.folds
    assert split.synthetic
    assert Counter(s.label for s in fold.train) == Counter(s.label for s in fold.test) == dict.fromkeys(CLASSES, 15)
    assert not {s.source.family for s in fold.train} & {s.source.family for s in fold.test}
    assert len({sample.pixels().tobytes() for sample in fold.test[:200]}) == 200
    again, other = (load_split(f"synthetic[size=124,draw={draw}]").test[7] for draw in (1, 2))
    assert again.content == fold.test[7].content != other.content
    assert np.array_equal(pickle.loads(pickle.dumps(again)).pixels(), fold.test[7].pixels())
    assert not np.array_equal(again.pixels(), other.pixels())


def test_every_font_draws_every_class():
    for font in FONTS:
        assert len({glyph_mask(label, font).tobytes() for label in CLASSES}) >= len(CLASSES) - 1
    assert covers("DejaVuSans", "Жé")
    assert not covers("DejaVuSans", "ಅ")


def test_rendered_words_know_where_their_characters_are():
    mask, boxes = text_mask("Hig", "DejaVuSans", spacing=0.1)
    for label, (x, y, width, height) in zip("Hig", boxes, strict=True):
        assert np.array_equal(mask[y : y + height, x : x + width], glyph_mask(label, "DejaVuSans"))
    for seed in range(10):
        picture, boxes = render_word("Hotel", np.random.default_rng(seed))
        assert np.all(np.diff([x + width / 2 for x, _, width, _ in boxes]) > 0)
        assert all(x + width <= picture.shape[1] and y + height <= 40 for x, y, width, height in boxes)


def test_looser_scorings_are_partitions():
    merges = load_split("synthetic[size=124]").merges
    classes = {name: len({renamed.get(label, label) for label in CLASSES}) for name, renamed in merges.items()}
    assert classes == {"case-folded": 36, "look-alikes": 49, "rotation-twins": 42}
    assert all(not renamed.keys() & renamed.values() for renamed in merges.values())


def test_a_missing_set_says_what_to_get_and_where_to_put_it(data):
    with pytest.raises(InputError) as error:
        load_split("chars74k")
    for advice in ("descbench data download chars74k", str(data / "chars74k" / "EnglishImg.tgz"), "DESCBENCH_DATA"):
        assert advice in str(error.value)


def test_chars74k_from_the_matlab_list(data):
    names = [f"GoodImg/Bmp/Sample{label:03}/img{label:03}-{n:05}" for n in range(30) for label in range(1, 63)]
    (data / "chars74k/English/Img").mkdir(parents=True)
    training = np.zeros((930, 3), np.uint16)
    training[:310, 0], training[:310, 1], training[:, 2] = np.arange(1, 311), np.arange(311, 621), np.arange(1, 931)
    test = np.tile(np.arange(931, 1861)[:, None], 3)
    labels = np.tile(np.arange(1, 63), 30)[:, None]
    listing = data / "chars74k/Lists/English/Img/lists.mat"
    save_structs(listing, ALLnames=np.array(names), ALLlabels=labels, TRNind=training, TSTind=test)
    part = create("dataset", "chars74k", per_class=5, draw=2).load("train")
    assert (len(part.samples), part.standard) == (310, "Chars74K-5")
    assert (part.samples[10].id, part.samples[10].label) == (f"English/Img/{names[320]}.png", "A")
    assert create("dataset", "chars74k").load("test").samples[-1].id == f"English/Img/{names[-1]}.png"
    listing.write_text("<html>")
    with pytest.raises(InputError, match=r"lists\.mat is damaged"):
        load_split("chars74k")


@pytest.mark.parametrize(("subset", "folder", "run"), [("handwritten", "Hnd/Img", 1), ("font", "Fnt", 4)])
def test_chars74k_subsets_hold_out_whole_writers_and_fonts(data, subset, folder, run):
    for label in (1, 62):
        for number in range(1, 17):
            write(data / f"chars74k/English/{folder}/Sample{label:03}/img{label:03}-{number:03}.png", [[label, number]])
    split = load_split(f"chars74k[subset={subset}]")
    assert Counter(sample.label for sample in split.test) == {"0": 4, "z": 4}
    assert (len({sample.group for sample in split.test}), split.standard) == (4 // run, None)


def test_iiit5k_partial_and_whole(data):
    folder, picture = data / "iiit5k/IIIT5K", np.arange(120).reshape(10, 12)

    def add(part):
        write(folder / part / "7_1.png", picture)
        boxes = np.array([[1, 2, 3, 4], [6, 1, 4, 8]], np.float32)
        save_structs(folder / f"{part}CharBound.mat", ImgName=f"{part}/7_1.png", chars="a1", charBB=boxes)

    add("train")
    with pytest.raises(InputError, match=r"testCharBound\.mat.*training part only"):
        load_split("iiit5k")
    assert len(load_split("synthetic[size=124]", ["iiit5k"]).folds[0].train) == 2
    add("test")
    first, _ = load_split("iiit5k").test
    assert (first.id, first.label) == ("test/7_1.png#1", "a")
    assert np.array_equal(first.pixels(), picture[1:6, :4])
    lexicon = np.array(["A1", "B"], object)
    save_structs(
        folder / "testdata.mat", ImgName="test/7_1.png", GroundTruth="A1", smallLexi=lexicon, mediumLexi=lexicon
    )
    assert read_words(folder / "testdata.mat")[0].small_lexicon == ("A1", "B")


@needs_data("chars74k")
def test_the_official_chars74k_lists():
    split = load_split("chars74k")
    (fold,) = split.folds
    assert Counter(s.label for s in fold.train) == Counter(s.label for s in fold.test) == dict.fromkeys(CLASSES, 15)
    assert all(f"Sample{CLASSES.index(s.label) + 1:03}" in s.id for s in [*fold.train, *fold.test])
    assert (split.standard, split.facts["identical_across_sides"]) == ("Chars74K-15", 1)
    smaller = create("dataset", "chars74k", per_class=7, draw=3).load("train").samples
    assert Counter(sample.label for sample in smaller) == dict.fromkeys(CLASSES, 7)
    assert load_split("chars74k", ["chars74k", "synthetic[size=124]"]).standard is None


@needs_data("icdar2003/SceneTrialTrain")
def test_icdar2003_counts_and_scenes():
    train, test = map(create("dataset", "icdar2003").load, ("train", "test"))
    assert (len(train.samples), len(test.samples), test.standard) == (6113, 5379, "ICDAR03-CH")
    assert train.samples[0].group == "icdar2003/apanar_06.08.2002/IMG_1261.JPG"
    assert not {sample.id for sample in train.samples} & {sample.id for sample in test.samples}


@needs_data("svt")
@needs_data("iiit5k")
def test_svt_char_and_iiit5k_counts():
    samples = create("dataset", "svt-char").load("test").samples
    assert (len(samples), len({sample.label for sample in samples})) == (3796, 51)
    assert all(min(sample.window[2:]) > 0 for sample in samples)
    assert len(create("dataset", "iiit5k").load("train").samples) == 9678


def test_the_documented_plugin_runs(data, tmp_path):
    code = (ROOT / "docs/data.md").read_text("utf-8").split("```python")[1].split("```")[0]
    (tmp_path / "signs.py").write_text(code)
    for number, name in enumerate(("train/a_1", "train/b_1", "test/a_2")):
        write(data / f"signs/{name}.png", [[number]])
    shown = json.loads(cli("data", "show", "signs", "--plugin", tmp_path / "signs.py", "--json").stdout)
    assert [(part["labels"], part["groups"]) for part in shown["parts"]] == [({"a": 1, "b": 1}, 1), ({"a": 1}, 1)]
