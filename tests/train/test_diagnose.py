"""Fusion, `diagnose` and fine-tuning, on a stand-in drive whose fault is a line of known size."""

import dataclasses
import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from train.stand_ins import PHASES, fleet, run, tones, write

from faultflux import InputError
from faultflux.assessment.calibration import Calibration, reliability
from faultflux.assessment.sampling import deal_folds
from faultflux.cli import main
from faultflux.datasets.splits import split_windows
from faultflux.datasets.windows import load_windows
from faultflux.diagnose import diagnose
from faultflux.report import report
from faultflux.store.dataset import Run, Signal
from faultflux.train import load_model, train, training

pytestmark = pytest.mark.usefixtures("two_folds")

RATE, PAIRS = 4000, 2
LINES = {"healthy": 0, "short": -2, "magnet": 1}  # the order that each class adds to the space vector


def drive(rng, label, severity, rate=RATE, seconds=0.5, rpm=1800, fifth=0.1):
    angle = rng.uniform(0, 7) + rpm * np.pi / 30 * np.arange(round(rate * seconds)) / rate
    fault = severity * np.exp(1j * (LINES[label] * angle + rng.uniform(0, 7)))
    vector = rng.uniform(4, 6) * np.exp(1j * PAIRS * angle) + fifth * np.exp(-5j * PAIRS * angle) + fault
    phases = (vector[:, None] * np.exp(-2j * np.pi / 3 * np.arange(3))).real
    noise = 0.02 * np.sqrt(rate / RATE) * rng.standard_normal(phases.shape)
    return phases + noise, angle % (2 * np.pi)


def drive_runs(motors, rate=RATE):
    rng = np.random.default_rng(motors)
    for number, (motor, label, _) in enumerate(itertools.product(range(motors), LINES, range(6))):
        severity = rng.uniform(0.1, 0.5) * (label != "healthy")
        current, angle = drive(rng, label, severity, rate, rpm=rng.uniform(1500, 2100))
        signals = {
            "current": Signal(current, "A", PHASES),
            "angle": Signal(angle, "rad", ("angle",)),
            "torque": Signal(angle * 0 + severity, "N·m", ("torque",), measurable=False),
        }
        yield Run(
            f"{number:03}",
            {"label": label, "motor": motor, "sample_rate": rate, "severity": severity},
            signals,
        )


def csv(path, values, rate=RATE, names="ia,ib,ic"):
    rows = np.column_stack([np.arange(len(values)) / rate, values])
    np.savetxt(path, rows, "%.8g", ",", header=f"time,{names}", comments="", encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory, two_folds):
    root = tmp_path_factory.mktemp("fusion")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "_draw_figures", lambda *arguments: None)
        train(write(root / "data.h5", drive_runs(4), generated=True), root / "model")
    return root / "model"


@pytest.fixture(scope="module")
def model(folder):
    return load_model(folder)


def test_the_default_model_uses_all_that_is_measurable_and_names_the_lines(model, folder, tmp_path):
    results = model.results
    assert (results["model"], results["windowing"]["signal"]) == ("fusion", "current+angle")
    assert results["accuracy"] > 0.97 and results["fit"]["pole_pairs"] == PAIRS
    assert {"current: order -2", "current: order 1"} <= {
        row["feature"] for row in results["fit"]["importances"]
    }
    assert results["severity"]["error"] < 0.03 and results["calibration"]["by_run"]["ece"] < 0.1
    assert results["unknown_share"] == 0
    page = report(folder, tmp_path / "model.html").read_text("utf-8")
    assert results["fit"]["importances"][0]["feature"] in page


@pytest.mark.parametrize(
    "form", [{}, {"rate": 11_025}, {"rate": 1000}, {"seconds": 0.06}, {"rpm": -1700}], ids=str
)
def test_currents_alone_are_diagnosed_in_any_form(model, tmp_path, form):
    rng = np.random.default_rng(1)
    for label, severity in (("healthy", 0), ("short", 0.3), ("magnet", 0.3)):
        path = csv(tmp_path / "motor.csv", drive(rng, label, severity, **form)[0], form.get("rate", RATE))
        (found,) = diagnose(model, path)
        assert (found.label, found.signals, found.calibrated) == (label, ("current",), True)
        assert found.severity == pytest.approx(severity, abs=0.07)
        assert sum(found.probabilities.values()) == pytest.approx(1)


