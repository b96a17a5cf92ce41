"""The words task, its lexicons and data sets, and whole readers."""

import json
import os
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import cli, needs_data, shape_samples

import descbench
from descbench import Answers, ArraySource, Fold, InputError, Sample, Split
from descbench.data.loading import load_split
from descbench_builtin.datasets.glyphs import text_mask
from descbench_builtin.readers.background import BACKGROUND, background_samples
from descbench_builtin.readers.candidates import levelled, overlaps, propose
from descbench_builtin.readers.lexicon import Pattern, WordList, parse_lexicon
from descbench_builtin.readers.tesseract import Tesseract
from descbench_builtin.readers.text_line import text_line
from descbench_builtin.readers.training_words import inked_words

needs_tesseract = pytest.mark.skipif(bool(Tesseract.unavailable()), reason="tesseract is not installed")
LETTERS = "AEKLRT47"
ODD_SHAPES = [(1, 1), (1, 900), (900, 1), (2, 3, 3), (40, 120)]


def printed(text, lexicon=None):
    pixels = 230 - (np.pad(text_mask(text, "DejaVuSans-Bold", 36, spacing=0.05)[0], 4) * 0.8).astype(np.uint8)
    return Sample(text, ArraySource(pixels), text, extra={"lexicon": lexicon})


def turned(sample, angle):
    pixels = descbench.create("condition", "rotate", angle=angle).apply(sample, np.random.default_rng(0), "words")
    return replace(sample, source=ArraySource(pixels))


def texts(count, seed):
    return ["".join(word) for word in np.random.default_rng(seed).choice(list(LETTERS), (count, 5))]


def split_of(labels, lexicon=None, scoring="exact"):
    blank = ArraySource(np.zeros((1, 1), np.uint8))
    samples = [Sample(str(at), blank, label, extra={"lexicon": lexicon}) for at, label in enumerate(labels)]
    return Split("words", [Fold([], samples)], "words", scoring=scoring)


@pytest.fixture(scope="module", params=["hog[reader=plex]", "hog[reader=phan]", "word-reader[words=9000,width=60]"])
def model(request):
    """Fitted on word labels alone."""
    return descbench.fit(request.param, [printed(text) for text in texts(40, 0)])


def test_readers_read_with_a_list_a_pattern_or_nothing(model):
    words = texts(12, 1)
    for lexicon, needed in ((WordList.of([*words, *texts(300, 2)]), 12), (Pattern("?????"), 10), (None, 9)):
        answers = model.predict([printed(word, lexicon) for word in words])
        assert sum(map(str.__eq__, answers.predicted, words)) >= needed
        assert ((answers.score >= 0) & (answers.score <= 1)).all()


def test_words_are_read_at_any_orientation(model):
    if model.reader.name == "plex":
        pytest.skip("PLEX is for level words")
    words = texts(12, 1)
    samples = [turned(printed(word, (*words, *texts(38, 2))), 31 * at) for at, word in enumerate(words)]
    assert sum(map(str.__eq__, model.predict(samples).predicted, words)) >= 11


def test_an_invariant_descriptor_reads_upturned_words_from_one_view():
    model = descbench.fit("chog-plus[reader=phan,upside_down=false,phan.crops=600]", [printed(t) for t in texts(40, 0)])
    words = texts(12, 1)
    samples = [turned(printed(word, (*words, *texts(38, 2))), 180) for word in words]
    assert sum(map(str.__eq__, model.predict(samples).predicted, words)) >= 10


def test_an_answer_depends_on_neither_its_batch_nor_the_lexicons_order_and_survives_saving(model, tmp_path):
    words = texts(4, 3)
    together = model.predict([printed(word, words) for word in words])
    descbench.save_model(model, tmp_path / "reader.model")
    alone = descbench.load_model(tmp_path / "reader.model").predict([printed(words[2], words[::-1])])
    assert (alone.predicted[0], alone.score[0]) == (together.predicted[2], pytest.approx(together.score[2], abs=1e-4))


@pytest.mark.parametrize("lexicon", [None, ("KALE", "?!"), Pattern("AA99")])
def test_flat_and_odd_crops_get_an_answer_of_low_confidence(model, lexicon):
    noise = np.random.default_rng(0).integers(256, size=900 * 6, dtype=np.uint8)
    crops = [np.resize(values, shape) for shape in ODD_SHAPES for values in (noise, noise[:1])]
    answers = model.predict([Sample("", ArraySource(crop), extra={"lexicon": lexicon}) for crop in crops])
    assert len(answers.predicted) == len(crops) and answers.score[-1] < 0.5


@pytest.mark.parametrize("method", ["hog[reader=plex]", "word-reader[words=3000,width=20]"])
def test_a_script_that_no_font_has_can_be_learnt_from_single_characters(method):
    names = {"bar": "丨", "cross": "十", "ring": "口"}
    samples = [replace(sample, label=names[sample.label]) for sample in shape_samples(6)]
    (text,) = descbench.fit(method, samples).predict([replace(samples[0], extra={"lexicon": ("丨", "十口")})]).predicted
    assert text == "丨"


