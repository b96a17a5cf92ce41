"""Users' folders and manifests, and their export."""

import csv
import io
import itertools
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import cli

import descbench
from descbench import InputError
from descbench.data.loading import image_samples, load_split, load_training
from descbench.runner import Runner

LABELS = ["a", "A", "01", "1", "NA", ",", '"', ";", "é", " ", "="]
_seeds = itertools.count()


def write(*paths):
    """A different picture at each path under the working folder."""
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(next(_seeds)).integers(0, 256, (8, 10), np.uint8)).save(path)


def manifest(text, name="m.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def rows_of(dataset):
    return load_split(dataset, needs_training=False).test


def test_a_folder_ignores_clutter():
    write("d/a/1.PNG", "d/a/deeper/2.Jpg", "d/ಕ/ü.bmp", "d/e\u0301/1.tif", "d/é/2.pgm", "d/preview.png")
    write("d/a/.ipynb_checkpoints/1.png", "d/__MACOSX/a/1.png", "d/a/._1.png")
    for name in ("d/.DS_Store", "d/a/Thumbs.db", "d/a/README", "d/README.md"):
        Path(name).write_text("clutter")
    Path("d/empty").mkdir()
    Path("d/a/loop").symlink_to(Path("d").absolute())
    split = load_training(["d"])
    assert sorted(sample.label for sample in split.folds[0].train) == ["a", "a", "é", "é", "ಕ"]
    assert split.notes == ["Left out 1 image outside the class folders, such as preview.png."]
    assert len(image_samples(["d"])) == 6


@pytest.mark.parametrize(
    ("sides", "trained", "tested"),
    [
        (("Train", "Test"), {"Train"}, "Test"),
        (("train", "val"), {"train"}, "val"),
        (("train", "val", "test"), {"train", "val"}, "test"),
    ],
)
def test_names_of_sides(sides, trained, tested):
    write(*(f"d/{side}/{label}/1.png" for side in sides for label in "ab"))
    (fold,) = load_split("d").folds
    assert {sample.id.split("/")[0] for sample in fold.train} == trained
    assert [sample.id for sample in fold.test] == [f"{tested}/a/1.png", f"{tested}/b/1.png"]
    assert len(load_training(["d"]).folds[0].train) == len(fold.train)


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        ((), "empty"),
        (("d/1.png",), "no class folders"),
        (("d/train/1.png", "d/test/1.png"), "no class folders"),
        (("d/a/1.png", "d/a/2.png"), "only one class"),
        (("d/train/a/1.png", "d/test/a/1.png"), "only one class"),
        (("d/inner/a/1.png", "d/inner/b/1.png"), "Did you mean d.inner"),
        (("d/a/1.png", "d/b/1.png"), "Too few"),
        (("d/test/a/1.png", "d/test/b/1.png"), "--train"),
    ],
)
def test_an_unusable_folder_names_the_cause(paths, cause):
    Path("d").mkdir()
    write(*paths)
    with pytest.raises(InputError, match=cause):
        load_split("d")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_manifests_from_spreadsheets(encoding, delimiter):
    write(*(f"ü/{number}.png" for number in range(len(LABELS))))
    text = io.StringIO()
    body = [[label, f"ü\\{number}.png", "North"] for number, label in enumerate(LABELS)]
    rows = [["Plates, 2024", "", ""], [], ["LABEL", "Path", "Site"], *body[:3], ["", "", ""], *body[3:], []]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    samples = rows_of(manifest(text.getvalue().encode(encoding)))
    assert [sample.label for sample in samples] == LABELS
    assert (samples[0].id, samples[0].extra) == ("ü\\0.png", {"Site": "North"})


def test_any_script_and_either_spelling():
    write("e\u0301.png", "2.png", "3.png")
    samples = rows_of(manifest("path, label\né.png, e\u0301\n2.png, é\n3.png, ಅ\n"))
    assert [sample.label for sample in samples] == ["é", "é", "ಅ"]
    assert load_split("m.csv", scoring="case-folded").merges == {"case-folded": {}}
    with pytest.raises(InputError, match="Choose from: case-folded, exact"):
        load_split("m.csv", scoring="look-alikes")


def test_boxes_are_numbered_and_clipped():
    write("s.png")
    samples = rows_of(manifest("path;label;x;y;width;height\ns.png;a;1;2;3,0;4.0\ns.png;b;-2;5;6;9\ns.png;c;;;;\n"))
    assert [sample.id for sample in samples] == ["s.png#1", "s.png#2", "s.png#3"]
    whole = samples[2].pixels()
    assert np.array_equal(samples[0].pixels(), whole[2:6, 1:4])
    assert np.array_equal(samples[1].pixels(), whole[5:, :4])