def test_a_tone_above_the_models_band_does_not_fold_onto_a_fault_line(model, tmp_path):
    current, _ = drive(np.random.default_rng(2), "healthy", 0, 4 * RATE)
    folding = 2 * np.pi * (RATE - 60) * np.arange(len(current))[:, None] / (4 * RATE)
    current += 0.4 * np.cos(folding - 2 * np.pi / 3 * np.arange(3))
    assert diagnose(model, csv(tmp_path / "pwm.csv", current, 4 * RATE))[0].label == "healthy"
    assert diagnose(model, csv(tmp_path / "folded.csv", current[::4]))[0].label == "short"


def test_channels_are_found_by_name_or_unit_and_converted(model, tmp_path):
    current, angle = drive(np.random.default_rng(3), "short", 0.3)
    plain = diagnose(model, csv(tmp_path / "plain.csv", current))[0]
    other = np.cos(angle)
    by_name = csv(tmp_path / "a.csv", np.column_stack([other, current[:, ::-1]]), names="torque,I_c,I_b,I_a")
    by_unit = csv(
        tmp_path / "b.csv", np.column_stack([1e3 * current, other]), names="P [mA],Q [mA],R [mA],S [V]"
    )
    unnamed = csv(tmp_path / "c.csv", np.column_stack([other, current]), names="k,l,m,n")
    for found in (*diagnose(model, [by_name, by_unit]), *diagnose(model, unnamed, channels=[2, 3, 4])):
        assert found.novelty == pytest.approx(plain.novelty, rel=1e-3) and found.label == "short"
    both = csv(tmp_path / "d.csv", np.column_stack([current, angle]), names="ia,ib,ic,angle")
    assert diagnose(model, both)[0].signals == ("current", "angle")
    with pytest.raises(
        InputError, match="c.csv: has 4 channels .* takes 3 of current; choose them with --channels"
    ):
        diagnose(model, unnamed)


def test_what_is_unlike_the_training_data_is_unknown(model, tmp_path):
    rng = np.random.default_rng(4)
    current, _ = drive(rng, "healthy", 0)
    cases = [
        ("unlike", rng.normal(0, 3, current.shape), {}),
        ("unlike", drive(rng, "healthy", 0, rpm=700, fifth=1.0)[0], {}),
        ("unlike", 30 * current, {}),
        ("unlike", drive(rng, "healthy", 0, fifth=-0.1)[0], {}),
        ("channel 2 of the current is dead", current * [1, 0, 1] + rng.normal(0, 0.02, current.shape), {}),
        ("is dead", 0 * current + 1, {}),
        ("sampled at 100 Hz", current, {"rate": 100}),
        ("takes current in A", current, {"names": "x [g],y [g],z [g]"}),
        ("holds values over", 1e30 * current, {}),
    ]
    for reason, values, form in cases:
        (found,) = diagnose(model, csv(tmp_path / "odd.csv", values, **form))
        assert (found.label, found.severity) == ("unknown", None) and reason in found.reason
        json.dumps(dataclasses.asdict(found), allow_nan=False)


def test_a_dataset_at_another_rate_gets_one_answer_a_run(model, tmp_path):
    runs = list(drive_runs(1, 6000))
    found = diagnose(model, write(tmp_path / "other.h5", runs))
    assert [(one.run, one.label) for one in found] == [(one.name, one.attrs["label"]) for one in runs]
    assert found[0].signals == ("current", "angle")


def test_the_command_prints_json_and_needs_no_torch(folder, tmp_path, capsys):
    path = tmp_path / "motor.npy"
    np.save(path, drive(np.random.default_rng(5), "magnet", 0.4)[0])
    arguments = ["diagnose", str(folder), str(path), "--sample-rate", str(RATE)]
    script = "import sys; from faultflux.cli import main; sys.exit(main() or 'torch' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments, "--json"], capture_output=True, check=True
    )
    (found,) = json.loads(done.stdout)
    assert (found["file"], found["label"], list(found["probabilities"])) == (
        str(path),
        "magnet",
        sorted(LINES),
    )
    assert main(arguments) == 0 and "motor.npy: magnet" in capsys.readouterr().out


