"""A small convolutional network that gives class scores to each column of cells, and its training step.

Input is (columns, rows, channels). Each layer sees three columns and a few rows; the rows shrink to one. Several words
lie side by side with a dead column between them, which every layer keeps at zero, so no word sees its neighbour.
Weights are updated along their orthogonalised momentum (Jordan et al.'s Muon), which needs far fewer words than Adam.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import descbench
from descbench import Array, Floats

SPAN = 3
_MOMENTUM = 0.9
_DECAY = 0.02
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


@dataclass(frozen=True)
class Layer:
    rows: int
    stride: int
    channels: int


def initial_weights(layers: Sequence[Layer], channels: int, rng: np.random.Generator) -> list[Floats]:
    """A matrix for each layer, whose last row is the bias."""
    weights = []
    for layer in layers:
        inputs = SPAN * layer.rows * channels
        matrix = rng.normal(0, (2 / inputs) ** 0.5, (inputs + 1, layer.channels)).astype(np.float32)
        matrix[-1] = 0
        weights.append(matrix)
        channels = layer.channels
    weights[-1] *= 0.1
    return weights


def forward(
    layers: Sequence[Layer], weights: Sequence[Floats], cells: Floats, live: Array
) -> list[tuple[Floats, Floats]]:
    """Each layer's input patches and output. The last output, (columns, 1, classes), holds logits."""
    trace: list[tuple[Floats, Floats]] = []
    for layer, matrix in zip(layers, weights, strict=True):
        patches = _patches(cells, layer.rows, layer.stride)
        cells = (patches @ matrix).reshape(len(cells), -1, layer.channels)
        descbench.count(len(patches) * matrix.size)
        if len(trace) < len(layers) - 1:
            np.maximum(cells, 0, out=cells)
            cells[~live] = 0
        trace.append((patches, cells))
    return trace


def backward(
    layers: Sequence[Layer], weights: Sequence[Floats], trace: Sequence[tuple[Floats, Floats]], slope: Floats
) -> list[Floats]:
    """The gradient of each matrix, given that of the logits."""
    gradients = []
    for depth in reversed(range(len(layers))):
        gradients.append(trace[depth][0].T @ slope)
        if depth:
            below = trace[depth - 1][1]
            slope = _unpatched(slope @ weights[depth].T, below, layers[depth].rows, layers[depth].stride)
    return gradients[::-1]


def softmax(logits: Floats) -> Floats:
    # The floor keeps denormal numbers, which are slow, out of the gradients.
    powers: Floats = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -25))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def descend(weights: Sequence[Floats], momenta: Sequence[Floats], gradients: Sequence[Floats], rate: float) -> None:
    """One step, in place."""
    for matrix, momentum, gradient in zip(weights, momenta, gradients, strict=True):
        momentum *= _MOMENTUM
        momentum += gradient
        matrix *= 1 - rate * _DECAY
        matrix -= rate * _orthogonalised(gradient + _MOMENTUM * momentum)


def _orthogonalised(matrix: Floats) -> Floats:
    """With all large singular values near 1. The iteration runs on the small Gram matrix, not on the matrix itself."""
    if matrix.shape[0] < matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    gram = matrix.T @ matrix
    scale = float(np.linalg.norm(gram)) + 1e-20
    gram /= scale
    a, b, c = _NEWTON_SCHULZ
    total = identity = np.eye(len(gram), dtype=np.float32)
    for remaining in (2, 1, 0):
        factor = a * identity + b * gram + c * (gram @ gram)
        total = factor if total is identity else total @ factor
        if remaining:
            gram = factor @ gram @ factor
    return np.asarray(matrix @ (total / scale**0.5), np.float32)


@descbench.kernel
def _patches(cells: Floats, rows: int, stride: int) -> Floats:
    """A row for each position: the cells around it, then a 1 for the bias."""
    columns, height, channels = cells.shape
    positions, run = (height - rows) // stride + 1, rows * channels
    flat = cells.reshape(columns, height * channels)
    patches = np.empty((columns * positions, SPAN * run + 1), np.float32)
    for column in range(columns):
        for position in range(positions):
            patch = patches[column * positions + position]
            patch[SPAN * run] = 1
            for tap in range(SPAN):
                source, target = column + tap - SPAN // 2, patch[tap * run :]
                if 0 <= source < columns:
                    values = flat[source, position * stride * channels :]
                    for at in range(run):
                        target[at] = values[at]
                else:
                    for at in range(run):
                        target[at] = 0
    return patches


@descbench.kernel
def _unpatched(slopes: Floats, cells: Floats, rows: int, stride: int) -> Floats:
    """The transpose of `_patches`, then back through the rectifier that made `cells`."""
    columns, height, channels = cells.shape
    positions, run = (height - rows) // stride + 1, rows * channels
    total = np.zeros((columns, height * channels), np.float32)
    for column in range(columns):
        for position in range(positions):
            for tap in range(SPAN):
                source = column + tap - SPAN // 2
                if 0 <= source < columns:
                    values = slopes[column * positions + position, tap * run :]
                    target = total[source, position * stride * channels :]
                    for at in range(run):
                        target[at] += values[at]
    flat, active = total.reshape(-1), cells.reshape(-1)
    for at in range(len(flat)):
        flat[at] = flat[at] if active[at] > 0 else 0
    return total.reshape(columns * height, channels)
