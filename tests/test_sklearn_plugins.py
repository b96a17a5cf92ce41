import sys

import numpy as np
import pytest
from support import shape_samples

import descbench
from descbench import archive
from descbench.recipe import load_recipe
from descbench_builtin.numerics.sklearn_state import SAVEABLE, flatten, listed_class, rebuild

LABELS = np.arange(36) % 3
VECTORS = (np.random.default_rng(0).random((36, 6)) + 2 * np.eye(6)[LABELS]).astype(np.float32)
SMALL = {"n_estimators": 3, "max_iter": 5, "n_components": 1, "n_quantiles": 9, "k": 3, "min_samples_leaf": 2}


def fitted(kind="classifier", labels=LABELS, **values):
    stage = descbench.create(kind, "sklearn", **values)
    training = descbench.Training(labels, "abc", np.arange(len(labels)), np.ones(len(labels), bool))
    stage.fit(VECTORS if kind == "classifier" else descbench.Rows.of(VECTORS), training)
    return stage


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", SAVEABLE)
def test_every_listed_estimator_is_rebuilt_exactly(name, n_classes):
    inner = [listed_class("RidgeClassifier")()] if name.startswith("OneVs") else []
    estimator = listed_class(name)(*inner)
    settings = SMALL | ({"algorithm": "brute"} if name == "KNeighborsClassifier" else {})
    settings |= {"n_components": 2} if name == "PolynomialCountSketch" else {}
    estimator.set_params(**{key: value for key, value in settings.items() if key in estimator.get_params()})
    copy = rebuild(archive.loads(archive.dumps(flatten(estimator.fit(VECTORS, LABELS % n_classes)))))
    uses = [use for use in ("predict", "predict_proba", "decision_function", "transform") if hasattr(estimator, use)]
    assert uses
    for use in uses:
        assert np.allclose(getattr(copy, use)(VECTORS), getattr(estimator, use)(VECTORS), atol=1e-6)


@pytest.mark.parametrize(
    "values",
    [
        {"estimator": "LogisticRegression", "max_iter": 500},
        {"estimator": "sklearn.svm.SVC", "decision_function_shape": "ovo"},
        {"estimator": "KNeighborsClassifier"},
        {"estimator": "BaggingClassifier", "params": {"estimator": {"use": "DecisionTreeClassifier", "max_depth": 2}}},
        {"estimator": "CalibratedClassifierCV", "method": "isotonic"},
    ],
)
def test_classifiers_learn_are_seeded_and_survive_saving(values):
    stage = fitted(**values)
    scores = archive.loads(archive.dumps(stage)).predict(VECTORS)
    assert stage.unsaveable() is None and stage.digest == fitted(**values).digest
    assert (scores.argmax(axis=1) == LABELS).all() and np.allclose(scores.sum(axis=1), 1)


@pytest.mark.parametrize("labels", [np.minimum(LABELS, 1) * 2, np.ones_like(LABELS)])
def test_classes_that_a_fold_lacks_score_nothing(labels):
    scores = fitted(labels=labels).predict(VECTORS)
    assert (scores.argmax(axis=1) == labels).all()
    assert not np.delete(scores, np.unique(labels), axis=1).any()


def test_a_transformer_is_an_encoder():
    stage = fitted("encoder", estimator="MinMaxScaler", feature_range=[-1, 1])
    assert np.allclose(stage.transform(descbench.Rows.of(VECTORS)).values.min(axis=0), -1)


def test_an_estimators_parameters_are_set_like_the_stages():
    recipe = load_recipe("hog[classifier=sklearn,sklearn.estimator=SVC,sklearn.C=3]")
    assert recipe.classifier.clone().values == {"estimator": "SVC", "params": {"C": 3}}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"estimator": "RandomForest"}, "Did you mean RandomForestClassifier"),
        ({"estimator": "SVC", "gama": 1}, "Did you mean gamma"),
        ({"estimator": "SVC", "C": -1}, "'C' parameter"),
        ({"estimator": "PCA"}, "has no `predict`"),
        ({"estimator": "OneVsRestClassifier"}, "missing 1 required"),
    ],
)
def test_mistakes_are_refused_before_fitting(values, message):
    with pytest.raises(descbench.InputError, match=message):
        descbench.create("classifier", "sklearn", **values)


@pytest.mark.parametrize(
    "options", ["estimator=LabelSpreading,kernel=knn", "estimator=KNeighborsClassifier,algorithm=kd_tree"]
)
def test_an_unsaveable_estimator_says_so_and_still_runs(options):
    recipe = load_recipe(f"hog[classifier=sklearn[{options}]]")
    assert "without pickle" in recipe.classifier.unsaveable()
    samples = shape_samples(8)
    assert descbench.fit(recipe, samples).predict(samples).predicted == [sample.label for sample in samples]


def test_a_stored_name_is_never_imported(tmp_path, monkeypatch):
    source = "from sklearn.neighbors import NearestCentroid\nclass Mine(NearestCentroid): pass"
    (tmp_path / "my_estimators.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    stage = fitted()
    stage.estimator, stage.fitted_ = "my_estimators.Mine", ["object", ["my_estimators.Mine", None]]
    loaded = archive.loads(archive.dumps(stage))
    loaded.validate()
    with pytest.raises(descbench.InputError, match="does not load"):
        loaded.predict(VECTORS)
    assert "my_estimators" not in sys.modules
    assert (fitted(estimator="my_estimators.Mine").predict(VECTORS).argmax(axis=1) == LABELS).all()


def test_another_version_of_scikit_learn_is_refused():
    stage = fitted()
    stage.version_ = "1.0.0"
    with pytest.raises(descbench.InputError, match=r"scikit-learn 1\.0\.0"):
        stage.predict(VECTORS)