@pytest.mark.parametrize("angle", [0, 20, 75, 90, 140])
def test_the_text_line_is_found_at_any_angle(angle):
    word = printed("MARKET")
    line = text_line(turned(word, angle).pixels())
    assert abs(np.sin(line.angle + np.radians(angle))) < 0.06
    assert (line.height, line.length) == pytest.approx(word.pixels().shape, rel=0.2)


def test_each_letter_has_a_candidate_in_either_polarity():
    mask, boxes = text_mask("Bright4", "DejaVuSans", 44)
    truth = (np.array(boxes) + [4, 4, 0, 0]) * 48 / (len(mask) + 8)  # noqa: RUF005
    for pixels in (np.pad(mask, 4), ~np.pad(mask, 4)):
        found = propose(levelled(pixels), 50)
        assert len(found) <= 50
        assert overlaps(np.vstack([truth, found]))[: len(truth), len(truth) :].max(axis=1).min() > 0.5


def test_characters_of_one_word_are_put_together_in_order():
    source = printed("RATE").source
    boxes = text_mask("RATE", "DejaVuSans-Bold", 36, spacing=0.05)[1]
    letters = [Sample(f"w#{8 + at}", source, "RATE"[at], "w", box) for at, box in enumerate(boxes)]
    assert sorted(word.text for word in inked_words([*letters[::-1], printed("K")])) == ["K", "RATE"]


def test_background_windows_avoid_a_scenes_text():
    pixels = np.zeros((200, 300), np.uint8)
    pixels[50:120, 40:200] = 255
    scene = Sample("scene", ArraySource(pixels), extra={"boxes": [(40, 50, 160, 70)]})
    made = background_samples([scene, *shape_samples(2)], 80, 0)
    windows = [sample for sample in made if sample.source is scene.source]
    assert len(made) == 80 and {sample.label for sample in made} == {BACKGROUND}
    assert windows and not any(sample.pixels().any() for sample in windows)
    assert all(sample.pixels().size for sample in pickle.loads(pickle.dumps(made)))


@pytest.mark.parametrize(("scoring", "right"), [("exact", [0, 0, 1, 0]), ("loose", [1, 1, 1, 0])])
def test_scoring(scoring, right):
    task, split = descbench.create("task", "words"), split_of(["Café", "JOE'S bar", "Ñu", "abcd"], scoring=scoring)
    answers = Answers(["CAFE", "joesbar", "N\u0303u", "abc"], np.ones(4, np.float32))
    predictions = task.judge(task.pose(split), split.test, answers)
    figures = task.summarise(predictions)
    assert predictions.correct.tolist() == right
    assert (figures["accuracy"], figures["loose_accuracy"]) == (np.mean(right), 0.75)
    assert scoring == "exact" or figures["edit_similarity"] == 3.75 / 4


def test_lexicons_are_posed_and_missing_words_noted():
    split = split_of(["b", "a", "b"], ("b", "c"))
    own, full, none = (descbench.create("task", "words", lexicon=each).pose(split) for each in ("own", "full", "none"))
    assert own.test[0].extra["lexicon"].words == ["b", "c"] and "'a'" in own.notes[0]
    assert full.test[0].extra["lexicon"] is full.test[2].extra["lexicon"]
    assert full.test[0].extra["lexicon"].words == ["a", "b"] and not full.notes
    assert none.test[0].extra["lexicon"] is None


def test_lexicons_in_another_case_than_the_labels_make_scoring_loose():
    posed = descbench.create("task", "words").pose(split_of(["Hotel", "INN"], ("hotel", "inn")))
    assert posed.scoring == "loose" and "loose" in posed.notes[0]


def test_word_list_files(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffNew  York \r\n\r\ncafe\u0301\r\nSmith, John\r\ncafé".encode())
    assert parse_lexicon(str(tmp_path / "words.txt")).words == ["New York", "Smith, John", "café"]
    assert parse_lexicon("AA99 AAA|9999").forms == ["9999", "AA99 AAA"]
    with pytest.raises(InputError, match="own, full, none"):
        parse_lexicon("ful")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "is empty"),
        (b"caf\xe9\n", "not UTF-8"),
        (b"one two three", "line 1"),
        (b"one\ntwo,17\n", "line 2"),
        (b"one\t3\ntwo\t4\n", "line 1"),
        (b"a\n" + b"b" * 101, "line 2"),
    ],
)
def test_bad_word_lists_are_refused(tmp_path, content, message):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        descbench.create("task", "words", lexicon=str(tmp_path / "words.txt"))


