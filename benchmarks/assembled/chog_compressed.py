"""chog-compressed from single-precision SciPy FFTs, OpenCV's k-means and scikit-learn."""

from functools import cache

import cv2
import numpy as np
from scipy import fft, ndimage
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from assembled.parts import classify, each, load, squared_distances, vocabulary

SIZE, ORDERS, SMOOTHING, POWER, FLOOR = 48, 7, 2, 1, 0.02
WINDOWS = ((0, 4, 0.5), (4, 6, 1), (10, 12, 2))
"""Radius, thickness and gain."""
TRIPLES = np.array([(1, 1), (2, 1), (2, 2), (4, 2), (3, 1), (4, 1), (3, 2), (5, 1), (3, 3), (6, 1), (5, 2)]).T
LENGTHS, LADDER, CAP, GROWTH, CANDIDATES, WORDS = (30, 60, 90), (6, 16, 36), 48, 1.3, 1000, 250
FIRST_CLUSTERS = 16
"""The mean start from which growth ends at about 20."""
RADII = np.hypot(*np.indices((SIZE, SIZE), np.float32) - (SIZE - 1) / 2) / (SIZE / 2)
FADE = np.interp(RADII, (0.7, 1.15), (1, 0)).astype(np.float32)


def predict(paths, labels):
    known = len(labels)
    measured = np.array(each(measure, np.random.default_rng(0).permutation(paths[:known])[:96]))
    plans = [plan(measured[:, channel]) for channel in range(len(LENGTHS))]
    channels = list(zip(*each(compress, paths, plans), strict=True))
    books = each(_vocabulary, [np.concatenate(crops[:known]) for crops in channels])
    kept = ranked(histograms([crops[:known] for crops in channels], books), labels)
    masks = np.split(kept, np.cumsum([len(book) for book in books])[:-1])
    vectors = histograms(channels, [book[mask] for book, mask in zip(books, masks, strict=True)])
    return classify(squared_distances(vectors, vectors[:known]), labels)


@cache
def spectra():
    offsets = fft.fftfreq(2 * SIZE, 1 / (2 * SIZE))
    rings = [np.exp(-0.5 * ((np.hypot(offsets[:, None], offsets) - d) / sigma) ** 2) for d, sigma, _ in WINDOWS]
    return [fft.fft2(ring / ring.sum()).real.astype(np.float32) for ring in rings]


def describe(path):
    """The three nested channels, each (pixels, length)."""
    smooth = ndimage.gaussian_filter(load(path, SIZE), SMOOTHING, mode="nearest")
    dy, dx = (ndimage.correlate1d(smooth, np.array([1, -8, 0, 8, -1]) / 12, axis, mode="nearest") for axis in (0, 1))
    length = np.hypot(dx, dy)
    planes = np.cumprod([length**POWER * FADE, *[(dx - 1j * dy) / (length + 1e-9)] * ORDERS], axis=0)
    # One axis at a time, so that the zero padding and the discarded margin are not transformed.
    spectrum = fft.fft(fft.fft(planes, 2 * SIZE, axis=2), 2 * SIZE, axis=1)
    features, before = [], None
    for window, (*_, gain) in zip(spectra(), WINDOWS, strict=True):
        own = fft.ifft(fft.ifft(spectrum * window, axis=1, overwrite_x=True)[:, :SIZE], axis=2)[..., :SIZE]
        own = own.reshape(ORDERS + 1, -1)
        own *= gain / (np.linalg.norm(own, axis=0) + FLOOR * planes[0].real.mean() + 1e-20)
        n, p = TRIPLES if before is None else TRIPLES[:, :4]
        products = coupled(coupled(own[n + p], own[n]), own[p])
        products = products if before is None else np.vstack([coupled(own[1:], before[1:]), products])
        features += [np.abs(own), products.real, products.imag]
        before = own
    rows = np.vstack(features).T
    return [np.ascontiguousarray(rows[:, :length], np.float32) for length in LENGTHS]


def coupled(left, right):
    product = left * right.conj()
    return product * (1 / np.sqrt(np.abs(product) + 1e-6))


def cluster(rows, count, total):
    """The log of the share left unexplained, each row's cluster, and the centres."""
    seeds = rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]
    start, criteria = (
        squared_distances(rows, seeds).argmin(axis=1).astype(np.int32),
        (cv2.TERM_CRITERIA_MAX_ITER, 10, 0),
    )
    rest, members, centres = cv2.kmeans(rows, count, start, criteria, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    return np.log(rest / total + 1e-9), members.ravel(), centres


def variation(rows):
    return float(np.square(rows - rows.mean(axis=0)).sum()) + 1e-9


def measure(path):
    totals = [(rows, variation(rows)) for rows in describe(path)]
    return [[np.log(total), *(cluster(rows, count, total)[0] for count in LADDER)] for rows, total in totals]


def plan(measured):
    """The log share that may stay unexplained, and a line from a crop's log variation to its log number of clusters."""
    totals, curves = measured[:, 0], measured[:, 1:]
    allowed = curves[:, LADDER.index(FIRST_CLUSTERS)].mean()
    return allowed, np.polyfit(totals, [np.interp(-allowed, -curve, np.log(LADDER)) for curve in curves], 1)


def compress(path, plans):
    compressed = []
    for rows, (allowed, line) in zip(describe(path), plans, strict=True):
        total = variation(rows)
        count = int(np.clip(np.exp(np.polyval(line, np.log(total))), 1, CAP))
        while (found := cluster(rows, count, total))[0] > allowed and count < CAP:
            count = min(int(np.ceil(count * GROWTH)), CAP)
        _, members, centres = found
        radii = np.bincount(members, RADII.ravel(), count) / np.maximum(np.bincount(members, minlength=count), 1)
        compressed.append(np.column_stack([centres, radii]).astype(np.float32))
    return compressed


def _vocabulary(rows):
    return vocabulary(rows, CANDIDATES // len(LENGTHS))


def histograms(channels, books):
    parts = []
    for crops, words in zip(channels, books, strict=True):
        owners = np.repeat(np.arange(len(crops)), [len(rows) for rows in crops])
        slots = owners * len(words) + squared_distances(np.concatenate(crops), words).argmin(axis=1)
        parts.append(np.bincount(slots, minlength=len(crops) * len(words)).reshape(len(crops), -1))
    counts = np.hstack(parts)
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True))


def ranked(vectors, labels):
    """Which words are kept when the classes take turns to name their next best."""
    search = GridSearchCV(LinearSVC(dual=True, tol=0.1, random_state=0), {"C": (0.0625, 0.25, 1, 4, 16)}, cv=3)
    weights = search.fit(vectors / np.linalg.norm(vectors, axis=1).mean(), labels).best_estimator_.coef_
    turns = np.argsort(-np.abs(weights), axis=1).T.ravel()
    return np.isin(np.arange(vectors.shape[1]), list(dict.fromkeys(turns.tolist()))[:WORDS])