def test_bad_input_gives_one_message(folder, tmp_path, capsys):
    brief = str(csv(tmp_path / "brief.csv", drive(np.random.default_rng(6), "short", 0.3, seconds=0.02)[0]))
    damaged = tmp_path / "damaged"
    damaged.mkdir()
    for name in ("model.json", "results.json", "heads.npz"):
        (damaged / name).write_bytes((folder / name).read_bytes()[: 9000 if name == "heads.npz" else None])
    for arguments, message in (
        ([folder, brief], "brief.csv: has 0.02 s of signal, but the model needs 0.05 s"),
        ([folder, brief, "--signal", "curent"], "did you mean 'current'"),
        ([folder, tmp_path / "none.csv"], "none.csv: no such file"),
        ([tmp_path, brief], "not a faultflux model"),
        ([damaged, brief], "heads.npz: cannot be read"),
    ):
        assert main(["diagnose", *map(str, arguments)]) == 2
        printed = capsys.readouterr()
        assert message in printed.err and printed.err.count("\n") == 1 and not printed.out


def bench_run(rng, name, label, kind=None, severity=0.3):
    """Another source: three times the current, a stronger fifth harmonic, and twice the rate."""
    current = drive(rng, kind or label, severity * ((kind or label) != "healthy"), 2 * RATE, 1.0, fifth=0.2)[
        0
    ]
    return run(name, 3 * current, label=label, sample_rate=2.0 * RATE)


def test_fine_tuning_on_one_healthy_recording_keeps_the_faults(model, tmp_path):
    rng = np.random.default_rng(7)
    later = write(tmp_path / "later.h5", [bench_run(rng, label, label) for label in LINES])
    assert {one.label for one in diagnose(model, later)} == {"unknown"}
    tuned = train(write(tmp_path / "few.h5", [bench_run(rng, "one", "healthy")]), base=model)
    assert tuned.results["fine_tuned"] and tuned.results["leaks"] and tuned.results["split"] == "time"
    assert all(one.label == one.run and not one.calibrated for one in diagnose(tuned, later))


