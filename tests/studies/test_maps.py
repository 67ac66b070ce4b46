"""A motor's map against exact solves, and what maps cost."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import COARSE, machine_table, state_with

from faultflux.cache import entry_path
from faultflux.fem import load_machine
from faultflux.fem.field.model import Numerics
from faultflux.fem.maps import offsets
from faultflux.fem.maps.flux_map import Block, FluxMap, MapContents
from faultflux.fem.maps.severities import solved_rotors
from faultflux.jobs.planning import expected_blocks
from faultflux.simulation.coupling import couple
from faultflux.studies import load_study
from faultflux.studies.runs import batches, draw_batch

MACHINE = load_machine("ipm-9s8p")


def tangents(machine, state, direct, numerics=None, current=-1 + 8.5j):
    circuit, plant = couple(machine, numerics or Numerics(), state, ["force"], direct)
    angles = np.linspace(0.1, 6.2, 13)
    vectors = current * np.exp(1j * machine.pole_pairs * angles)
    return np.array(
        [plant.tangent(a, (v * circuit.from_vector).real).values for a, v in zip(angles, vectors)]
    )


def assert_change_matches(state, limit):
    mapped, exact = (
        tangents(MACHINE, state, d) - tangents(MACHINE, state_with(MACHINE), d) for d in (False, True)
    )
    for rows in np.s_[:2], np.s_[2], np.s_[3:]:  # flux linkage, torque, force
        assert np.linalg.norm((mapped - exact)[:, rows]) < limit * np.linalg.norm(exact[:, rows])


def test_a_fleets_motors_match_exact_solves():
    study = load_study({"classes": {"He": []}, "motors": 3})
    for batch in batches(study):
        assert_change_matches(draw_batch(study, batch).setup.healthy, 0.05)


def test_a_severity_between_solved_ones_matches_exact_solves():
    assert_change_matches(state_with(MACHINE, "demagnetization=0.11, poles=[4,5]"), 0.05)


@pytest.mark.parametrize(
    "machine",
    [
        machine_table("ipm-9s8p", rotor__poles=6, magnet__depth=4),
        machine_table("ipm-12s10p", winding__layers=1),
    ],
)
def test_symmetry_changes_no_value(machine):
    """At the lattice's own nodes, every angle of the map equals a solve there."""
    from faultflux.fem.backends import field_model
    from faultflux.fem.field.model import FieldPoint
    from faultflux.fem.maps.motor_map import MotorMap, ShortAxes
    from faultflux.fem.maps.symmetry import ampere_turns

    machine, numerics = load_machine(machine), Numerics(**COARSE)
    flux_map = FluxMap(machine, numerics, MapContents(coils=True, tooth_loads=True))
    ports, rotor = (
        len(flux_map.sources.ports),
        state_with(machine, "demagnetization=0.5, poles=[2], magnet=1").rotor,
    )
    no_axes = ShortAxes(np.empty((0, ports)), np.empty((0, ports)), np.empty(ports))
    column = MotorMap(flux_map, rotor, np.eye(flux_map.sources.rows), np.eye(ports), no_axes).tables(
        [(0, 0)]
    )[0]
    for index in range(3, flux_map.angles, 7):
        angle = 2 * np.pi * index / flux_map.angles
        point = FieldPoint(
            angle,
            0j,
            ampere_turns(machine, angle, (0.25 + 0.5j) * flux_map.current_step),
            rotor.strengths,
        )
        exact = field_model(machine, numerics).linearise(point, flux_map.sources)[0][:, : 1 + ports]
        np.testing.assert_allclose(column[index, :ports, 0], exact[:ports, 0], atol=1e-7)
        np.testing.assert_allclose(column[index, ports:, 0], exact[ports:, 0], atol=0.02)
        np.testing.assert_allclose(column[index, :ports, 1:], exact[:ports, 1:], atol=1e-5)


def test_a_map_grows_without_changing():
    circuit, plant = couple(MACHINE, Numerics(**COARSE), state_with(MACHINE))
    before = plant.tangent(0.4, np.array([3.0, -5.0]))
    plant.tangent(1.0, np.array([60.0, -5.0]))
    assert len(plant.table.keys) > 4
    np.testing.assert_array_equal(plant.tangent(0.4, np.array([3.0, -5.0])).slopes, before.slopes)
    np.testing.assert_array_equal(plant.tangent(0.4, np.array([3.0, -5.0])).values, before.values)


