"""Tooth loads and the stator's modes, against closed forms and conservation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import machine_table, state_with
from scipy import optimize, special
from scipy.sparse.linalg import spsolve

from faultflux.fem import load_machine
from faultflux.fem.backends import field_model
from faultflux.fem.field.model import FieldPoint, Numerics
from faultflux.fem.maps.flux_map import FluxMap, MapContents
from faultflux.fem.maps.symmetry import ampere_turns
from faultflux.simulation.coupling import couple, map_for, tooth_load_table
from faultflux.units import MU_0
from faultflux.vibration.elasticity import POISSON, elastic_modes
from faultflux.vibration.keys import Vibration
from faultflux.vibration.response import Deviations, accelerance
from faultflux.vibration.stator import STEEL_DENSITY, build_stator, surface_readings
from faultflux.vibration.structure import structure

SERVO = load_machine("servo-750w")


def ring_frequency(order, inner, outer, modulus=200e9):
    """The lowest root for a free annulus in plane stress, from Helmholtz potentials (Gazis, 1958)."""
    shear = modulus / (2 + 2 * POISSON)
    speeds = np.sqrt(np.array([modulus / (1 - POISSON**2), shear]) / STEEL_DENSITY)

    def determinant(frequency):
        rows = []
        for radius in (inner, outer):
            x, y = 2 * np.pi * frequency * radius / speeds
            normal, tangential = [], []
            for bessel, slope in ((special.jv, special.jvp), (special.yv, special.yvp)):
                f, df, g, dg = bessel(order, x), x * slope(order, x), bessel(order, y), y * slope(order, y)
                normal += [(order**2 - y**2 / 2) * f - df, order * (dg - g)]
                tangential += [order * (f - df), dg - (order**2 - y**2 / 2) * g]
            rows += [normal, tangential]
        return np.linalg.det(rows / np.linalg.norm(rows, axis=0))

    grid = np.arange(1000.0, 40_000, 500)
    first = np.flatnonzero(np.diff(np.sign([determinant(f) for f in grid])))[0]
    return optimize.brentq(determinant, *grid[first : first + 2])


def test_a_stator_with_pinhole_slots_has_a_thick_rings_frequencies():
    slot = {"opening_width": 0.1, "opening_depth": 0.05, "top_width": 0.1, "bottom_width": 0.1, "depth": 0.05}
    machine = load_machine(machine_table("servo-750w", stator__slot=slot, stator__outer_radius=36))
    stator = build_stator(machine, 200e9)
    top = surface_readings(machine, stator, np.array([1j]), np.array([1j]))
    found = elastic_modes(stator.body, top, top, 29_000, 0.02).frequencies
    exact = [ring_frequency(order, 0.024, 0.036) for order in (2, 3, 0)]
    distinct = found[np.diff(found, prepend=0) > 0.005 * found]  # bending modes come in pairs
    np.testing.assert_allclose(distinct[:3], exact, rtol=0.005)
    assert stator.mass == pytest.approx(0.96 * STEEL_DENSITY * np.pi * (0.036**2 - 0.024**2) * 0.06, rel=1e-3)


@pytest.mark.parametrize("name", ["servo-750w", "ipm-36s6p"])
def test_the_few_modes_respond_as_the_whole_mesh_does(name):
    """With a soft mount and no housing, the stator is a free body."""
    light = {"housing_mass": 0, "mount_frequency": 5, "rocking_frequency": 5, "bearing_frequency": 5}
    places = [{"name": "top"}, {"name": "side", "angle": 10, "direction": "tangential"}]
    machine, keys = load_machine(name), Vibration(sensors=places, stator_damping=0.002, **light)
    reduced, stator = structure(machine, keys, 10_000.0), build_stator(machine, 200e9)
    outward, slots = np.exp(1j * np.radians([90, 10])), machine.stator.slots
    sensors = surface_readings(machine, stator, outward, outward * [1, 1j])
    frequencies = np.array([500.0, 1800, 3000, 4000])
    gains = accelerance(reduced, keys, Deviations(), frequencies)[:, :-2]
    healthy_wave = np.exp(2j * np.pi * machine.rotor.poles * np.arange(slots) / slots)
    for omega, gain in zip(2 * np.pi * frequencies, np.einsum("sif,it->fst", gains, reduced.inputs)):
        dynamic = (stator.body.stiffness - omega**2 * stator.body.mass) * machine.stack_length / 1000
        whole = -(omega**2) * (stator.tooth_loads @ spsolve(dynamic, sensors.T)).T
        for load in np.split(np.arange(2 * slots), 2):
            for pattern in np.eye(slots), healthy_wave:
                error = np.linalg.norm((gain - whole)[:, load] @ pattern)
                assert error < 0.03 * np.linalg.norm(whole[:, load] @ pattern)


def table(angle, offset, current, strengths=(1, 1, 1, 1)):
    flux_map = FluxMap(SERVO, Numerics(), MapContents(teeth=True, tooth_loads=True))
    point = FieldPoint(
        angle, offset, ampere_turns(SERVO, angle, current), np.repeat(strengths, 8).astype(float)
    )
    return field_model(SERVO, Numerics()).linearise(point, flux_map.sources)[0]


@given(st.floats(0, 7), st.complex_numbers(max_magnitude=0.5), st.complex_numbers(max_magnitude=3))
def test_the_tooth_loads_add_up_to_the_rotors_force_and_torque(angle, offset, current):
    solved = table(angle, offset, current, (1, 0.7, 1, 1))
    *force, moment = structure(SERVO, Vibration(), 10_000.0).inputs[:3] @ solved[-57:-3]
    np.testing.assert_allclose(force, -solved[-2:], atol=1e-6)  # the slopes too
    lever = (np.conj(offset) * 0.7e-3 * complex(*solved[-2:, 0])).imag
    assert -moment[0] == pytest.approx(solved[-3, 0] + lever, abs=0.03 * SERVO.rating.torque)


def test_a_tooth_under_a_pole_is_pulled_by_its_flux():
    """Maxwell's pressure B²/2µ0, on the tooth's face widened by Carter's fringe."""
    solved = table(0.0, 0j, 0j)[:, 0]
    flux, radial = solved[3:21], solved[21:39]
    pitch, opening = 2 * np.pi * 24 / 18, 1.8
    area = (pitch - opening**2 / (opening + 5 * 0.7)) * 60e-6
    tooth = abs(flux).argmax()
    assert radial[tooth] == pytest.approx(-(flux[tooth] ** 2) / (2 * MU_0 * area), rel=0.07)


