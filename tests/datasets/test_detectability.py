import subprocess
import sys

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.fleets import LEVEL, NOISE, SAMPLES, SCATTER, fleet, recordings, tone_run
from scipy.stats import norm

from faultflux.datasets.detectability import detectability, inseparable_classes
from faultflux.datasets.spectra import order_spectrum, space_vector, whole_turns
from faultflux.errors import InputError


def only_fault(path, **keys):
    (found,) = detectability(path, **keys).faults
    return found


def names(pairs):
    return [pair[:2] for pair in pairs]


@given(st.floats(700, 4000), st.floats(0.5, 2), st.sampled_from([1, -1]), st.floats(0, 7))
def test_orders_keep_amplitude_and_phase_at_any_speed_ramp_and_direction(speed, rise, sign, phase):
    line, speeds = 0.3 * np.exp(1j * phase), (sign * speed, sign * speed * rise)
    signals = tone_run(np.random.default_rng(0), "", line, speeds, noise=0).signals
    turns = whole_turns(signals["angle"].values)
    spectrum = order_spectrum(space_vector(signals["current"].values), turns)[0]
    orders = np.array([4, -4, 3, 7])
    found = spectrum[turns.revolutions * orders] * np.exp(-1j * orders * turns.first_angle)
    assert found == pytest.approx([10, line, 0, 0], abs=3e-3)


def test_ratios_agree_with_the_noise_and_scatter_that_were_put_in(tmp_path):
    found = only_fault(fleet(tmp_path / "a.h5", {"He": 0, "Fault": 0.1}, motors=12))
    line_noise = NOISE * np.sqrt(4 / 3 * 1.5 / SAMPLES)  # three phases to a vector, and Hann's bandwidth
    assert found.noise.ratio == pytest.approx(0.1 / line_noise, rel=0.15)
    assert found.scatter.ratio == pytest.approx(0.1 / SCATTER, rel=0.15)
    assert (found.signal, found.noise.place, found.scatter.place, found.detectable) == (
        "current",
        -4,
        -4,
        True,
    )


def test_a_fault_far_above_the_noise_may_drown_in_the_scatter(tmp_path):
    path = fleet(tmp_path / "a.h5", {"He": 0, "Faint": 0.5 * SCATTER, "Plain": 0.1}, motors=12)
    found = detectability(path)
    faint = found.faults[0]
    assert faint.noise.ratio > 5 and faint.scatter.ratio < 1 and not faint.detectable
    assert found.pairs[0].error == pytest.approx(norm.cdf(-0.25), abs=0.1)
    assert names(inseparable_classes(path)) == [("He", "Faint")]
    assert found.error_floor == pytest.approx(2 / 3 * found.pairs[0].error)


@pytest.mark.parametrize("motors", [1, 2, 3, 8])
@pytest.mark.parametrize("noise", [0, NOISE])
def test_a_null_fault_is_not_found_and_a_plain_one_is(tmp_path, motors, noise):
    points = [(3000, 3000), (-2000, -2500), (2000, 3000)]
    for seed in range(2):
        classes = {"He": 0, "Null": 1e-6, "Plain": 0.3}
        found = detectability(fleet(tmp_path / f"{seed}.h5", classes, motors, points, seed=seed, noise=noise))
        assert [each.detectable for each in found.faults] == [False, True]
        assert names(found.inseparable) == [("He", "Null")]
        assert (found.faults[1].scatter is None) == (motors == 1)


def test_shuffled_labels_show_nothing(tmp_path):
    path = fleet(tmp_path / "a.h5", {"He": 0, "Fault": 0.3}, points=[(3000, 3000)] * 4)
    for seed in range(4):
        with h5py.File(path, "r+") as file:
            runs = list(file["runs"].values())
            for run, label in zip(runs, np.random.default_rng(seed).permutation(["He", "Fault"] * 32)):
                run.attrs["label"] = str(label)
        found = detectability(path)
        assert not found.faults[0].detectable and found.inseparable


def test_a_sweep_gives_the_smallest_severity_above_each_yardstick(tmp_path):
    found = only_fault(fleet(tmp_path / "a.h5", {"He": 0, "Sweep": [1e-4, 0.005, 0.02, 0.05, 0.1]}))
    assert (found.noise.smallest_severity, found.smallest_severity) == (0.005, 0.05)


