import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import ROOT, shape_samples

import descbench


def arrays(per_class, seed=0):
    samples = shape_samples(per_class, seed)
    return [sample.pixels() for sample in samples], [sample.label for sample in samples]


def test_a_comparison_converts_displays_saves_and_loads(tmp_path):
    comparison = descbench.compare(["pixels", "hog"], *arrays(6), test=arrays(3, seed=1), jobs=1)
    assert list(comparison.to_frame()["method"]) == ["pixels", "hog"]
    assert "pixels" in repr(comparison) and "pixels" in comparison._repr_html_()
    comparison.save(tmp_path)
    loaded = descbench.Comparison.load(tmp_path, tmp_path)
    assert loaded.results == comparison.results
    np.testing.assert_array_equal(*(each.results[0].predictions.answers.scores for each in (loaded, comparison)))


def test_a_function_from_a_notebook_is_recomputed_when_a_global_that_it_reads_changes():
    script = """if True:
        import descbench, sys
        sys.path.append(sys.argv[1])
        from test_api import arrays
        GAIN = 1
        @descbench.descriptor
        def rows(image): return image[::4, ::4].ravel() * GAIN
        for GAIN in (1, 1, 0):
            [result] = descbench.compare(rows, *arrays(8), jobs=1).results
            print(result.cached, result.metrics["accuracy"] > 0.6)
    """
    done = subprocess.run([sys.executable, "-c", script, ROOT / "tests"], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["False True", "True True", "False False"], done.stderr


def test_a_method_is_a_scikit_learn_estimator_with_labels_of_any_type():
    images, names = arrays(6)
    labels = np.array([{"bar": 10, "cross": 2, "ring": 1}[name] for name in names])
    estimator = clone(descbench.Estimator("hog[classifier=knn]"))
    assert cross_val_score(make_pipeline(FunctionTransformer(), estimator), images, labels, cv=3).mean() > 0.9
    estimator.fit(images, labels)
    np.testing.assert_array_equal(estimator.predict(images), labels)
    np.testing.assert_array_equal(estimator.classes_[estimator.predict_proba(images).argmax(axis=1)], labels)
    assert estimator.transform(images).shape == (18, estimator.model_.pipeline.vector_length)


def test_describe_gives_global_or_local_rows():
    images, _ = arrays(1)
    assert len(descbench.describe("hog", images).values) == 3
    local = descbench.describe("sift", images, detector="dense")
    assert local.values.shape[1] == 128 and (local.counts > 1).all()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_in_the_docs_run(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    done = subprocess.run([sys.executable, "-c", "\n".join(blocks)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: descbench.compare("hog", dataset="synthetic", folds=3), "go with arrays"),
        (lambda: descbench.compare("hog", jobs=0), "at least 1"),
        (lambda: descbench.train("hog", arrays(1)[0], ["a", None, "b"]), "Image 1 has no label"),
        (lambda: descbench.describe("hog", np.zeros((20, 20, 3))), "one colour image"),
    ],
)
def test_input_that_could_be_misread_is_refused(call, message):
    with pytest.raises(descbench.InputError, match=message):
        call()
