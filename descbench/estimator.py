"""Any method as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from descbench.arrays import Array, Floats
from descbench.data.loading import samples_from_arrays
from descbench.errors import InputError
from descbench.method import fit
from descbench.pipeline import Pipeline
from descbench.recipe import load_recipe
from descbench.registry import name_of, register, registry


class Estimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` holds images: an (n, h, w) or (n, h, w, 3) array, or a list of arrays, PIL images or paths.

    `method` is as on the command line, such as "hog[svm.kernel=linear]"; search over it with GridSearchCV.
    """

    def __init__(self, method: str | Callable[..., Any] = "hog", seed: int = 0, metric: str = "accuracy") -> None:
        self.method = method
        self.seed = seed
        self.metric = metric

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        recipe = load_recipe(name_of(self.method))
        if recipe.reader:
            raise InputError(f"{recipe.name} reads words or scenes, so it has no classes. Use descbench.train.")
        self.classes_, first = np.unique(np.asarray(y), return_index=True)
        samples = samples_from_arrays(X, y, groups)
        # One thread, as in a run's workers, so that the fit is the same as theirs.
        with threadpool_limits(1):
            self.model_ = fit(recipe, samples, self.seed, metric=self.metric)
        self.columns_ = [list(self._pipeline.classes).index(samples[index].label) for index in first]
        return self

    def predict_proba(self, X: Any) -> Floats:
        """(n, classes), in the order of `classes_`."""
        return self._pipeline.scores(samples_from_arrays(X))[:, self.columns_]

    def predict(self, X: Any) -> Array:
        predicted: Array = self.classes_[np.argsort(self.columns_)][
            self._pipeline.scores(samples_from_arrays(X)).argmax(1)
        ]
        return predicted

    def transform(self, X: Any) -> Floats:
        """The vectors that the classifier gets, one row an image; with a pose search, those of the unaltered view."""
        vectors = self._pipeline.vectors(samples := samples_from_arrays(X))
        return vectors[:: len(vectors) // len(samples)]

    def fit_transform(self, X: Any, y: Any, groups: Any = None) -> Floats:
        return self.fit(X, y, groups).transform(X)

    def __getstate__(self) -> dict[str, Any]:
        # With n_jobs, scikit-learn fits in processes that have not seen this session's plugins.
        return {**super().__getstate__(), "plugins": registry().portable(str(self.method))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        register(*(plugin for plugin in state.pop("plugins") if not isinstance(plugin, Path) or plugin.is_file()))
        super().__setstate__(state)

    @property
    def _pipeline(self) -> Pipeline:
        check_is_fitted(self)
        assert self.model_.pipeline is not None
        return self.model_.pipeline
