"""The networks on simulated motors, under the default split."""

import pytest

from faultflux.generate import generate
from faultflux.train import train

pytest.importorskip("torch")


def results_against_healthy(path, fault):
    study = {
        "machine": "ipm-9s8p",
        "motors": 10,
        "duration": 0.5,
        "operation": {"speed": [1000, 3000], "load": [5, 10]},
        "classes": {"He": [], "Fault": [fault]},
    }
    generate(study, path, jobs=1, progress=False)
    results = train(path, epochs=2, images_per_epoch=2000).results
    assert results["split"] == "motor"
    return results


def test_a_fault_of_no_size_is_at_chance(tmp_path):
    results = results_against_healthy(tmp_path / "data.h5", {"static_eccentricity": 1e-6})
    assert results["accuracy"] == pytest.approx(0.5, abs=0.1)


def test_half_demagnetized_poles_are_found_on_unseen_motors(tmp_path):
    results = results_against_healthy(
        tmp_path / "data.h5", {"demagnetization": 0.5, "poles": {"adjacent": 2}}
    )
    assert results["accuracy"] > 0.9