def test_fine_tuning_to_other_labels(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(training, "_draw_figures", lambda *arguments: None)
    rng, kinds = np.random.default_rng(8), {"good": "healthy", "bad": "short"}
    runs = [bench_run(rng, f"{label}{k}", label, kind) for label, kind in kinds.items() for k in range(3)]
    data = write(tmp_path / "few.h5", runs)
    assert main(["train", str(data), "--from", str(folder), "-o", str(tmp_path / "tuned"), "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    assert (results["classes"], results["split"]) == (["bad", "good"], "run") and results["accuracy"] > 0.9
    assert (
        diagnose(tmp_path / "tuned", write(tmp_path / "new.h5", [bench_run(rng, "x", "short")]))[0].label
        == "bad"
    )
    shaken = write(tmp_path / "shaken.h5", [run("x", tones(rng), "vibration")])
    with pytest.raises(InputError, match="holds vibration, but the model takes current"):
        train(shaken, base=folder)


@pytest.mark.parametrize(
    "kind",
    [{"model": "mgadf-untuned-forest"}, {"model": "cnn4", "epochs": 6, "images_per_epoch": 320}],
    ids=str,
)
def test_other_models_are_calibrated_and_know_noise(tmp_path, kind):
    if "epochs" in kind:
        pytest.importorskip("torch")
    rng, data = np.random.default_rng(9), fleet(tmp_path / "data.h5", speeds=(2000.0,))
    trained = train(data, window=50, hop=50, **kind)
    rough = csv(tmp_path / "rough.csv", tones(rng, 2000, 20_000, 400, 0.3, 0.014), 20_000)
    known, noise = diagnose(trained, [rough, csv(tmp_path / "noise.csv", rng.normal(size=(900, 3)), 10_000)])
    assert (known.label, known.severity, known.calibrated, noise.label) == ("rough", 0.3, True, "unknown")


def test_a_model_of_format_1_diagnoses_and_is_fine_tuned(tmp_path):
    pytest.importorskip("torch")
    old, rng = Path(__file__).parent / "format_1_model", np.random.default_rng(10)
    (found,) = diagnose(old, csv(tmp_path / "rough.csv", tones(rng, fifth=0.3), 10_000))
    assert (found.label, found.calibrated, found.novelty, found.severity) == ("rough", False, None, None)
    tuned = train(fleet(tmp_path / "data.h5"), base=old, epochs=1, images_per_epoch=8, learning_rate=1e-9)
    windows = np.array([tones(rng, 50, fifth=fifth).T for fifth in (0, 0.3)])
    np.testing.assert_allclose(
        tuned.predict_proba(windows), load_model(old).predict_proba(windows), atol=1e-4
    )


def every_signal(rng, label):
    current, angle = drive(rng, label, 0.3 * (label != "healthy"), seconds=0.1)
    noise = rng.normal(size=current.shape)
    return {
        "current": Signal(current, "A", PHASES),
        "voltage": Signal(20 * np.roll(current, 3, axis=0) + noise, "V", PHASES),
        "vibration": Signal(current[:, :2] ** 2 + noise[:, :2], "m/s²", ("x", "y")),
        "angle": Signal(angle + 1e-3 * noise[:, 0], "rad", ("angle",)),
        "speed": Signal(1800 + noise[:, 1], "rpm", ("speed",)),
    }


def test_a_stored_fusion_model_still_answers_as_it_did(tmp_path):
    stored, rng = Path(__file__).parent / "format_2_model", np.random.default_rng(11)
    runs = [Run(label, {"sample_rate": RATE}, every_signal(rng, label)) for label in sorted(LINES)]
    found = diagnose(stored, write(tmp_path / "data.h5", runs))
    assert [one.label for one in found] == sorted(LINES)
    np.testing.assert_allclose(
        [one.probabilities["short"] for one in found], [0.01724, 0.009071, 0.9756], rtol=0.01
    )
    np.testing.assert_allclose([one.novelty for one in found], [0.5577, 0.6247, 0.5896], rtol=0.002)


def test_twelve_classes_that_one_line_separates_are_all_told_apart(tmp_path):
    """The steps are 80 deviations of that line, but small against its range."""
    rng = np.random.default_rng(12)
    runs = [
        run(
            f"{k}-{motor}",
            drive(rng, "short", 0.05 + 0.033 * k)[0],
            label=f"c{k}",
            motor=motor,
            sample_rate=RATE,
        )
        for k in range(12)
        for motor in range(6)
    ]
    assert train(write(tmp_path / "data.h5", runs), spare_heads=False).results["accuracy"] > 0.98


def test_calibration_recovers_true_probabilities_from_overconfident_ones():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (5000, 3))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    claimed = softmax(3 * logits, axis=1)
    calibration = Calibration.fit(claimed, labels, np.arange(len(labels)))
    assert calibration.sharpness == pytest.approx([1 / 3], rel=0.05)
    assert (
        reliability(calibration.of_windows(claimed), labels)["ece"]
        < 0.03
        < 0.15
        < reliability(claimed, labels)["ece"]
    )


@pytest.fixture(scope="module")
def windows(folder):
    return load_windows(folder.parent / "data.h5", 200, signal="all")


@given(st.integers(0, 1000), st.sampled_from(["motor", "run"]))
def test_folds_keep_groups_whole_and_leave_every_class_to_train_on(windows, seed, by):
    folds = deal_folds(windows, by, np.random.default_rng(seed))
    assert len(set(zip(windows.groups(by), folds))) == len(set(windows.groups(by)))
    assert all(len(set(windows.labels[folds != fold])) == 3 for fold in set(folds))


def test_a_split_in_time_tests_the_end_of_every_run(windows):
    split = split_windows(windows, "time")
    assert (
        split.train.start.max()
        < split.validation.start.min()
        <= split.validation.start.max()
        < split.test.start.min()
    )
    assert split.leaks and set(split.test.run) == set(windows.run)
