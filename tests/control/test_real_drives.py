"""What real drives have beside SVPWM and an encoder, each against its closed form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import LinearMachine, demand, space_vector

from faultflux.control.circuit import PHASES
from faultflux.control.controller import OVERMODULATION
from faultflux.control.drive import Stage, simulate
from faultflux.control.inverter import Inverter, idle_legs
from faultflux.control.modulator import Modulator, start_period
from faultflux.control.sensors import Sensors

SPEED, PERIODS = 100.0, 4000
TURNS = slice(-2094, None)  # ten electrical ones
TIMES = 1e-4 * np.arange(PERIODS - 1)


@pytest.fixture(scope="module")
def machine():
    return LinearMachine()


def run(machine, drive, speed=SPEED, torque=10.0, **changes):
    wanted = demand(speed, np.full(PERIODS, torque))._replace(**changes)
    return simulate(wanted, [Stage(0, drive, machine.circuit, machine.plant)], 0.0).log


def line(values, frequency=3 * SPEED):
    """A space vector's phasor at so many rad/s."""
    return np.average((values * np.exp(-1j * frequency * TIMES))[TURNS], weights=np.hanning(2094))


def true_current(machine, log):
    return space_vector(log.currents[:-1] @ machine.circuit.terminals.T)


def duties(modulator, voltage):
    legs = idle_legs()
    start_period(modulator, Inverter(1.0, 1.0, 0.0), legs, voltage, 0j)
    return np.where(np.isfinite(legs.due), legs.falls - legs.due, legs.high)


@given(st.floats(0.01, 0.999), st.floats(-np.pi, np.pi))
def test_dpwm_has_the_commanded_mean_and_one_leg_at_rest(length, angle):
    voltage = length / np.sqrt(3) * np.exp(1j * angle)
    found = duties(Modulator(discontinuous=True), voltage)
    assert 2 / 3 * found @ PHASES == pytest.approx(voltage, abs=1e-12)
    assert found.min() == 0 or found.max() == 1


def test_overmodulation_tends_to_six_step():
    turning = np.exp(2j * np.pi * (np.arange(600) + 0.5) / 600)
    made = [2 / 3 * duties(Modulator(), 100 * each) @ PHASES for each in turning]
    assert abs(np.mean(made / turning)) == pytest.approx(2 / np.pi, rel=1e-3)


def test_overmodulation_weakens_the_field_less(machine):
    linear = machine.drive(imposed=True)
    beyond = linear._replace(controller=linear.controller._replace(voltage_use=OVERMODULATION))
    logs = [run(machine, drive, 600.0, 5.0) for drive in (linear, beyond)]
    currents = [abs(line(true_current(machine, log), 1800)) for log in logs]
    assert currents[1] < 0.9 * currents[0]
    assert logs[1].outputs[TURNS, 0].mean() == pytest.approx(5, rel=0.02)


def test_devices_cost_their_drop_and_compensation_returns_the_dead_time(machine):
    ideal = machine.drive(imposed=True)

    def extra_voltage(drive):
        return abs(line(run(machine, drive).samples["voltage"] - run(machine, ideal).samples["voltage"]))

    dropping = ideal._replace(inverter=ideal.inverter._replace(drop=2.0))
    assert extra_voltage(dropping) == pytest.approx(4 / np.pi * 2, rel=0.02)
    halved = machine.drive(dead_time=2e-6, imposed=True)._replace(modulator=Modulator(False, 0.01, 0.5))
    assert extra_voltage(halved) == pytest.approx(4 / np.pi * 320 * 0.01, rel=0.03)


def test_a_gain_error_on_one_of_two_sensors_unbalances_more_than_on_one_of_three(machine):
    """With the readings held balanced, the negative sequence is g / 3 or g / √3 of the current."""
    for lines, share in ((3, 1 / 3), (2, 1 / np.sqrt(3))):
        drive = machine.drive(imposed=True)._replace(sensors=Sensors(gain=(1.02, 1.0, 1.0), lines=lines))
        log = run(machine, drive)
        error = true_current(machine, log) - space_vector(log.samples["current"])
        unbalance = abs(line(error, -3 * SPEED) / line(true_current(machine, log)))
        assert unbalance == pytest.approx(0.02 * share, rel=0.02)


def test_the_current_filter_lags_as_a_first_order_one(machine):
    log = run(machine, machine.drive(imposed=True)._replace(sensors=Sensors(lag=2e-4)))
    passed = line(space_vector(log.samples["current"])) / line(true_current(machine, log))
    assert passed == pytest.approx(1 / (1 + 3j * SPEED * 2e-4), abs=2e-3)


def test_link_ripple_makes_sidebands_unless_it_is_fed_forward(machine):
    ripple, drive = 1 + 0.03 * np.cos(1885 * TIMES), machine.drive(imposed=True)
    sidebands = []
    for follows in (False, True):
        log = run(machine, drive._replace(modulator=Modulator(follows_link=follows)), link_ripple=ripple)
        sidebands.append(abs(line(true_current(machine, log), 3 * SPEED + 1885)))
    # A reading is a period old, and what is left is its change in that time.
    assert sidebands[0] > 0.02 and sidebands[1] / sidebands[0] == pytest.approx(1885e-4, rel=0.05)


def test_the_observer_takes_the_place_of_a_wrong_encoder(machine):
    drive = machine.drive(imposed=True)._replace(sensors=Sensors(angle_offset=0.2))
    sensorless = drive._replace(controller=drive.controller._replace(observer_rate=300.0))
    misled, observed = (run(machine, each).outputs[TURNS, 0].mean() for each in (drive, sensorless))
    assert observed == pytest.approx(10, rel=0.005) and abs(misled - 10) > 1


def test_a_step_that_is_taken_again_gives_a_linear_machine_the_same_currents(machine):
    drive = machine.drive(dead_time=2e-6, imposed=True)._replace(sensors=Sensors(lag=5e-5))
    once, again = (run(machine, drive, torque=1.0, allowed_miss=miss).currents for miss in (np.inf, 0.0))
    np.testing.assert_allclose(again, once, atol=1e-6)
