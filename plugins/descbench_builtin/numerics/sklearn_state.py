"""A fitted scikit-learn estimator as arrays and JSON values, and back.

Only the classes listed here are ever rebuilt: a stored name is a key into that list, never something to import. Each
container becomes a pair of its form and its content.
"""

import importlib
from typing import Any

import numpy as np

import descbench

_ESTIMATORS = {
    "calibration": "CalibratedClassifierCV",
    "cluster": "KMeans MiniBatchKMeans",
    "decomposition": "FactorAnalysis FastICA IncrementalPCA KernelPCA MiniBatchDictionaryLearning NMF PCA TruncatedSVD",
    "discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "dummy": "DummyClassifier",
    "ensemble": "AdaBoostClassifier BaggingClassifier ExtraTreesClassifier GradientBoostingClassifier "
    "HistGradientBoostingClassifier RandomForestClassifier",
    "feature_selection": "SelectKBest SelectPercentile VarianceThreshold",
    "kernel_approximation": "AdditiveChi2Sampler Nystroem PolynomialCountSketch RBFSampler SkewedChi2Sampler",
    "linear_model": "LogisticRegression Perceptron RidgeClassifier RidgeClassifierCV SGDClassifier",
    "multiclass": "OneVsOneClassifier OneVsRestClassifier",
    "naive_bayes": "BernoulliNB ComplementNB GaussianNB MultinomialNB",
    "neighbors": "KNeighborsClassifier NearestCentroid NeighborhoodComponentsAnalysis",
    "neural_network": "BernoulliRBM MLPClassifier",
    "preprocessing": "Binarizer MaxAbsScaler MinMaxScaler Normalizer PolynomialFeatures PowerTransformer "
    "QuantileTransformer RobustScaler StandardScaler",
    "random_projection": "GaussianRandomProjection",
    "svm": "LinearSVC NuSVC SVC",
    "tree": "DecisionTreeClassifier ExtraTreeClassifier",
}
_PARTS = {
    "_loss.link": "Interval HalfLogitLink LogitLink MultinomialLogit",
    "_loss.loss": "ExponentialLoss HalfBinomialLoss HalfMultinomialLoss",
    "calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "isotonic": "IsotonicRegression",
    "preprocessing": "KernelCenterer LabelBinarizer LabelEncoder",
    "tree": "DecisionTreeRegressor",
    "tree._tree": "Tree",
}
SAVEABLE = {name: module for module, names in _ESTIMATORS.items() for name in names.split()}
_LISTED = SAVEABLE | {name: module for module, names in _PARTS.items() for name in names.split()}
# Generators, optimisers, gradients and scoring functions, which only further fitting would need.
_FOR_FITTING = (
    "numpy.random",
    "_loss",
    "sklearn._loss._loss",
    "sklearn.linear_model._sgd_fast",
    "sklearn.neural_network._stochastic_optimizers",
)


class UnlistedError(TypeError):
    """The estimator holds something that cannot be stored."""


def listed_class(name: str) -> Any:
    if name not in _LISTED:
        raise descbench.InputError(f"The model holds a {name!r}, which descbench does not load. Train it again.")
    return getattr(importlib.import_module(f"sklearn.{_LISTED[name]}"), name)


def flatten(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float | np.generic):
        return value
    if isinstance(value, np.ndarray):
        return _flat_array(value)
    if type(value) in (list, tuple):
        return [type(value).__name__, [flatten(item) for item in value]]
    if type(value) is dict:
        return ["dict", [[flatten(key), flatten(item)] for key, item in value.items()]]
    name = type(value).__name__
    if type(value).__module__.startswith(_FOR_FITTING) or getattr(value, "__name__", "") == "f_classif":
        return None
    if name not in _LISTED or type(value) is not listed_class(name):
        raise UnlistedError(name)
    if name == "Tree":
        return ["tree", flatten(value.__reduce__()[1:])]
    return ["object", [name, flatten(value.__getstate__())]]


def _flat_array(array: descbench.Array) -> Any:
    if array.dtype.names:
        # Field by field, because the padding between fields holds leftover bytes that would change the digest.
        return ["records", [[field, array[field].copy()] for field in array.dtype.names]]
    if array.dtype == object:
        return ["objects", [list(array.shape), [flatten(item) for item in array.flat]]]
    return array


def rebuild(node: Any) -> Any:
    if not isinstance(node, list):
        return node
    match node:
        case "list", items:
            return [rebuild(item) for item in items]
        case "tuple", items:
            return tuple(map(rebuild, items))
        case "dict", pairs:
            return {rebuild(key): rebuild(item) for key, item in pairs}
        case "records", fields:
            # A field may itself be an array, as a tree node's set of categories is.
            layout = [(field, array.dtype, array.shape[1:]) for field, array in fields]
            return np.asarray(np.rec.fromarrays([array for _, array in fields], layout, shape=len(fields[0][1])))
        case "objects", [shape, items]:
            return np.fromiter(map(rebuild, items), object, len(items)).reshape(shape)
        case "tree", reduced:
            arguments, state = rebuild(reduced)
            return _with_state(listed_class("Tree")(*arguments), state)
        case "object", [name, state]:
            kind = listed_class(name)
            return _with_state(kind.__new__(kind), rebuild(state))
    raise descbench.InputError("The model's scikit-learn estimator is damaged. Train it again.")


def _with_state(blank: Any, state: dict[str, Any] | None) -> Any:
    if hasattr(blank, "__setstate__"):
        blank.__setstate__(state)
    else:
        vars(blank).update(state or {})
    return blank
