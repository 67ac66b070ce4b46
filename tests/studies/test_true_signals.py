"""The default coupling and the ground truth, on machines and at speeds beyond the built-in ones."""

import tomllib

import numpy as np
import pytest
from coupling_errors import coupling_errors
from hypothesis import given
from hypothesis import strategies as st
from random_machines import random_machine
from rig import COARSE, IDEAL, machine_table, run_study, values

from faultflux.control.correction import Correction, correct
from faultflux.control.mapped_plant import periodic_spline
from faultflux.control.plant import empty_tangent
from faultflux.fem import load_machine
from faultflux.simulation import OperatingPoint, Profile, circulation
from faultflux.simulation.defects import spells
from faultflux.simulation.timing import Timeline, resample
from faultflux.solve import solve

QUICK = {"dead_time": 0, "speed_bandwidth": 100}
# Its teeth and poles give the delta a large third harmonic.
DELTA = machine_table(
    "ipm-9s8p",
    rotor__poles=6,
    magnet__depth=4,
    magnet__length=24,
    winding__connection="delta",
    rating__dc_link=185,
)


def assert_within_limits(found, coupling):
    for errors in found:
        assert errors.coupling == coupling
        assert errors.currents < 1 and errors.signature < 1, errors


def test_a_slow_delta_is_corrected_until_it_agrees_with_direct_coupling():
    weak = {"demagnetization": 0.3, "poles": [1]}
    assert_within_limits(
        coupling_errors(DELTA, [weak], 450, 3, 4000, revolutions=1, mode="speed"), "corrected"
    )


def test_a_random_machine_with_parallel_branches_agrees_with_direct_coupling():
    machine, short = random_machine(8), {"shorted_turns": 5, "resistance": 0.3}
    found = coupling_errors(machine, [short], 800, 0.3 * machine["rating"]["torque"], 4000, 1, "speed")
    assert_within_limits(found, "corrected")


def test_a_weak_signature_on_a_rough_machine_agrees_with_direct_coupling(shared):
    machine = tomllib.loads((shared / "cases/machines/compressor-9s6p.toml").read_text())
    assert_within_limits(coupling_errors(machine, [{"static_eccentricity": 0.2}], 2400, 2.5), "corrected")


@pytest.mark.parametrize(("speed", "load"), [(450, 3), (-2400, 4)])
def test_torque_mode_delivers_its_command_in_a_delta(speed, load):
    drive = {"dead_time": 0, "pwm_frequency": 4000, "speed_bandwidth": 4000 / 130}
    run = run_study(machine=DELTA, mode="torque", speed=speed, load=load, duration=0.2, drive=drive)
    assert values(run, "torque").mean() == pytest.approx(load, rel=0.01)


def test_every_run_of_too_rough_a_machine_is_corrected(monkeypatch):
    probed = circulation.resolution
    monkeypatch.setattr(circulation, "resolution", lambda *given: probed(*given)._replace(too_rough=True))
    assert run_study(speed=3000, load=10, duration=0.025, drive=QUICK).attrs["coupling"] == "corrected"


def test_a_run_that_cannot_be_corrected_is_coupled_directly():
    drive = {"pwm_frequency": 4000, "speed_bandwidth": 4000 / 130}
    run = run_study(machine=DELTA, speed=30, load=3, duration=0.002, drive=drive)
    assert run.attrs["coupling"] == "direct"


@pytest.mark.parametrize(("sample_rate", "limit"), [(4000, 0.03), (100_000, 0.1)])
def test_torque_and_force_are_those_of_solve_without_folded_lines(sample_rate, limit):
    """At 3000 rpm the torque's order 72 lies at 3.6 kHz, which samples at 4 kHz would fold to 400 Hz.

    The wider band also holds the mesh's own ripple, which `solve` and a map show at different orders.
    """
    drive, offset = QUICK | {"pwm_frequency": 4000, "speed_bandwidth": 20}, [{"static_eccentricity": 0.1}]
    keys = {"drive": drive, "mode": "torque", "load": 10, "record": "force", "duration": 0.005}
    run, fast = (run_study(offset, sample_rate=rate, **keys) for rate in (sample_rate, 100_000))
    exact = solve("ipm-9s8p", np.column_stack([np.degrees(values(fast, "angle")), values(fast)]), offset)
    passed = int(0.4 * sample_rate * 0.005) + 1  # an electrical period was recorded

    def lines(signal):
        return np.fft.rfft(signal, axis=0)[:passed] / len(signal) * 2

    assert abs(lines(values(run, "torque")) - lines(exact.torque))[1:].max() < limit
    assert values(run, "torque").mean() == pytest.approx(exact.torque.mean(), rel=0.005)
    assert abs(lines(values(run, "force")) - lines(exact.force)).max() < 0.01 * abs(exact.force).max()


def test_slot_ripple_at_the_sample_rate_shifts_no_mean():
    """Order 36 is 7 % of the rated torque, and at this speed it lies at exactly the PWM frequency."""
    keys = {"machine": "ipm-36s6p", "solver": COARSE | {"angle_step": 1}, "mode": "torque", "load": 10}
    run = run_study(speed=2500, drive=IDEAL["drive"] | {"pwm_frequency": 1500}, duration=0.12, **keys)
    assert values(run, "torque").mean() == pytest.approx(10, rel=0.01)


@given(st.sampled_from([2000, 5000, 12_000, 25_600, 100_000]), st.floats(0, 0.39), st.floats(0, 6))
def test_resampling_keeps_a_tone_in_the_band_either_way(sample_rate, share, phase):
    def tone(times):
        return np.cos(2 * np.pi * share * min(sample_rate, 10_000) * times + phase)

    found = resample(tone(np.arange(-200, 800) / 10_000), 200, 10_000, sample_rate, 50)
    np.testing.assert_allclose(found, tone(np.arange(50) / sample_rate), atol=2e-4)


@given(st.integers(-5, 120), st.floats(-7, 7))
def test_a_correction_is_blended_in_time_and_periodic_in_the_angle(step, angle):
    """One loop and no outputs. Its flux linkage lacks a wave, and its inductance 0.5, at a current of 2."""
    angles, room = 2 * np.pi * np.arange(48) / 48, np.empty(3)
    lacks = [np.column_stack(np.broadcast_arrays(2, size * np.cos(3 * angles), 0.5)) for size in (1, 5)]
    splines = np.array([periodic_spline(each) for each in lacks])
    found = empty_tangent(loops=1, outputs=0)
    found.flux[:] = found.inductance[:] = 1
    correction = Correction(np.array([0, 20, 60, 100]), np.array([0, 0, 1, 1]), splines, room)
    correct(correction, step, angle, np.array([2.2]), found)
    assert found.flux[0] == pytest.approx(
        1.1 + np.interp(step, [20, 60], [1, 5]) * np.cos(3 * angle), abs=1e-4
    )
    assert found.inductance[0, 0] == pytest.approx(1.5)


def test_a_run_is_cut_at_its_corners_steps_and_onsets():
    point = OperatingPoint(Profile((1000, 3000, 3000)), Profile((2, 2, 8, 8), stepped=True))
    found = spells(load_machine("ipm-9s8p"), point, Timeline(100, 1000.0, 10, 1111), [0, 700])
    assert [tuple(each) for each in found] == [
        (100, 350, 3),
        (350, 600, 3),
        (600, 700, 1),
        (700, 850, 1),
        (850, 1111, 1),
    ]