def test_a_character_method_reads_a_manifest_of_plates_from_the_command_line(tmp_path):
    rows = ["path,label,split"]
    for number, text in enumerate(f"{a}{b}{c}" for a in ("AK", "LE", "RT", "TA") for b in ("47", "74") for c in "EKLR"):
        Image.fromarray(printed(text).pixels()).save(tmp_path / f"{text}.png")
        rows.append(f"{text}.png,{text},{'train' if number % 5 else 'test'}")
    (tmp_path / "plates.csv").write_text("\n".join(rows))
    options = ("--task", "words", "--lexicon", "AA99A", "-j", 1, "--out", tmp_path / "out")
    cli("run", "hog", "--dataset", tmp_path / "plates.csv", *options)
    (result,) = json.loads((tmp_path / "out/results.json").read_text())["results"]
    assert (result["task"], result["n_test"], result["metrics"]["accuracy"]) == ("words", 7, 1)


@needs_tesseract
def test_tesseract_reads_words_and_characters():
    lexicons = [None, ("Marker", "Basket"), Pattern("aaa-aaa")]
    flat = Sample("", ArraySource(np.zeros((1, 1), np.uint8)))
    model = descbench.fit("tesseract", [])
    answers = model.predict([flat, *(printed("MARKET", lexicon) for lexicon in lexicons)])
    assert answers.predicted[1:] == ["MARKET", "Marker", "mar-ket"]
    model = replace(model, reader=model.reader.for_task("characters"))
    assert model.predict([printed("R"), printed("4")]).predicted == ["R", "4"]
    with pytest.raises(InputError, match="lacks the language 'elvish'"):
        descbench.fit("tesseract[language=elvish]", [])


def test_tesseract_says_why_it_cannot_run(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install tesseract-ocr" in Tesseract.unavailable()


def test_synthetic_words_are_in_their_lexicons():
    test = load_split("synthetic-words[size=20]").test
    assert len(test) == 10 and all(sample.label.upper() in sample.extra["lexicon"] for sample in test)


@pytest.mark.parametrize(
    ("name", "folder", "part", "count"),
    [
        ("svt-words", "svt", "test", 647),
        ("svt-words", "svt", "train", 257),
        ("icdar2003-words", "icdar2003/SceneTrialTrain", "train", 936),
        ("iiit5k-words", "iiit5k", "train", 2000),
        ("ic03-860", "ic03-860", "test", 860),
        ("svt-perspective", "svt-perspective", "test", 645),
    ],
)
def test_public_word_sets(name, folder, part, count):
    if needs_data(folder).args[0]:
        pytest.skip(f"{folder} is not in DESCBENCH_DATA")
    samples = descbench.create("dataset", name).load(part).samples
    posed = descbench.create("task", "words").pose(Split(name, [Fold([], samples)], "words", scoring="loose"))
    assert len({sample.id for sample in samples}) == count and not posed.notes


@needs_data("svt-perspective")
@needs_data("svt")
def test_training_on_the_same_signs_is_refused():
    with pytest.raises(InputError, match="share a source"):
        load_split("svt-perspective", ["svt-words[part=test]"])


@needs_data("svt")
@needs_data("chars74k")
def test_a_public_set_trains_on_character_sets_or_else_on_its_own_words(tmp_path, monkeypatch):
    (tmp_path / "svt").symlink_to(Path(os.environ["DESCBENCH_DATA"]) / "svt")
    chars74k = Path(os.environ["DESCBENCH_DATA"]) / "chars74k"
    monkeypatch.setenv("DESCBENCH_DATA", str(tmp_path))
    split = load_split("svt-words")
    assert (len(split.folds[0].train), split.scoring, split.standard) == (257, "loose", "SVT-50")
    (tmp_path / "chars74k").symlink_to(chars74k)
    assert len(load_split("svt-words").folds[0].train) == 930


def test_iiit5k_words_join_their_lexicons_by_name(tmp_path, monkeypatch):
    from scipy.io import savemat

    def structs(fields, *rows):
        return {"listed": np.array(list(rows), [(field, object) for field in fields.split()])}

    (folder := tmp_path / "iiit5k/IIIT5K/test").mkdir(parents=True)
    bounds = [(f"test/{text}_1.png", text, np.ones((2, 4))) for text in ("Go", "up")]
    lists = [
        (name, text.upper(), np.array(["GO", "UP"], object), np.array([*"ABC"], object)) for name, text, _ in bounds
    ]
    savemat(folder.parent / "testCharBound.mat", structs("ImgName chars charBB", *bounds))
    savemat(folder.parent / "testdata.mat", structs("ImgName GroundTruth smallLexi mediumLexi", *lists[::-1]))
    monkeypatch.setenv("DESCBENCH_DATA", str(tmp_path))
    small, medium = (descbench.create("dataset", "iiit5k-words", lexicons=n).load("test") for n in ("small", "medium"))
    assert [(s.label, s.extra["lexicon"]) for s in small.samples] == [("Go", ("GO", "UP")), ("up", ("GO", "UP"))]
    assert medium.samples[0].extra["lexicon"] == ("A", "B", "C")