def planned_blocks(**keys):
    study = load_study({"operation": {"speed": 1000, "load": 5}, "solver": COARSE} | keys)
    return {block for _, block in expected_blocks(draw_batch(study, batch) for batch in batches(study))}


def test_a_hundred_motors_need_no_more_solves_than_one():
    assert planned_blocks(motors=100) == planned_blocks(motors=1)


def test_a_hundred_severities_need_five_solved_ones():
    sweep = [{"demagnetization": {"min": 0.01, "max": 1, "count": 100}, "poles": {"adjacent": 1}}]
    assert len({block.strengths for block in planned_blocks(motors=3, classes={"sweep": sweep})}) == 5
    sweep = [{"static_eccentricity": {"min": 0.01, "max": 0.9, "count": 100}}]
    assert {block.ring for block in planned_blocks(motors=3, classes={"sweep": sweep})} == {
        *offsets.RINGS
    } - {offsets.ROUGH_RING}


@given(st.floats(0, 1), st.floats(0.01, 1), st.floats(0, 1))
def test_the_blend_of_severities_is_exact_for_a_linear_response(severity, part, other):
    faults = [{"demagnetization": severity, "part": part, "poles": [2]}, {"demagnetization": other}]
    for count, error in (2, 4e-3), (1, 1e-12):
        rotor = state_with(MACHINE, *faults[:count]).rotor
        blend = sum(each.value_weight * each.strengths + each.shift for each in solved_rotors(rotor))
        np.testing.assert_allclose(blend, rotor.strengths, atol=error)


@given(st.floats(0, offsets.LARGEST_OFFSET), st.floats(-np.pi, np.pi), st.booleans())
def test_the_offset_model_is_exact_for_a_quadratic(radius, direction, rough):
    def quadratic(e):
        return 1 + 2 * e.real - e.imag + 3 * e.real**2 - e.real * e.imag + 0.5 * e.imag**2

    offset, rings = np.array(radius * np.exp(1j * direction)), offsets.rings_for(radius, rough)
    solved = quadratic(np.concatenate([ring.points for ring in rings]))
    assert radius <= rings[-1].radius + 1e-12
    assert offsets.weights(offset, rings) @ solved == pytest.approx(quadratic(offset), abs=1e-8)


@given(st.floats(0.1, 0.88), st.floats(-np.pi, np.pi))
def test_the_offset_model_follows_the_permeance_of_a_gap_and_a_knee(radius, direction):
    """A bridge that saturates bends the curve, which one polynomial over all the rings would overshoot."""
    offset, rings = np.array(radius * np.exp(1j * direction)), offsets.rings_for(radius, rough=True)
    points = np.concatenate([ring.points for ring in rings])
    for change in (lambda e: 1 / np.sqrt(1 - abs(e) ** 2) - 1, lambda e: np.hypot(abs(e), 0.1) - 0.1):
        assert offsets.weights(offset, rings) @ change(points) == pytest.approx(change(offset), rel=0.02)


def test_a_damaged_cache_entry_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTFLUX_CACHE", str(tmp_path))
    block = Block((1.0,) * 64, (0, 0), offsets.CENTRE)

    def load():
        return FluxMap(MACHINE, Numerics(**COARSE), MapContents()).load(block)

    whole, path = load(), next(tmp_path.glob("*/*.npz"))
    stored = path.read_bytes()
    for damaged in (b"", stored[:-40], stored[:400] + b"\xff" * 8 + stored[408:]):
        path.write_bytes(damaged)
        np.testing.assert_array_equal(load(), whole)


def test_the_cache_key_follows_the_field_and_nothing_else():
    def key(numerics=None, **changes):
        flux_map = FluxMap(
            load_machine(machine_table("ipm-9s8p", **changes)),
            numerics or Numerics(refine=False),
            MapContents(),
        )
        return entry_path(flux_map.name)

    assert key() == key(winding__resistance=1.0, rating__inertia=1.0)
    changed = [
        key(magnet__remanence=1.21),
        key(rotor__web=1.5),
        key(winding__turns=27),
        key(Numerics(mesh_size=0.9, refine=False)),
    ]
    assert len({key(), *changed}) == 5
