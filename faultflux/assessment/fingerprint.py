"""A machine's own harmonics, the 5th and 7th, against what its speed and current lead one to expect.

Under current control all machines draw nearly the same sine, and a fault changes it more than another
machine does. But these harmonics keep their size and phase within a fleet.
"""

from dataclasses import dataclass

import numpy as np

_RIDGE = 1e-4
_NOISE = 0.003  # the least variance of a residual, of features whose own variance is 1
_DOUBT = 0.05  # times an operating point's leverage, it widens the residual that is allowed there


def _terms(points: np.ndarray) -> np.ndarray:
    speed, size = points.T
    return np.column_stack(
        [speed**0, speed, size, speed**2, speed * size, speed**3, speed**2 * size, size**2]
    )


@dataclass(frozen=True)
class HarmonicFingerprint:
    """A regression for each class. Rows hold log frequency and log amplitude, then the harmonics."""

    centre: np.ndarray
    coefficients: np.ndarray  # (classes, terms, harmonics)
    leverages: np.ndarray  # (classes, terms, terms)
    precisions: np.ndarray  # (classes, harmonics, harmonics)

    @classmethod
    def fit(cls, values: np.ndarray, labels: np.ndarray) -> HarmonicFingerprint:
        centre, fits = values[:, :2].mean(axis=0), []
        for label in np.unique(labels):
            own = values[labels == label].astype(float)
            terms, harmonics = _terms(own[:, :2] - centre), own[:, 2:]
            leverage = np.linalg.inv(terms.T @ terms / len(own) + _RIDGE * np.eye(terms.shape[1]))
            coefficients = leverage @ terms.T @ harmonics / len(own)
            residuals = harmonics - terms @ coefficients
            covariance = residuals.T @ residuals / len(own) + _NOISE * np.eye(residuals.shape[1])
            fits.append((coefficients, leverage, np.linalg.inv(covariance)))
        return cls(centre, *map(np.array, zip(*fits)))

    def distances(self, values: np.ndarray) -> np.ndarray:
        """(classes, windows)."""
        terms = _terms(values[:, :2] - self.centre)
        residuals = values[:, 2:] - terms @ self.coefficients
        squares = (residuals @ self.precisions * residuals).mean(axis=2)
        squares /= 1 + _DOUBT * (terms @ self.leverages * terms).sum(axis=2)
        return np.sqrt(squares)
