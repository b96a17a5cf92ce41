"""Any scikit-learn classifier. It is used as configured: nothing is tuned, and its operations are not counted."""

import numpy as np

import descbench
from descbench_builtin.numerics.sklearn_stage import SklearnStage


class SklearnClassifier(SklearnStage, descbench.Classifier):
    """A scikit-learn classifier, by name."""

    name = "sklearn"
    needs = "predict"
    estimator: str = descbench.param("RidgeClassifier", "A class of scikit-learn, or another package's dotted path.")
    present_: descbench.Ints
    n_classes_: int

    def fit(self, vectors: descbench.Floats, training: descbench.Training) -> None:
        from sklearn.dummy import DummyClassifier

        # Some estimators want labels without gaps, and most refuse a validation fold that has one class.
        self.present_, labels = np.unique(training.labels, return_inverse=True)
        self.n_classes_ = len(training.classes)
        self._fit(self._unfitted() if len(self.present_) > 1 else DummyClassifier(), vectors, labels, training.seed)

    def predict(self, vectors: descbench.Floats) -> descbench.Floats:
        scores = np.zeros((len(vectors), self.n_classes_), np.float32)
        scores[:, self.present_] = self._probabilities(vectors.copy())
        return scores

    def _probabilities(self, vectors: descbench.Floats) -> descbench.Array:
        """The estimator's own; failing that the softmax of its margins; failing that, 1 for the class it predicts."""
        from scipy.special import softmax

        if hasattr(self._fitted, "predict_proba"):
            return np.asarray(self._fitted.predict_proba(vectors))
        if not hasattr(self._fitted, "decision_function") or self.params.get("decision_function_shape") == "ovo":
            return np.asarray(self._fitted.predict(vectors)[:, None] == np.arange(len(self.present_)))
        margins = self._fitted.decision_function(vectors)
        return np.asarray(softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, axis=1))
