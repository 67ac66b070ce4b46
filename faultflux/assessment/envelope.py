"""Plain checks of a recording against the training data: dead channels, and sizes far out of range."""

from dataclasses import dataclass

import numpy as np

from faultflux.assessment.features import SHAFT, FeatureExtractor, NoveltyRole, Signals

_DEAD = 0.1  # of the least share that a channel had in training
_REACH = 2  # the factor by which a size may leave the range that it had in training


@dataclass(frozen=True)
class OperatingEnvelope:
    least_shares: dict[str, np.ndarray]  # of each signal's channels; see `_shares`
    least: np.ndarray  # of each feature that is a `NoveltyRole.SIZE`
    most: np.ndarray

    @classmethod
    def of(cls, features: FeatureExtractor, signals: Signals, values: np.ndarray) -> OperatingEnvelope:
        """Of these windows, whose features are `values`."""
        sizes = values[:, features.roles == NoveltyRole.SIZE]
        judged = [part.signal for part in features.parts if part.signal not in SHAFT]
        return cls(
            {name: _shares(signals[name]).min(axis=0) for name in judged},
            sizes.min(axis=0),
            sizes.max(axis=0),
        )

    def joined(self, other: OperatingEnvelope) -> OperatingEnvelope:
        least_shares = {
            name: np.minimum(least, other.least_shares[name]) for name, least in self.least_shares.items()
        }
        return OperatingEnvelope(
            least_shares, np.minimum(self.least, other.least), np.maximum(self.most, other.most)
        )

    def dead_channels(self, signals: Signals) -> dict[str, np.ndarray]:
        """(windows, channels) for each signal."""
        return {name: _shares(signals[name]) < _DEAD * least for name, least in self.least_shares.items()}

    def idle(self, features: FeatureExtractor, values: np.ndarray) -> np.ndarray:
        """For each window, whether it is far slower or quieter than any in training, as at standstill."""
        return (values[:, features.roles == NoveltyRole.SIZE] < self.least / _REACH).any(axis=1)

    def breach(self, features: FeatureExtractor, dead: Signals, values: np.ndarray) -> str | None:
        """What is wrong with one recording's windows, if anything is. `dead` is from `dead_channels`."""
        for name, marks in dead.items():
            if (mostly := marks.mean(axis=0) > 0.5).any():
                return f"channel {mostly.argmax() + 1} of the {name} is dead"
        columns = np.flatnonzero(features.roles == NoveltyRole.SIZE)
        for column, size, least, most in zip(
            columns, np.median(values[:, columns], axis=0), self.least, self.most
        ):
            if not least / _REACH <= size <= most * _REACH:
                known = f"{least:.3g} to {most:.3g}"
                return f"unlike the training data: {features.names[column]} is {size:.3g}, not {known}"
        return None


def _shares(windows: np.ndarray) -> np.ndarray:
    """(n, channels): each channel's deviation over that of the liveliest."""
    deviations = (windows - windows[..., :1]).std(axis=-1)
    return deviations / np.maximum(deviations.max(axis=1, keepdims=True), 1e-30)
