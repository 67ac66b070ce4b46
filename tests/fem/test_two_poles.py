"""Two-pole machines, whose magnets never near each other, against closed forms and through a whole run."""

import numpy as np
import pytest
from rig import COARSE, machine_table, orders, run_study, space_vector, values

from faultflux import InputError
from faultflux.control.circuit import PHASES
from faultflux.fem import load_machine
from faultflux.fem.machines.winding import lay_out
from faultflux.solve import solve
from faultflux.units import MM, MU_0

MAGNETS = {
    "flat": {"magnet__length": 34, "magnet__depth": 8.5, "magnet__thickness": 4},
    "v": {"magnet__shape": "v", "magnet__length": 16, "magnet__depth": 11.5, "magnet__v_angle": 160},
}


def two_poles(shape, **changes):
    usual = {"rotor__poles": 2, "rotor__inner_radius": 6, "winding__coil_pitch": 9}
    return machine_table("servo-750w", **usual | MAGNETS[shape] | changes)


def magnet_currents(machine):
    """Places (mm) and currents (A) of the sheets on the magnets' ends, with the rotor at angle 0."""
    magnet, depths = machine.magnet, (np.arange(20) + 0.5) / 20
    north = np.exp(-1j * np.radians(90 - magnet.v_angle / 2)) if magnet.shape == "v" else 1
    apex = machine.stator.bore_radius - machine.rotor.air_gap - magnet.depth
    ends = apex + 1j * north * np.array([0, magnet.length / (1 if magnet.shape == "v" else 2)])
    places = (ends[:, None] - north * magnet.thickness * depths).ravel()
    currents = np.repeat([-1, 1], 20) * magnet.remanence / MU_0 * magnet.thickness * MM / 20
    places, currents = np.append(places, places.conj()), np.append(currents, -currents)
    return np.append(places, -places), np.append(currents, -currents)


@pytest.mark.parametrize("shape", MAGNETS)
def test_without_iron_the_flux_linkage_is_that_of_biot_and_savart(shape):
    """The outer circle, which no flux leaves, mirrors each current."""
    air = {"steel": {"h": [0, 1 / MU_0], "b": [0, 1]}, "magnet__permeability": 1}
    rectangle = {"stator__slot__bottom": "flat", "stator__slot__bottom_width": 4.3, "winding__layers": 1}
    machine = load_machine(two_poles(shape, **air, **rectangle))
    stator, slot, layout = machine.stator, machine.stator.slot, lay_out(machine)
    places, currents = magnet_currents(machine)
    places, shares = places * np.exp(1j * np.radians(25)), (np.arange(20) + 0.5) / 20
    top = np.sqrt(stator.bore_radius**2 - slot.opening_width**2 / 4) + slot.opening_depth + slot.wedge_depth
    in_slot = np.add.outer(top + slot.depth * shares, 1j * slot.top_width * (shares - 0.5)).ravel()
    points = np.outer(np.exp(1j * (layout.first_slot + np.arange(18) * np.pi / 9)), in_slot)[..., None]
    ratio = (stator.outer_radius**2 - points * places.conj()) / (stator.outer_radius * (points - places))
    potential = MU_0 / (2 * np.pi) * (np.log(abs(ratio)) @ currents).mean(axis=1)
    exact = layout.phase_share.T @ layout.conductors @ np.repeat(potential, 2) * machine.stack_length * MM
    solved = solve(machine, [25, 0, 0, 0]).flux_linkage[0]
    np.testing.assert_allclose(solved, exact, atol=2e-3 * abs(exact).max())


@pytest.mark.parametrize("shape", MAGNETS)
def test_the_mean_torque_is_that_of_the_flux_linkage(shape):
    angles, current = np.arange(0, 60, 2.5), -1 + 2j
    d_axis = np.exp(1j * np.radians(angles))
    phases = np.outer(current * d_axis, PHASES.conj()).real
    solved = solve(two_poles(shape), np.column_stack([angles, phases]))
    flux = (space_vector(solved.flux_linkage) / d_axis).mean()
    assert solved.torque.mean() > 1.5
    assert solved.torque.mean() == pytest.approx(1.5 * (flux.conjugate() * current).imag, rel=3e-3)


def test_a_builtin_machine_takes_two_poles_and_is_saved_for_femm(tmp_path):
    solve(machine_table("servo-750w", rotor__poles=2), [0, 0, 0, 0], save=tmp_path / "model.fem")
    assert f"[NumBlockLabels] = {1 + 18 * 3 + 1 + 2 + 2 * (8 + 2)}\n" in (tmp_path / "model.fem").read_text()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"magnet__v_angle": 80, "magnet__length": 10}, "magnet.v_angle: is too narrow for 2 poles"),
        (
            {"magnet__length": 2, "magnet__depth": 4, "rotor__inner_radius": 15},
            "rotor.inner_radius: .*barrier",
        ),
    ],
)
def test_a_barrier_that_cannot_be_drawn_is_refused(change, named):
    with pytest.raises(InputError, match=named):
        load_machine(two_poles("v", **change))


def test_a_run_with_faults_and_vibration():
    faults = [{"demagnetization": 0.1, "poles": [1]}, {"joint_resistance": 2}]
    keys = {"machine": two_poles("flat"), "load": 1.5, "solver": COARSE, "record": ["vibration"]}
    healthy, faulty = run_study(**keys), run_study(faults, **keys)
    assert values(faulty, "torque").mean() == pytest.approx(1.5, rel=0.03)
    assert abs(orders(faulty, [-1])) > 10 * abs(orders(healthy, [-1]))
    assert values(faulty, "vibration").std() > values(healthy, "vibration").std() > 0
