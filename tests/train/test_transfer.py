"""A model of a small simulated fleet, on drives that it has not seen and through probes."""

import json

import numpy as np
import pytest
from outside_probes import probed_copy, through_probes
from rig import COARSE

from faultflux.cli import main
from faultflux.datasets import open_dataset, read_run
from faultflux.datasets.ground_truth import true_severity
from faultflux.diagnose import diagnose
from faultflux.generate import generate
from faultflux.store.dataset import run_attributes
from faultflux.train import load_model, train, training

WEAK, OFF_CENTRE = {"demagnetization": 0.5, "poles": {"adjacent": 2}}, {"static_eccentricity": 0.2}
CLASSES = {"He": [], "Weak": [WEAK], "Off": [OFF_CENTRE]}
STUDY = {"duration": 0.3, "solver": COARSE, "classes": CLASSES}
STUDY["operation"] = {"draws": 1, "speed": {"min": 1500, "max": 2700}, "load": {"min": 3, "max": 7}}
STUDY["drive"] = {"pwm_frequency": [10_000, 12_000], "speed_bandwidth": 15}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("transfer")
    data = generate(STUDY, root / "data.h5", jobs=1, motors=100).path
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "_draw_figures", lambda *arguments: None)
        train(data, root / "model", signal="current", spare_heads=False)
    return root


@pytest.fixture(scope="module")
def model(folder):
    return load_model(folder / "model")


def judged(model, tmp_path, **keys):
    path = generate(STUDY, tmp_path / "fresh.h5", jobs=1, seed=2, **keys).path
    found = diagnose(model, probed_copy(path, tmp_path / "probed.h5"))
    with open_dataset(path) as file:
        return [(one, run_attributes(file, one.run)) for one in found]


def test_fresh_drives_are_judged_rightly_and_the_intervals_hold(model, tmp_path):
    found = judged(model, tmp_path, motors=25)
    assert np.mean([one.label == run["label"] for one, run in found]) > 0.92
    held = [
        fault.low <= true_severity(run, kind) <= fault.high
        for one, run in found
        for kind, fault in one.faults.items()
    ]
    assert np.mean(held) > 0.8 and len(held) > 140
    widths = [fault.high - fault.low for one, _ in found for fault in one.faults.values()]
    assert np.median(widths) < 0.08
    assert "uniform demagnetization" in found[0][0].cannot_show


def test_two_faults_are_reported_as_two(model, tmp_path):
    found = judged(model, tmp_path, motors=10, classes={"Both": [WEAK, OFF_CENTRE]})
    assert sum(sum(fault.present for fault in one.faults.values()) == 2 for one, _ in found) >= 8


def test_a_fault_of_an_untrained_kind_is_not_healthy(model, tmp_path):
    found = judged(model, tmp_path, motors=16, classes={"Orbit": [{"dynamic_eccentricity": 0.2}]})
    labels = [one.label for one, _ in found]
    assert "He" not in labels[:6] and labels.count("He") <= 1  # one lies within the healthy motors' scatter


@pytest.fixture(scope="module")
def late_fault(folder):
    """A second of standstill, and four of running, in the last of which two poles are weak."""
    keys = {"motors": 1, "duration": 4, "seed": 3, "classes": {"Late": [WEAK | {"onset": 3}]}}
    with open_dataset(generate(STUDY, folder / "late.h5", jobs=1, **keys).path) as file:
        running = read_run(file, next(iter(file["runs"]))).signals["current"].values
    values, names, _ = through_probes(
        np.vstack([0 * running[:10_000], running]), 1e4, np.random.default_rng(1)
    )
    path = folder / "R&D late.csv"
    rows = np.column_stack([np.arange(len(values)) / 1e4, values])
    np.savetxt(path, rows, "%.6f", ",", header="time," + ",".join(f"i{name}" for name in names), comments="")
    return path


def test_a_late_fault_is_not_outvoted_and_standstill_is_skipped(model, late_fault):
    (found,) = diagnose(model, late_fault)
    assert found.label == "Weak" and [each.label for each in found.stretches] == ["He", "Weak"]
    assert found.changes == pytest.approx([4], abs=0.15)
    assert found.stretches[0].start == pytest.approx(1, abs=0.2)
    assert found.faults["demagnetization"].severity == pytest.approx(0.5, abs=0.1)


def test_the_command_gives_intervals_and_writes_a_page(folder, late_fault, tmp_path, capsys):
    arguments = ["diagnose", str(folder / "model"), str(late_fault), "--report", str(tmp_path / "page.html")]
    assert main([*arguments, "--json"]) == 0
    fault = json.loads(capsys.readouterr().out)[0]["faults"]["demagnetization"]
    assert fault["low"] < fault["severity"] < fault["high"]
    page = (tmp_path / "page.html").read_text("utf-8")
    assert f"{fault['low']:.3f} to {fault['high']:.3f}" in page and "current: order" in page
    assert "R&amp;D late.csv" in page and page.count("<svg") >= 4
    assert main(arguments) == 2 and "--force" in capsys.readouterr().err


def test_healthy_data_alone_makes_a_detector_of_novelty(tmp_path):
    data = generate(STUDY, tmp_path / "healthy.h5", jobs=1, motors=60, classes={"He": []}).path
    trained = train(data, signal="current", spare_heads=False)
    found = judged(trained, tmp_path, motors=10, classes={"He": [], "Weak": [WEAK]})
    assert np.mean([one.label == {"He": "He", "Weak": "unknown"}[run["label"]] for one, run in found]) >= 0.9


def test_one_swept_fault_alone_is_a_regression(tmp_path):
    classes = {"Off": [{"static_eccentricity": {"min": 0.05, "max": 0.24}}]}
    data = generate(STUDY, tmp_path / "sweep.h5", jobs=1, motors=120, classes=classes).path
    found = judged(train(data, signal="current", spare_heads=False), tmp_path, motors=20, classes=classes)
    pairs = np.array(
        [
            (one.faults["static_eccentricity"].severity, run["total_static_eccentricity"][0])
            for one, run in found
        ]
    )
    assert abs(pairs[:, 0] - pairs[:, 1]).mean() < 0.6 * abs(pairs[:, 1] - pairs[:, 1].mean()).mean()
