"""The drive loop on a machine with constant inductances, against motulator and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import LinearMachine, demand, space_vector

from faultflux.control.circuit import PHASES
from faultflux.control.drive import RunFailed, Stage, simulate, steady_reference
from faultflux.control.inverter import Inverter, dead_time_delay, idle_legs
from faultflux.control.modulator import Modulator, start_period
from faultflux.control.tuning import Tuning, margins, tune


@pytest.fixture(scope="module")
def machine():
    return LinearMachine()


def run(machine, drive, *wanted, law=None, **options):
    return simulate(
        demand(*wanted, **options), [Stage(0, drive, machine.circuit, machine.plant)], 0.0, law
    ).log


class Replay:
    """A controller for motulator that repeats our voltages, each for both halves of a carrier period."""

    def __init__(self, voltages, period):
        phases = (voltages[:, None] * np.exp(-2j * np.pi / 3 * np.arange(3))).real
        centred = phases - (phases.max(axis=1) + phases.min(axis=1))[:, None] / 2  # the textbook's SVPWM
        self.duties, self.period = iter(np.repeat(0.5 + centred / 320, 2, axis=0)), period

    def __call__(self, *_):
        return self.period / 2, next(self.duties)

    def get_enable(self):
        return True

    def post_process(self):
        pass


def motulator_currents(machine, speed, first_current, voltages):
    """Times and current vectors."""
    from motulator.drive import model

    constants = model.SynchronousMachinePars(
        n_p=machine.pole_pairs, R_s=machine.resistance, L_d=machine.l_d, L_q=machine.l_q, psi_f=machine.flux
    )
    flux = machine.flux + machine.l_d * first_current.real + 1j * machine.l_q * first_current.imag
    rotor = model.ExternalRotorSpeed(lambda t: speed + 0 * t)
    replay, end = Replay(voltages, machine.period), (len(voltages) - 1) * machine.period
    motor = model.SynchronousMachine(constants)
    motor.state.psi_s_dq = flux
    converter = model.VoltageSourceConverter(320.0, model.CarrierComparison(delay=0, N=2**24))
    found = model.Simulation(model.Drive(motor, rotor, converter), replay, show_progress=False).simulate(end)
    return found.mdl.t, found.mdl.machine.i_s_ab


def test_currents_match_motulator_for_the_same_switching(machine):
    speed, samples = 250.0, 20
    torque = np.repeat([3.0, 12.0, -8.0], 100)
    log = run(machine, machine.drive(imposed=True), speed, torque, samples=samples)
    ours = space_vector(log.ripple @ machine.circuit.terminals.T)
    times = np.arange(297 * samples) * machine.period / samples
    theirs = np.interp(times, *motulator_currents(machine, speed, ours[0], log.samples["voltage"]))
    error, ripple = abs(ours[: len(times)] - theirs), abs(np.diff(theirs[: 50 * samples], 2))
    assert error.max() < 0.005 * abs(theirs).max()
    assert error[::samples].max() < 0.0005 * abs(theirs).max()
    assert ripple.max() > 0.05


@given(st.floats(0, 0.999), st.floats(-np.pi, np.pi))
def test_svpwm_has_the_commanded_mean_and_equal_zero_vectors(length, angle):
    inverter, legs = Inverter(300.0, 1e-4, 0.0), idle_legs()
    voltage = length * 300 / np.sqrt(3) * np.exp(1j * angle)
    start_period(Modulator(), inverter, legs, voltage / 300, 0j)
    duties = (legs.falls - legs.due) / inverter.period
    assert 2 / 3 * 300 * duties @ PHASES == pytest.approx(voltage, abs=1e-9)
    assert duties.min() == pytest.approx(1 - duties.max(), abs=1e-12)
    np.testing.assert_allclose(legs.falls + legs.due, inverter.period)


def test_a_current_that_reaches_zero_in_the_dead_time_stays_there():
    falling, rising = -2e4, 6e4
    delay = dead_time_delay(1e-6, 0.005, falling, rising - falling)
    assert 0.005 + falling * delay + rising * (1e-6 - delay) == pytest.approx(0, abs=1e-12)
    assert [dead_time_delay(1e-6, current, falling, 8e4) for current in (1.0, -1.0)] == [1e-6, 0]


def test_dead_time_costs_its_textbook_voltage(machine):
    logs = [
        run(machine, machine.drive(dead_time=t, imposed=True), 100.0, np.full(4000, 10.0))
        for t in (0.0, 2e-6)
    ]
    turns = slice(-2094, None)
    back = np.exp(-1j * 300 * machine.period * np.arange(3999))[turns]
    extra = np.mean((logs[1].samples["voltage"] - logs[0].samples["voltage"])[turns] * back)
    current = np.mean(space_vector(logs[0].samples["current"])[turns] * back)
    assert abs(extra) == pytest.approx(4 / np.pi * 320 * 2e-6 / machine.period, rel=0.02)
    assert abs(np.angle(extra / current)) < 0.1


def test_references_are_the_closed_form_mtpa_then_weaken_the_field(machine):
    drive = machine.drive()
    for torque in (2.0, 10.0, -15.0):
        current = steady_reference(drive, 10.0, torque)[1]
        saliency = 2 * (machine.l_q - machine.l_d)
        best = machine.flux / saliency - np.hypot(machine.flux / saliency, current.imag)
        assert machine.torque(current) == pytest.approx(torque, rel=2e-3)
        assert current.real == pytest.approx(best, abs=0.1)
    current = steady_reference(drive, 600.0, 5.0)[1]
    flux = abs(machine.flux + machine.l_d * current.real + 1j * machine.l_q * current.imag)
    assert machine.torque(current) == pytest.approx(5, rel=5e-3)
    assert 1800 * flux + machine.resistance * abs(current) == pytest.approx(0.92 * 320 / np.sqrt(3), rel=0.01)


def test_the_speed_loop_recovers_promptly_from_saturation(machine):
    speed = np.repeat([50.0, 350.0], [200, 3000])
    log = run(machine, machine.drive(), speed, 2.0)
    limited = np.flatnonzero(log.samples["limited"])
    assert len(limited) > 300
    assert log.samples["speed"].max() < 350 + 0.05 * 300
    assert abs(log.samples["speed"][limited[-1] + 1200 :] - 350).max() < 0.5
    assert log.outputs[-1, 0] == pytest.approx(2, abs=0.02)


def test_the_current_loop_recovers_promptly_from_the_voltage_limit(machine):
    drive = machine.drive(dc_link=150.0, imposed=True)
    blind = drive.controller.references._replace(flux_step=1e-9)  # no field weakening, so it saturates
    drive = drive._replace(controller=drive.controller._replace(references=blind))
    log = run(machine, drive, 200.0, np.repeat([1.0, 20.0, 1.0], 1000))
    assert abs(log.samples["voltage"]).max() <= 150 / np.sqrt(3) * (1 + 1e-12)
    assert abs(log.samples["error"][1900]) > 5
    assert abs(log.samples["error"][2120:]).max() < 0.1


def test_a_control_law_in_python_drives_the_machine(machine):
    """A voltage that turns with the rotor gives the currents of the steady-state equations."""
    speed, voltage, seen = 300.0, -12 + 40j, []

    def open_loop(sample):
        seen.append(sample)
        return (voltage * np.exp(1j * (3 * sample.angle + 1.5 * speed * machine.period)) * PHASES.conj()).real

    log = run(machine, machine.drive(imposed=True), speed / 3, np.full(2001, 2.0), law=open_loop)
    impedance = [[machine.resistance, -speed * machine.l_q], [speed * machine.l_d, machine.resistance]]
    expected = np.linalg.solve(impedance, [voltage.real, voltage.imag - speed * machine.flux])
    current = space_vector(seen[-1].current) * np.exp(-3j * seen[-1].angle)
    assert current == pytest.approx(complex(*expected), rel=2e-3)
    assert len(seen) == len(log.samples)
    assert (seen[10].time, seen[10].dc_link, seen[10].torque_demand) == (10 * machine.period, 320, 2)


def test_a_run_that_goes_non_finite_fails(machine):
    with pytest.raises(RunFailed, match="non-finite"):
        run(machine, machine.drive(), 100.0, np.repeat([1.0, np.nan], 50))


def test_margins_follow_the_delay():
    """With no resistance the loop is an integrator, a PI zero and a delay of one and a half periods."""
    found = margins(Tuning(1e-4, 500, 20, 0.0, 1.0))
    assert found.current_phase_margin_deg == pytest.approx(
        90 - 360 * 500 * 1.5e-4 - np.degrees(np.arctan(1 / 8)), abs=1
    )
    assert found.speed_phase_margin_deg == pytest.approx(
        90 - np.degrees(np.arctan(1 / 4) + np.arctan(1 / 10)), abs=2
    )


@pytest.mark.parametrize(
    ("bandwidths", "key"), [((1800, 20), "current"), ((9000, 20), "current"), ((200, 600), "speed")]
)
def test_an_unstable_tuning_is_refused(bandwidths, key):
    with pytest.raises(ValueError, match=f"{key}_bandwidth.*unstable"):
        tune(Tuning(1e-4, *bandwidths, 50.0, 1.0))
