"""An RBF SVM on ICDAR 2003's HOG vectors: fit on the training part and predict the test part, with one C and gamma.

Our time includes the cross-validation that calibrates the probabilities, which the peer does not give.
"""

import common
import numpy as np

WORK, PEER, UNIT, TARGET = "RBF SVM, ICDAR 2003", "scikit-learn `SVC`", "fit and predict", 5
C = 10.0


def inputs(limit):
    import descbench

    whole, hog = descbench.create("detector", "whole"), descbench.create("descriptor", "hog")
    data = {"units": 1}
    for part in ("train", "test"):
        crops = common.crops("icdar2003", part, limit)
        data[part] = np.concatenate([hog.describe(b, whole.detect(b)).values for b in common.batches(crops["images"])])
        data[f"{part} labels"] = crops["labels"]
    # The peer's default, gamma="scale".
    return data | {"gamma": 1 / (data["train"].shape[1] * data["train"].var())}


def ours(data):
    import descbench

    classes, labels = np.unique(data["train labels"], return_inverse=True)
    training = descbench.Training(labels, list(classes), np.arange(len(labels)), np.ones(len(labels), bool))

    def work():
        svm = descbench.create("classifier", "svm", C=C, gamma=float(data["gamma"]))
        svm.fit(data["train"], training)
        return classes[svm.predict(data["test"]).argmax(axis=1)]

    return work


def peer(data):
    from sklearn.svm import SVC

    return lambda: SVC(C=C, gamma=float(data["gamma"])).fit(data["train"], data["train labels"]).predict(data["test"])


def check(data, ours, peer):
    """Ours is one against all with the squared hinge and the peer one against one, so single answers may differ."""
    labels = data["test labels"]
    return common.as_accurate(np.mean(ours == labels), np.mean(peer == labels), len(labels))