def test_the_tooth_loads_slopes_match_differences():
    middle, (weaker, stronger) = (
        table(0.3, 0.1j, 1j),
        (table(0.3, 0.1j, 1j, (1, s, 1, 1)) for s in (0.99, 1.01)),
    )
    difference = (stronger - weaker)[-57:-3, 0] / 0.02
    np.testing.assert_allclose(middle[-57:-3, -3], difference, atol=0.005 * abs(difference).max())


def test_the_pull_shakes_the_housing_only_through_the_rotors_inertia():
    """Well below the bearings' frequency, the rotor moves by F/k and its inertia loads the mount."""
    keys = Vibration(mount_frequency=5, bearing_frequency=5000)
    reduced = structure(SERVO, keys, 10_000.0)
    housing, _, rotor = reduced.masses
    seat = accelerance(reduced, keys, Deviations(), np.array([200.0]))[2, :, 0]
    assert seat[1].real == pytest.approx(-((200 / 5000) ** 2) / (housing + rotor), rel=0.01)
    assert seat[-1].real == pytest.approx(1 / (housing + rotor), rel=0.01)


def test_a_heavy_shorts_mapped_tooth_loads_match_exact_solves():
    """Between the nodes of the short's coarse lattice, at angles of the map."""
    numerics = Numerics(mesh_size=2, angle_step=6)
    state, teeth = state_with(SERVO, {"turn_short": 1 / 6, "phase": "b", "coil": 2}), np.eye(54)[:36]
    circuit, exact = couple(SERVO, numerics, state, ["vibration"], True, teeth)
    mapped = tooth_load_table(map_for(SERVO, numerics, state, ["vibration"]), state, teeth)
    angles = 2 * np.pi / 36 * np.arange(0, 36, 5)
    balanced = np.outer((-0.5 + 1.8j) * np.exp(2j * angles), circuit.from_vector).real
    solved, healthy = (
        np.array(
            [
                exact.tangent(angle, each + [0, 0, short]).outputs[exact.outputs["tooth_loads"]]
                for angle, each in zip(angles, balanced)
            ]
        )
        for short in (12.5, 0)
    )
    error = np.linalg.norm(mapped.along(angles, balanced + [0, 0, 12.5]) - solved)
    assert error < 0.005 * np.linalg.norm(solved - healthy)
