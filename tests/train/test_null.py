"""On simulated motors that they never saw, models find a small fault, and none where there is none."""

import numpy as np
import pytest
from rig import COARSE

from faultflux.generate import generate
from faultflux.train import train


def fleet(path, solver=None, **faults):
    study = {
        "solver": solver or {},
        "machine": "ipm-9s8p",
        "motors": 10,
        "duration": 0.5,
        "variation": {"drive": False},  # ten motors are too few to learn many drives from
        "operation": {"speed": [1000, 3000], "load": [5, 10]},
        "classes": {"He": []} | {label: [fault] for label, fault in faults.items()},
    }
    return generate(study, path, jobs=1, progress=False).path


def accuracy_between(results, *labels):
    """Among the windows of these classes that were given one of them."""
    places = [results["classes"].index(label) for label in labels]
    confusion = np.array(results["by_window"]["confusion"])[np.ix_(places, places)]
    return confusion.trace() / confusion.sum()


def test_a_model_that_finds_slight_eccentricity_is_at_chance_on_a_fault_of_no_size(tmp_path, two_folds):
    data = fleet(tmp_path / "data.h5", Null={"static_eccentricity": 1e-6}, Se10={"static_eccentricity": 0.1})
    results = train(data, signal="current", window=1000, hop=500, folds=5, spare_heads=False).results
    assert results["split"] == "motor"
    assert accuracy_between(results, "He", "Se10") > 0.85  # the control: it would see a difference
    assert accuracy_between(results, "He", "Null") == pytest.approx(0.5, abs=0.1)


def test_a_network_finds_half_demagnetized_poles(tmp_path):
    pytest.importorskip("torch")
    data = fleet(tmp_path / "data.h5", COARSE, De50={"demagnetization": 0.5, "poles": {"adjacent": 2}})
    results = train(data, model="resnet9", epochs=2, images_per_epoch=2000).results
    assert results["split"] == "motor" and results["accuracy"] > 0.9
