"""hog-bowgmm from OpenCV's detectors, an integral histogram shared by all keypoints, and scikit-learn."""

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.mixture import GaussianMixture

from assembled.parts import classify, draw, each, load, squared_distances, vocabulary

SIZE, SUPPORT, CELLS, BINS, KEEP = 128, 64, 4, 9, 64
WORDS, NEIGHBOURS, COMPONENTS, GMM_WEIGHT = 256, 5, 8, 3
DENSE = np.mgrid[8:SIZE:16, 8:SIZE:16].reshape(2, -1).T[:, ::-1]
RANDOM = np.array(sorted(np.random.default_rng(0).integers(0, SIZE, (KEEP, 2)).tolist()))[:, ::-1]
PIXEL_STARTS = np.arange(SIZE * SIZE) * BINS


def predict(paths, labels):
    channels = list(zip(*each(describe, paths), strict=True))
    jobs = [(bag_of_words, rows) for rows in channels] + [(comparisons, rows) for rows in channels[2:]]
    vectors = np.hstack(each(_encode, jobs, len(labels))).astype(np.float32)
    distances = np.vstack(each(_chi2, np.array_split(vectors, 4), vectors[: len(labels)]))
    return classify(distances, labels)


def _encode(job, n_train):
    encoder, rows = job
    return encoder(rows, np.concatenate(rows[:n_train]))


def _chi2(vectors, training):
    return -additive_chi2_kernel(np.array(vectors), np.array(training))


def describe(path):
    image = load(path, SIZE)
    corners = cv2.goodFeaturesToTrack(image, KEEP, 0.01, 4, blockSize=7, useHarrisDetector=True, k=0.04)
    mser = cv2.MSER_create(delta=5, min_area=8, max_area=SIZE * SIZE // 8)
    regions = mser.detectRegions((image[::2, ::2] * 255).astype(np.uint8))[0]
    centroids = np.array([2 * np.mean(region, axis=0) for region in regions], int).reshape(-1, 2)
    corners = np.zeros((0, 2), int) if corners is None else corners[:, 0].astype(int)
    integral = integral_histogram(image)
    return [hog(integral, points) for points in (corners, np.unique(centroids, axis=0)[:KEEP], DENSE, RANDOM)]


def integral_histogram(image):
    smooth = cv2.GaussianBlur(image, (0, 0), 1.5, borderType=cv2.BORDER_REPLICATE)
    gradient = (cv2.Sobel(smooth, -1, x, 1 - x, ksize=1, borderType=cv2.BORDER_REPLICATE) for x in (1, 0))
    magnitude, angle = (part.ravel() for part in cv2.cartToPolar(*gradient))
    position = angle * np.float32(BINS / np.pi)
    low = position.astype(np.int32)
    upper, votes = magnitude * (position - np.floor(position)), np.zeros(SIZE * SIZE * BINS, np.float32)
    votes[PIXEL_STARTS + low % BINS], votes[PIXEL_STARTS + (low + 1) % BINS] = magnitude - upper, upper
    return cv2.integral(votes.reshape(SIZE, SIZE, BINS), sdepth=cv2.CV_32F)


def hog(integral, points):
    edges = np.clip(points[..., None] + np.linspace(-SUPPORT / 2, SUPPORT / 2, CELLS + 1).astype(int), 0, SIZE)
    cells = np.diff(np.diff(integral[edges[:, 1, :, None], edges[:, 0, None, :]], axis=1), axis=2)
    rows = cells.reshape(len(points), CELLS * CELLS * BINS)
    rows = np.minimum(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 0.01), 0.2)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


def bag_of_words(crops, training):
    words, rows = vocabulary(draw(training, 50 * WORDS), WORDS), np.concatenate(crops)
    distances = squared_distances(rows, words)
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    gaps = np.take_along_axis(distances, nearest, axis=1)
    gaps -= gaps.min(axis=1, keepdims=True)
    shares = np.exp(-gaps / gaps[: len(training)].mean())
    shares /= shares.sum(axis=1, keepdims=True)
    counts = np.array([len(each) for each in crops])
    slots = np.repeat(np.arange(len(crops)), counts)[:, None] * WORDS + nearest
    histograms = np.bincount(slots.ravel(), shares.ravel(), len(crops) * WORDS).reshape(-1, WORDS)
    return histograms / np.maximum(counts, 1)[:, None]


def comparisons(crops, training):
    mixture = GaussianMixture(COMPONENTS, covariance_type="diag", max_iter=10, reg_covar=1e-4, random_state=0)
    mixture.fit(draw(training, 1000 * COMPONENTS).astype(np.float64))
    rows, precisions = np.stack(crops), mixture.precisions_.astype(np.float32)
    distances = rows**2 @ precisions.T - rows @ (2 * mixture.means_ * precisions).T.astype(np.float32)
    first, second = np.triu_indices(rows.shape[1], 1)
    codes = (np.packbits(each[first] <= each[second]) for each in distances)
    return GMM_WEIGHT * np.array([np.bincount(each, minlength=256) for each in codes]) / len(first)