def test_a_lexicon_makes_a_word_set(shapes):
    write("w.png")
    name = manifest(f"path,label,split,lexicon\nw.png,bar,test,bar  pub bar {' '.join(map(str, range(50_000)))}\n")
    with pytest.raises(InputError, match="--train"):
        load_split(name)
    split = load_split(name, [str(shapes)])
    assert (split.task, split.notes) == ("words", [])
    assert split.test[0].extra["lexicon"][:3] == ("bar", "pub", "0")
    with pytest.raises(InputError, match="not characters"):
        load_split(str(shapes), [f"{name}[part=test]"])
    assert load_split(manifest("path,label\nw.png,pub\n"), [str(shapes)], task="words").notes == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("file,class\n1.png,a\n", "no header .* 'file,class'"),
        (b"PK\x03\x04\x14\0\0\0", "not text"),
        ("path,label\n1.png,、\n".encode("shift-jis"), "not text"),
        ("path,label\n", "no rows"),
        ("path,label,Label\n1.png,a,b\n", "two columns"),
        ("path,label,x,y\n1.png,a,1,1\n", "lacks the column width"),
        ("path,label\n1.png,a,b\n2.png,,\n", "(?s)line 2: more cells.*line 3: the label is empty"),
        ('path,label\n1.png,"\n2.png,"\n', "line 2: a quoted cell"),
        ('path,label\n1.png,"\n2.png,b\n', "line 2: the quotes"),
        ("path,label,split\n1.png,a,tset\n", "'tset'"),
        ("path,label,x,y,width,height\n1.png,a,0.5,0.5,0.1,0.2\n", "in pixels"),
        ("path,label,x,y,width,height\n1.png,a,1,nan,2,2\n", "y is 'nan'"),
        ("path;label;x;y;width;height\n1.png;a;1.024;1;2;2\n", "thousands"),
    ],
)
def test_a_bad_manifest_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        load_split(manifest(text))


def test_unreadable_images_are_listed_at_once_or_skipped():
    write(*(f"{number}.png" for number in range(6)))
    os.truncate("3.png", 100)
    Path("4.png").write_text("<html>")
    rows = ["0.png,a,train", "1.png,b,train", "2.png,a,test", "3.png,a,train", "4.png,b,test", "gone.png,a,test"]
    name = manifest("\n".join(["path,label,split,x,y,width,height", *rows, "5.png,a,test,50,0,4,4"]))
    with pytest.raises(InputError) as error:
        load_split(name)
    for file, line in (("3.png", 5), ("4.png", 6), ("gone.png", 7), ("5.png#1", 8)):
        assert f"{file} (m.csv, line {line})" in str(error.value)
    split = load_split(name, skip_unreadable=True)
    assert [sample.id for sample in split.test] == ["2.png"]
    assert split.facts["skipped"] == len(split.facts["skipped_images"]) == 4
    assert "Skipped 4 unreadable images." in split.notes


def test_verdicts_are_remembered_by_content(monkeypatch):
    write(*(f"d/{label}/{number}.png" for label in "ab" for number in range(4)))
    runner = Runner(memory=10)
    load_split("d", runner=runner)
    with monkeypatch.context() as patched:
        patched.setattr(descbench.Sample, "decoded", lambda _: pytest.fail("decoded again"))
        load_split("d", runner=runner)
    status = Path("d/a/0.png").stat()
    Path("d/a/0.png").write_bytes(bytes(status.st_size))
    os.utime("d/a/0.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InputError, match="1 image cannot be read"):
        load_split("d", runner=runner)


def test_a_given_split_counts_its_flaws():
    write("0.png", "1.png", "2.png")
    with Image.open("0.png") as image:
        image.convert("RGB").save("copy.bmp")
    rows = "path,label,split,group\n0.png,a,train,\n1.png,b,train,g\ncopy.bmp,a,test,\n2.png,c,test,g\n"
    split = load_split(manifest(rows))
    flaws = ("identical_across_sides", "grouped_across_sides", "classes_not_in_training")
    assert [split.facts[flaw] for flaw in flaws] == [1, 1, 1]
    assert len(split.notes) == 3


def test_export_reads_back_and_keeps_ids():
    write("s.png")
    labels = ["../x", "=1+1", "a", "A", '"']
    with Path("m.csv").open("w", newline="") as file:
        rows = [["s.png", label, "test" if n > 2 else "train", "g", "N", n, 0, 3, 4] for n, label in enumerate(labels)]
        csv.writer(file).writerows([["path", "label", "split", "group", "site", "x", "y", "width", "height"], *rows])
    cli("data", "export", "m.csv", "--out", "out")
    (before,), (after,) = load_split("m.csv").folds, load_split("out/manifest.csv").folds
    for old, new in zip([*before.train, *before.test], [*after.train, *after.test], strict=True):
        assert (new.label, new.group, new.extra) == (old.label, old.group, {"sample": old.id, "site": "N"})
        assert np.array_equal(old.pixels(), new.pixels())
    assert sorted(path.name for path in Path("out/images").iterdir()) == [
        f"00000{number}.png" for number in range(1, 6)
    ]
    assert "'=1+1" in Path("out/manifest.csv").read_text()
    assert "not empty" in cli("data", "export", "m.csv", "--out", "out", status=2).stderr


def test_show_counts_the_classes(shapes):
    parts = json.loads(cli("data", "show", shapes, "--json").stdout)["parts"]
    assert [(part["part"], part["labels"]["ring"]) for part in parts] == [("train", 10), ("test", 6)]
