"""Each motor's own drive and machine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_machines import random_machine
from rig import COARSE

from faultflux import InputError
from faultflux.control.tuning import Tuning, margins
from faultflux.datasets.windows import load_windows
from faultflux.generate import generate
from faultflux.report import report
from faultflux.studies import load_study
from faultflux.studies.drive_keys import USUAL
from faultflux.studies.fleet import draw_motor
from faultflux.studies.runs import batches, draw_batch
from faultflux.train import train


def drawn(key, **keys):
    study = load_study(keys)
    return [draw_motor(study, motor).attributes[key] for motor in range(study.keys.motors)]


def test_a_key_is_a_value_a_list_or_a_range():
    drive = {"pwm_frequency": [6000, 8000], "current_bandwidth": {"min": 200, "max": 300}, "decoupling": 0.5}
    assert sorted(drawn("pwm_frequency", drive=drive)) == [6000] * 4 + [8000] * 4
    bandwidths = drawn("current_bandwidth", drive=drive)
    assert len(set(bandwidths)) == 8 and min(bandwidths) >= 200 and max(bandwidths) <= 300
    assert set(drawn("decoupling", drive=drive)) == {0.5}
    assert load_study({"drive": drive}).sample_rate == 10_000
    assert load_study({"drive": {"pwm_frequency": 6000}}).sample_rate == 6000


@pytest.mark.parametrize("key", USUAL)
def test_a_key_that_is_left_out_is_drawn_unless_variation_is_off(key):
    assert len(set(drawn(key, motors=30))) > 1
    assert set(drawn(key, variation="none")) == {USUAL[key]}


def test_a_motor_has_one_drive_in_every_class_and_fleet():
    few, many = load_study({"motors": 3}), load_study({"motors": 9, "classes": {"He": []}})
    controls = {(batch.motor, draw_batch(few, batch).setup.control) for batch in batches(few)}
    assert controls == {(motor, draw_motor(many, motor).setup.control) for motor in range(3)}


@given(st.integers(0, 10**6))
def test_no_draw_is_near_instability(seed):
    control = draw_motor(load_study({"seed": seed}), 0).setup.control
    bandwidths = control.current_bandwidth, control.speed_bandwidth
    found = margins(Tuning(1 / control.pwm_frequency, *bandwidths, 0.0, 1.0, control.current_zero))
    assert min(found.current_phase_margin_deg, found.speed_phase_margin_deg) > 30


@pytest.mark.parametrize("machine", ["servo-750w", random_machine(401), random_machine(402)], ids=range(3))
def test_drawn_drives_reach_what_the_usual_drive_reaches(machine, tmp_path):
    study = {"machine": machine, "motors": 12, "duration": 0.1, "solver": COARSE, "classes": {"He": []}}
    study |= {"operation": {"draws": 2}, "variation": {"static_eccentricity": 0, "dynamic_eccentricity": 0}}
    usual = generate(study, tmp_path / "usual.h5", jobs=1, variation=study["variation"] | {"drive": False})
    done = generate(study, tmp_path / "drawn.h5", jobs=1)
    assert done.failed.keys() <= usual.failed.keys() and done.runs > 12


@pytest.mark.parametrize(
    ("drive", "message"),
    [
        ({"pwm_frequency": []}, "pwm_frequency.*1 to 1000 values"),
        ({"modulation": ["svpwm", "dpmw"]}, "modulation.*dpwm"),
        ({"current_bandwidth": {"min": 300, "max": 200}}, "current_bandwidth"),
        ({"pwm_frequency": [4000, 8000], "current_bandwidth": [200, 1500]}, "current_bandwidth.*unstable"),
    ],
)
def test_a_bad_drive_is_refused_by_key(drive, message, tmp_path):
    with pytest.raises(InputError, match=message):
        generate({"drive": drive}, tmp_path / "data.h5", jobs=1)


def test_a_fleet_of_two_machines_is_generated_reported_and_learnt(tmp_path):
    study = {"machine": ["ipm-9s8p", "ipm-12s10p"], "motors": 10, "duration": 0.3, "solver": COARSE}
    study |= {"operation": {"speed": 2400, "load": 4}, "variation": "none", "sensors": "typical"}
    study["classes"] = {"He": [], "Weak": [{"demagnetization": 0.5, "poles": [1]}]}
    assert sorted(drawn("pole_pairs", **study)) == [4] * 5 + [5] * 5
    path = generate(study, tmp_path / "data.h5", jobs=1).path
    page = report(path, tmp_path / "data.html").read_text("utf-8")
    assert "ipm-9s8p" in page and "ipm-12s10p" in page
    trained = train(path, spare_heads=False)
    assert trained.results["accuracy"] == 1
    features = trained.assessors[0].features
    cut = trained.settings.windowing
    values = features(cut.by_signal(load_windows(path, cut.length, signal="all").read()))
    assert set(np.round(values[:, features.names.index("supply frequency")])) == {160, 200}
