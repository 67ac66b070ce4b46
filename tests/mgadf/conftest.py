import numpy as np
import pytest

from faultflux.store.dataset import Run, Signal, create_dataset, write_run


def write_tones(path, cycles, recordings=3, samples=1500, channels=("x", "y", "z")):
    """A dataset whose classes are noisy tones of so many cycles a sample."""
    random = np.random.default_rng(0)
    with create_dataset(path) as file:
        for label, frequency in cycles.items():
            for number in range(recordings):
                phase = 2 * np.pi * (frequency * np.arange(samples)[:, None] + random.random())
                signal = Signal(
                    np.sin(phase) + 0.2 * random.normal(size=(samples, len(channels))), "m/s²", channels
                )
                attrs = {"label": label, "sample_rate": 1e4}
                write_run(file, Run(f"{label}-{number}", attrs, {"vibration": signal}))
    return path


@pytest.fixture(scope="session")
def tones_writer():
    return write_tones


@pytest.fixture(scope="session")
def tones(tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("tones") / "tones.h5", {"low": 0.03, "mid": 0.08, "high": 0.2})
