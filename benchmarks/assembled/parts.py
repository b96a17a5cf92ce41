"""What both assembled methods use."""

import cv2
import numpy as np
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC


def each(function, items, *shared):
    """`function(item, *shared)` for every item, on the workers."""
    return Parallel()(delayed(function)(item, *shared) for item in items)


def load(path, size):
    cv2.setNumThreads(1)
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(np.float32) / 255
    return cv2.resize(
        image, (size, size), interpolation=cv2.INTER_AREA if min(image.shape) > size else cv2.INTER_LINEAR
    )


def draw(rows, count):
    return rows[np.random.default_rng(0).permutation(len(rows))[:count]]


def vocabulary(rows, words):
    return (
        KMeans(min(words, len(rows)), init="random", n_init=1, max_iter=10, random_state=0).fit(rows).cluster_centers_
    )


def squared_distances(left, right):
    return np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right) - 2 * left @ right.T


def classify(distances, labels):
    """An SVM on exp(-gamma distances), from (all, training) distances; five folds choose among 3 gammas and 2 Cs."""
    known, unknown = np.split(distances.astype(np.float64) / np.median(distances), [len(labels)])
    grid = [(gamma, cost) for gamma in (0.25, 0.5, 1) for cost in (4, 32)]
    gamma, cost = grid[np.argmax(each(_validation, grid, known, labels))]
    return SVC(C=cost, kernel="precomputed").fit(np.exp(-gamma * known), labels).predict(np.exp(-gamma * unknown))


def _validation(settings, distances, labels):
    gamma, cost = settings
    return cross_val_score(SVC(C=cost, kernel="precomputed"), np.exp(-gamma * distances), labels, cv=5).mean()
