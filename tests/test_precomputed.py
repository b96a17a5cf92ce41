import numpy as np
import pytest
from scipy.io import savemat

import descbench
from descbench.recipe import load_recipe

IDS = ["b/é 1.png", "=a.png#2", "c"]
FEATURES = np.array([[1.5, -2], [0.25, 1e3], [0, 7]])
CSV = "sample,f1,f2\nb/é 1.png,1.5,-2\n'=a.png#2,0.25,1e3\nc,0,7\n"


def rows_for(file, ids=IDS, **values):
    samples = [descbench.Sample(name, descbench.ArraySource(np.zeros((4, 4), np.uint8))) for name in ids]
    batch = descbench.create("preparation", "resize").prepare(samples)
    stage = descbench.create("descriptor", "precomputed", file=file, **values)
    return stage.describe(batch, descbench.create("detector", "whole").detect(batch))


def written(path, content):
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif path.suffix == ".mat":
        savemat(path, content)
    else:
        np.savez(path, **content)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.npz", {"sample": IDS, "features": FEATURES}),
        ("cells.mat", {"sample": np.array(IDS, object)[:, None], "features": FEATURES}),
        ("padded.mat", {"sample": IDS, "features": FEATURES}),
        ("rows.csv", CSV),
        ("european.csv", "sample;f1;f2\nb/é 1.png;1,5;-2\n=a.png#2;0,25;1000\nc;0;7\n"),
        ("joined.csv", ",label,f1,Sample,f2\n0,3,1.5,b/é 1.png,-2\n1,4,0.25,=a.png#2,1000\n2,5,0,c,7\n"),
    ],
)
def test_rows_are_joined_by_id(tmp_path, name, content):
    assert np.array_equal(rows_for(written(tmp_path / name, content), IDS[::-1]).values, FEATURES[::-1])


def test_local_rows(tmp_path):
    file = written(tmp_path / "rows.csv", "sample,f\na,1\nb,nan\nc,2\na,3\n")
    rows = rows_for(file, "abc", local=True)
    assert (rows.counts.tolist(), rows.values.ravel().tolist()) == ([2, 0, 1], [1, 3, 2])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.csv", "sample,f\nc,1\n", "no row for the sample 'b/é 1.png'"),
        ("rows.csv", CSV + "c,1,1\n", "several rows for 'c'"),
        ("rows.csv", CSV + "d,1\n", "line 5: 2 cells"),
        ("rows.csv", CSV + "d,1,\n", "line 5: '' is not a number"),
        ("rows.csv", CSV + "d,1,1e99\n", "'d' holds NaN or infinity"),
        ("rows.csv", "sample;f\nc;1,234\n", "'1,234' is not a number"),
        ("rows.csv", "c,1,2\n", "no header line"),
        ("rows.csv", "sample,label\nc,1\n", "column for each feature"),
        ("rows.npz", {"sample": IDS, "features": FEATURES.T}, r"3 ids and features of shape \(2, 3\)"),
        ("rows.npz", {"sample": np.array(IDS, object), "features": FEATURES}, r"numpy.array\(ids, str\)"),
        ("rows.mat", {"sample": IDS, "X": FEATURES}, "no array 'features'"),
        ("rows.mat", "not a MATLAB file", "-v7"),
    ],
)
def test_bad_files_are_explained(tmp_path, name, content, message):
    with pytest.raises(descbench.InputError, match=message):
        rows_for(written(tmp_path / name, content))


@pytest.mark.parametrize("role", ["augment=jitter", "search=turns"])
def test_altered_crops_are_refused(tmp_path, role):
    with pytest.raises(descbench.InputError, match="unaltered crops"):
        load_recipe(f"precomputed[file={written(tmp_path / 'rows.csv', CSV)},{role}]")


def test_the_files_content_is_part_of_the_cache_key(tmp_path):
    stage = descbench.create("descriptor", "precomputed", file=written(tmp_path / "rows.csv", CSV))
    before = stage.digest
    written(stage.file, CSV.replace("7", "8"))
    assert stage.digest != before
    assert [finding.status for finding in descbench.check(stage)] == ["skipped"]
