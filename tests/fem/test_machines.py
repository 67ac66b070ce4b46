"""Any parameters give a sound mesh and a balanced winding, or a refusal that names one of them."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import machine_table

from faultflux import InputError
from faultflux.fem import Machine, load_machine
from faultflux.fem.field.mesh import build_mesh
from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.winding import lay_out

NAMES_A_KEY = r"(stator|rotor|magnet|winding)\.\w+"


@pytest.mark.parametrize(
    ("name", "factor"),
    [("prius-2004", 0.9659), ("ipm-9s8p", 0.9452), ("ipm-12s10p", 0.933), ("ipm-36s6p", 0.933)],
)
def test_published_winding_factors(name, factor):
    assert lay_out(load_machine(name)).winding_factor == pytest.approx(factor, abs=1e-4)


def test_the_prius_has_its_specified_slots_and_areas():
    machine = load_machine("prius-2004")
    layout, mesh = lay_out(machine), build_mesh(draw(machine))
    per_slot = (layout.phase_share.T @ layout.conductors).reshape(3, 48, 2).sum(axis=2)
    np.testing.assert_array_equal(per_slot[0], np.tile([0, 0, 9, 9, 0, 0, 0, 0, -9, -9, 0, 0], 4))
    np.testing.assert_array_equal(per_slot[1], np.roll(per_slot[0], 4))
    assert math.degrees(layout.first_slot) == pytest.approx(3.75)
    area = np.bincount(mesh.material, mesh.basis.dx.sum(axis=1)) * 1e6
    assert area[Material.COPPER] / 48 == pytest.approx(215.58, abs=0.02)
    assert area[Material.MAGNET] / 16 == pytest.approx(122.85, abs=0.01)


@settings(max_examples=300)
@given(st.integers(1, 24), st.integers(1, 16), st.sampled_from([1, 2]), st.integers(0, 9), st.integers(1, 4))
def test_a_winding_is_balanced_or_refused(thirds, pole_pairs, layers, pitch, parallel):
    slots = 3 * thirds
    changes = {
        "winding__layers": layers,
        "winding__coil_pitch": pitch or None,
        "winding__parallel_branches": parallel,
    }
    table = machine_table("ipm-9s8p", stator__slots=slots, rotor__poles=2 * pole_pairs, **changes)
    try:
        layout = lay_out(Machine.model_validate(table))
    except ValueError as error:
        assert re.match(NAMES_A_KEY, str(error))
        return
    angles = layout.first_slot + np.repeat(np.arange(slots), 2) * 2 * np.pi / slots
    axes = layout.in_branch @ layout.conductors @ np.exp(1j * pole_pairs * angles) / 1j
    wanted = np.repeat(np.exp(2j * np.pi / 3 * np.arange(3)), parallel)
    np.testing.assert_allclose(axes / abs(axes[0]), wanted, atol=1e-9)
    np.testing.assert_allclose(abs(layout.conductors).sum(axis=0), 26 * layers / 2)


def test_every_balanced_slot_and_pole_count_is_wound():
    for slots in range(3, 73, 3):
        for pole_pairs in range(1, 13):
            if slots % (3 * math.gcd(slots, pole_pairs)) == 0 and slots >= 1.5 * pole_pairs:
                table = machine_table(
                    "ipm-9s8p", stator__slots=slots, rotor__poles=2 * pole_pairs, winding__coil_pitch=None
                )
                assert lay_out(Machine.model_validate(table)).winding_factor > 0.49, (slots, pole_pairs)


SIZES = [
    *(
        f"stator__slot__{key}"
        for key in ("opening_width", "opening_depth", "top_width", "bottom_width", "depth")
    ),
    *(f"rotor__{key}" for key in ("air_gap", "inner_radius", "bridge", "web")),
    *(f"magnet__{key}" for key in ("length", "thickness", "depth", "stop")),
]


def scaled(name, factors, **changes):
    table = machine_table(name)
    for path, factor in factors.items():
        value = table
        for key in path.split("__"):
            value = value[key]
        changes[path] = value * factor
    return machine_table(name, **changes)


def check_sound_or_refused(table):
    try:
        machine = load_machine(table)
    except InputError as error:
        assert re.search(NAMES_A_KEY, str(error))
        return False
    mesh, magnet = build_mesh(draw(machine)), machine.magnet
    area = np.bincount(mesh.material, mesh.basis.dx.sum(axis=1)) * 1e6
    assert area.sum() == pytest.approx(math.pi * machine.stator.outer_radius**2, rel=1e-4)
    magnets = machine.rotor.poles * magnet.per_pole * magnet.length * magnet.thickness
    assert area[Material.MAGNET] == pytest.approx(magnets, rel=1e-9)
    return True


@settings(max_examples=80)
@given(
    st.sampled_from(["ipm-12s10p", "ipm-36s6p", "servo-750w"]),
    st.dictionaries(st.sampled_from(SIZES), st.floats(0.3, 1.6), max_size=5),
    st.sampled_from(["round", "flat"]),
    st.sampled_from([0, 0.8]),
    st.floats(70, 175),
)
def test_geometry_is_meshed_whole_or_refused(name, factors, bottom, wedge, v_angle):
    changes = {"stator__slot__bottom": bottom, "stator__slot__wedge_depth": wedge, "magnet__v_angle": v_angle}
    check_sound_or_refused(scaled(name, factors, **changes))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"stator__slots": 10}, "stator.slots"),
        ({"rotor__poles": 7}, "rotor.poles"),
        ({"stator__slot__depth": 40}, "stator.slot.depth"),
        ({"stator__slot__top_width": 30}, "stator.slot.top_width"),
        ({"magnet__length": 30}, "magnet.length"),
        ({"rotor__inner_radius": 32}, "rotor.inner_radius"),
        ({"rotor__air_gap": -1}, "rotor.air_gap"),
        ({"winding__parallel_branches": 3}, "winding.parallel_branches"),
        ({"winding__layers": 1}, "winding.layers"),
        ({"winding__conection": "delta"}, "did you mean 'connection'"),
        ({"steel": {"h": [0, 100, 50], "b": [0, 1, 2]}}, "h must rise"),
        ({"stack_length": float("nan")}, "stack_length"),
    ],
)
def test_refusals_name_the_parameter(change, named):
    with pytest.raises(InputError, match=named):
        load_machine(machine_table("ipm-9s8p", **change))
