"""A small multilayer perceptron in NumPy, so that severity and the default model need no torch.

scikit-learn's cannot start from given weights, drop inputs or shrink whole features, and all three are used.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import softmax

Layers = list[np.ndarray]  # weights, biases, weights, biases, …
Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of a loss, from the outputs and their rows

_BATCH = 128
_RATE = 3e-3
_FEWEST_STEPS = 200
HIDDEN = (64, 32)  # the widths of the hidden layers


def new_layers(features: int, answers: int, rng: np.random.Generator) -> Layers:
    widths = features, *HIDDEN, answers
    layers = []
    for inputs, outputs in zip(widths, widths[1:]):
        layers += [rng.normal(0, 1 / math.sqrt(inputs), (inputs, outputs)), np.zeros(outputs)]
    return [layer.astype(np.float32) for layer in layers]


def activations(layers: Layers, inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, each hidden layer, and the outputs."""
    values = [inputs]
    for weights, biases in zip(layers[:-2:2], layers[1:-2:2]):
        values.append(np.maximum(values[-1] @ weights + biases, 0))
    return [*values, values[-1] @ layers[-2] + layers[-1]]


def count_steps(rows: int, epochs: int) -> int:
    return max(_FEWEST_STEPS, math.ceil(epochs * rows / _BATCH))


def cross_entropy(labels: np.ndarray, classes: int) -> Gradient:
    targets = np.eye(classes, dtype=np.float32)[labels]
    return lambda outputs, rows: softmax(outputs, axis=1) - targets[rows]


def descend(
    layers: Layers,
    inputs: np.ndarray,
    weights: np.ndarray,
    gradient: Gradient,
    rng: np.random.Generator,
    steps: int,
    sparsity: float = 0.0,
    dropout: float = 0.0,
) -> Layers:
    """Adam on rows drawn by their `weights`. `sparsity` is a group lasso on each input's weights."""
    flat = np.concatenate([layer.ravel() for layer in layers])
    slope, mean, square = np.zeros((3, len(flat)), np.float32)
    ends = np.cumsum([layer.size for layer in layers])[:-1]
    layers, slopes = (
        [part.reshape(layer.shape) for part, layer in zip(np.split(whole, ends), layers)]
        for whole in (flat, slope)
    )
    for step, rows in enumerate(rng.choice(len(inputs), (steps, _BATCH), p=weights / weights.sum()), 1):
        batch = inputs[rows]
        if dropout:
            batch *= (rng.random(batch.shape, np.float32) >= dropout) / np.float32(1 - dropout)
        *values, outputs = activations(layers, batch)
        error = gradient(outputs, rows) / _BATCH
        for depth in reversed(range(len(values))):
            np.matmul(values[depth].T, error, out=slopes[2 * depth])
            slopes[2 * depth + 1][:] = error.sum(axis=0)
            if depth:
                error = (error @ layers[2 * depth].T) * (values[depth] > 0)
        if sparsity:
            norms = np.sqrt(np.einsum("ij,ij->i", layers[0], layers[0]))
            slopes[0] += layers[0] * (sparsity / (norms + 1e-4))[:, None]
        slope += 1e-12  # keeps the moments of idle weights from becoming denormal, which is slow
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope * slope - square)
        rate = _RATE * min(1, 2 * (1 - (step - 1) / steps)) * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        flat -= rate * mean / (np.sqrt(square) + 1e-8)
    return layers
