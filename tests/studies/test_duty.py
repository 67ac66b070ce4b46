"""Fans, compressors, logs and drawn operating points."""

import numpy as np
import pytest
from rig import COARSE, run_study, values

from faultflux import InputError
from faultflux.studies import load_study
from faultflux.studies.duty_log import read_duty_log
from faultflux.studies.fleet import draw_motor

FRICTION, INERTIA = 2e-4, 0.005  # of ipm-9s8p
LOG = "time,speed,torque\n0,1000,2\n0.1,1100,2\n0.2,1100,6\n"


def test_a_fans_torque_goes_with_the_speed_squared():
    for rpm in (1500, -3000):
        run = run_study(speed=rpm, load={"fan": 8}, solver=COARSE, duration=0.12)
        expected = np.sign(rpm) * 8 * (rpm / 3000) ** 2 + FRICTION * rpm * np.pi / 30
        assert values(run, "torque").mean() == pytest.approx(expected, rel=0.01)


def test_a_load_by_angle_shakes_the_shaft_as_newton_says():
    load = 5 + 3 * np.cos(2 * np.pi * np.arange(36) / 36)
    run = run_study(speed=1500, load={"by_angle": load.tolist()}, solver=COARSE, duration=0.2)
    angle = np.unwrap(values(run, "angle"))
    speed = np.gradient(angle, 1e-4)
    felt = values(run, "torque") - INERTIA * np.gradient(speed, 1e-4) - FRICTION * speed
    terms = np.column_stack([angle**0, np.cos(angle), np.sin(angle)])
    np.testing.assert_allclose(np.linalg.lstsq(terms[5:-5], felt[5:-5])[0], [5, 3, 0], atol=0.06)


def test_draws_give_each_run_its_own_point_within_the_ranges():
    study = load_study({"operation": {"draws": 6, "speed": {"min": 600, "max": 900}, "drift": 100}})
    points = [point for motor in range(3) for point in draw_motor(study, motor).points]
    speeds = [point.speed.values for point in points]
    assert len({point.load.values for point in points}) == len(set(speeds)) == 18
    assert sorted(map(len, speeds)) == [1] * 9 + [2] * 9
    assert all(600 <= min(each) <= max(each) <= min(900, min(each) + 100) for each in speeds)


def test_a_run_follows_its_log(tmp_path):
    (tmp_path / "duty.csv").write_text(LOG)
    run = run_study(operation={"log": str(tmp_path / "duty.csv")}, duration=0.2, solver=COARSE)
    assert values(run, "speed")[[0, 500, 990]] == pytest.approx([1000, 1050, 1099], abs=8)
    assert values(run, "torque")[1400:1600].mean() == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize(
    "text",
    [
        "Bench 3\n\nTime [s];Speed [rpm];Load [Nm]\n0;1000;2\n0,1;1100;2\n\n0,2;1100;6\n",
        "TORQUE (kNm)\tTIME (ms)\tRPM\n0.002\t0\t1000\n0.002\t100\t1100\n0.006\t200\t1100\n",
        "t,speed_rad_s,load\n0,104.719755,2\n0.1,115.191731,2\n0.2,115.191731,6\n",
    ],
)
def test_a_log_as_users_save_it_reads_as_the_clean_one(text, tmp_path):
    (tmp_path / "clean.csv").write_text(LOG)
    (tmp_path / "saved.csv").write_text(text)
    clean, saved = (dict(read_duty_log(tmp_path / name)) for name in ("clean.csv", "saved.csv"))
    np.testing.assert_allclose(list(saved.values()), list(clean.values()), rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,speed\n0,1\n1,2\n", "needs one column named load"),
        (LOG.replace("0.2,", "0.05,"), "time"),
        (LOG.replace("torque", "torque [%]"), "is in %"),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(text, message, tmp_path):
    (tmp_path / "duty.csv").write_text(text)
    with pytest.raises(InputError, match=f"duty.csv.*{message}"):
        load_study({"operation": {"log": str(tmp_path / "duty.csv")}})
