"""White noise on windows, to train with or to test under."""

import numpy as np


def add_noise(windows: np.ndarray, snr_db: float | np.ndarray, random: np.random.Generator) -> np.ndarray:
    """At this ratio to each window's and channel's own signal. A sensor's offset does not count as signal."""
    deviation = windows.std(axis=-1, keepdims=True) * 10 ** (-snr_db / 20)
    return (windows + deviation * random.standard_normal(windows.shape)).astype(np.float32)
