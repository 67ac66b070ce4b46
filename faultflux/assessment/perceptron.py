"""A small multilayer perceptron in NumPy, so that severity and the default model need no torch.

scikit-learn's cannot start from given weights, drop inputs or shrink whole features, and all three are used.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import softmax

Layers = list[np.ndarray]  # weights, biases, weights, biases, …
Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of a loss, from the outputs and their rows

_BATCH = 128
_RATE = 3e-3
_FEWEST_STEPS = 200
_LEAST_SPREAD = 0.01  # of targets whose deviation is about 1
_SPREAD_WEIGHT = 0.15  # of its loss, against the estimate's
HIDDEN = (64, 32)  # the widths of the hidden layers


def new_layers(
    features: int, answers: int, rng: np.random.Generator, hidden: Sequence[int] = HIDDEN
) -> Layers:
    widths = features, *hidden, answers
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


def count_steps(rows: int, epochs: float) -> int:
    return max(_FEWEST_STEPS, math.ceil(epochs * rows / _BATCH))


def with_spread(targets: np.ndarray, softness: float) -> Gradient:
    """For outputs that are an estimate of each target, then the logarithm of each one's mean error.

    The estimates have Huber's loss, which is linear in errors above `softness`.
    """
    targets, count = targets.astype(np.float32), targets.shape[1]

    def gradient(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        errors, spreads = outputs[:, :count] - targets[rows], np.exp(np.clip(outputs[:, count:], -9, 5))
        of_spread = 1 - np.minimum((abs(errors) + _LEAST_SPREAD) / spreads, 5)
        return np.hstack([np.clip(errors / softness, -1, 1), _SPREAD_WEIGHT * of_spread])

    return gradient


def estimate_and_spread(members: Sequence[Layers], inputs: np.ndarray) -> np.ndarray:
    """(2, n, targets) from perceptrons trained `with_spread`. Where they disagree, the spread is wider."""
    estimates, spreads = np.split(
        np.array([activations(layers, inputs)[-1] for layers in members]), 2, axis=2
    )
    mean = estimates.mean(axis=0)
    return np.array(
        [mean, np.hypot(np.exp(np.clip(spreads, -9, 5).mean(axis=0)), abs(estimates - mean).mean(axis=0))]
    )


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