@pytest.mark.parametrize("motors", [1, 8])
def test_a_sweeps_signature_is_its_lines_height_in_amperes(tmp_path, motors):
    path = fleet(tmp_path / "a.h5", {"He": 0, "Sweep": [1e-5, 2e-5, 3e-5, 4e-5, 0.1, 0.5]}, motors)
    line = only_fault(path).signature
    assert (line.place, line.healthy) == (-4, pytest.approx(LEVEL, abs=0.002))
    assert np.mean(np.subtract(line.amplitudes, line.severities)) == pytest.approx(LEVEL, abs=0.002)
    assert line.deviation == pytest.approx(SCATTER, rel=0.1) if motors > 1 else line.deviation < SCATTER / 3
    assert not inseparable_classes(path)


def test_classes_that_differ_only_in_position_are_told_apart(tmp_path):
    assert not inseparable_classes(fleet(tmp_path / "a.h5", {"Left": 0.1j, "Right": -0.1j}))


def test_only_what_follows_the_onset_counts(tmp_path):
    found = only_fault(fleet(tmp_path / "a.h5", {"He": 0, "Late": 0.1}, motors=12, onset=0.11))
    assert found.scatter.ratio == pytest.approx(0.1 / SCATTER, rel=0.15)


def test_a_bounded_number_of_runs_is_read(tmp_path):
    path = fleet(tmp_path / "a.h5", {"He": 0, "Fault": 0.1}, motors=10, points=[(3000, 3000)] * 5)
    found = detectability(path, most_runs=40)
    assert found.runs <= 40 and found.faults[0].detectable


def test_recordings_at_mixed_rates_are_judged_in_hertz(tmp_path):
    path = recordings(tmp_path / "a.h5", {"Normal": 0, "same": 0, "tone": 2}, 8, rates=(8000.0, 12000.0))
    found = detectability(path)
    assert (found.healthy, found.by_angle) == ("Normal", False)
    assert [each.detectable for each in found.faults] == [False, True]
    assert found.faults[1].scatter.place == 1000
    assert names(found.inseparable) == [("Normal", "same")]


def test_the_healthy_class_may_be_missing_or_named(tmp_path):
    path = recordings(tmp_path / "a.h5", {"quiet": 0, "loud": 2}, each=1)
    found = detectability(path)
    assert found.healthy is None and not found.faults and found.pairs[0].separable
    assert only_fault(path, healthy="quiet").detectable
    with pytest.raises(InputError, match="did you mean 'quiet'"):
        detectability(path, healthy="quite")


def test_ground_truth_and_damaged_samples_are_refused(tmp_path):
    path = fleet(tmp_path / "a.h5", {"He": 0, "Fault": 0.1}, motors=2)
    with pytest.raises(InputError, match="'truth' is not measurable"):
        detectability(path, ["truth"])
    with h5py.File(path, "r+") as file:
        file["runs/class 0, step 0, motor 1, point 0/current"][5, 0] = np.nan
    with pytest.raises(InputError, match="motor 1, point 0/current holds a NaN"):
        detectability(path)


def test_it_imports_nothing_heavy():
    heavy = "{'matplotlib', 'scipy', 'numba', 'faultflux.fem', 'faultflux.control', 'faultflux.train'}"
    code = f"import sys, faultflux.datasets.detectability; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_late_onset_on_a_ramp_does_not_pass_for_a_fault(tmp_path):
    path = fleet(tmp_path / "a.h5", {"He": 0, "Null": 1e-6}, points=[(2000, 4000)])
    with h5py.File(path, "r+") as file:
        for run in file["runs"].values():
            run.attrs["onset"] = 0.1 * (run.attrs["label"] == "Null")
            run["speed"] = np.linspace(2000, 4000, SAMPLES)
            run["speed"].attrs.update(units="rpm", channels=["speed"], measurable=1)
    assert [(each.signal, each.detectable) for each in detectability(path).faults] == [
        ("current", False),
        ("speed", False),
    ]
