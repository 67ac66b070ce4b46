"""Any parameters give a sound mesh and a balanced winding, or a refusal that names one of them."""

import math
import re
from operator import attrgetter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import machine_table

from faultflux import InputError
from faultflux.fem import Machine, load_machine
from faultflux.fem.field import triangulate
from faultflux.fem.field.mesh import build_mesh
from faultflux.fem.machines.drawing import Material
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.winding import lay_out
from faultflux.solve import solve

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


LENGTHS = [*SIZES, "stack_length", "stator__outer_radius", "stator__bore_radius", "stator__slot__wedge_depth"]


def scaled(name, factors, **changes):
    machine = load_machine(name)
    for path, factor in factors.items():
        changes[path] = attrgetter(path.replace("__", "."))(machine) * factor
    return machine_table(name, **changes)


def check_sound_or_refused(table, tolerance=1e-4):
    try:
        machine = load_machine(table)
    except InputError as error:
        assert re.match(f"machine: {NAMES_A_KEY}", str(error))
        return False
    mesh, magnet = build_mesh(draw(machine)), machine.magnet
    area = np.bincount(mesh.material, mesh.basis.dx.sum(axis=1)) * 1e6
    assert area.sum() == pytest.approx(math.pi * machine.stator.outer_radius**2, rel=tolerance)
    jacobian = mesh.basis.mapping.detDF(mesh.basis.X)
    assert (jacobian * jacobian[:, :1] > 0).all()
    magnets = machine.rotor.poles * draw(machine).magnets_in_pole * magnet.length * magnet.thickness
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


def random_machine(random):
    """With parts from very thin to very thick, which mostly fit."""

    def share(low, high):
        return math.exp(random.uniform(math.log(low), math.log(high)))

    poles = random.choice([2, 2, 4, 6, 8, 14])
    slots = random.choice([n for n in range(poles, 37) if n % (3 * math.gcd(n, poles // 2)) == 0])
    bore, half_pole = share(8, 200), math.sin(math.pi / poles)
    width, depth = 2 * bore * math.sin(math.pi / slots) * share(0.2, 0.9), bore * share(0.1, 1)
    slot = {"opening_width": width * share(0.1, 1), "opening_depth": bore * share(0.01, 0.08), "depth": depth}
    slot |= {"top_width": width, "bottom_width": width * share(0.5, 1.3)}
    slot["bottom"] = random.choice(["round", "flat"])
    outer = math.hypot(bore + slot["opening_depth"] + depth, width / 2) * (1 + share(0.001, 0.5))
    radius, shape = bore / (1 + share(0.01, 0.2)), random.choice(["v", "flat"])
    rotor = {"poles": poles, "air_gap": bore - radius, "inner_radius": radius * share(0.05, 0.5)}
    rotor |= {"bridge": radius * share(0.003, 0.05), "web": radius * half_pole * share(0.02, 0.5)}
    magnet = {"shape": shape, "v_angle": random.uniform(60, 178), "thickness": radius * share(0.03, 0.15)}
    magnet["depth"] = radius * share(0.12, 0.4)
    magnet["length"] = radius * half_pole * share(0.2, 0.7) * (1 if shape == "v" else 2)
    winding = {"turns": 10, "resistance": 1, "layers": random.choice([1, 2, 2])}
    winding["parallel_branches"] = random.choice([1, 1, 2])
    stator = {"slots": slots, "bore_radius": bore, "outer_radius": outer, "slot": slot}
    return machine_table(
        "ipm-9s8p", stack_length=bore, stator=stator, rotor=rotor, magnet=magnet, winding=winding
    )


def test_random_machines_are_solved_or_refused():
    tables = (random_machine(Random(seed)) for seed in range(100))
    sound = [table for table in tables if check_sound_or_refused(table, tolerance=1e-3)]
    assert len(sound) > 25
    for table in sound[:12]:
        solved = solve(table, [0, 0, 0, 0], "static_eccentricity=0.3")
        assert solved.flux_linkage[0, 0] > 0 and np.isfinite(solved.torque).all()


@pytest.mark.parametrize(
    "change", [{"stator__outer_radius": 37.33}, {"rotor__inner_radius": 15.67}, {"rotor__bridge": 0.02}]
)
def test_a_very_thin_part_is_meshed(change):
    assert check_sound_or_refused(machine_table("servo-750w", **change))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"stator__outer_radius": 37.33}, "stator.slot.*nearly touch at the (yoke|slot's bottom)"),
        ({"rotor__inner_radius": 15.67}, "rotor.inner_radius: .*nearly touch at the steel round the shaft"),
    ],
)
def test_outlines_that_nearly_touch_are_named(monkeypatch, change, named):
    monkeypatch.setattr(triangulate, "MOST_HALVINGS", 1)
    with pytest.raises(InputError, match=named):
        solve(machine_table("servo-750w", **change), [0, 0, 0, 0])


@pytest.mark.parametrize("size", [0.25, 1, 10])
@pytest.mark.parametrize("name", ["ipm-12s10p", "servo-750w"])
def test_lengths_in_metres_are_refused_by_key(name, size):
    for path in LENGTHS:
        with pytest.raises(InputError, match=rf"{path.replace('__', '.')}: .*all lengths are in mm"):
            load_machine(scaled(name, dict.fromkeys(LENGTHS, size) | {path: size / 1000}))
    with pytest.raises(InputError, match="all lengths are in mm"):
        load_machine(scaled(name, dict.fromkeys(LENGTHS, size / 1000)))


@pytest.mark.parametrize("size", [1 / 25.4, 0.1, 30])
def test_tiny_and_huge_motors_are_not_taken_for_metres(size):
    assert check_sound_or_refused(scaled("ipm-9s8p", dict.fromkeys(LENGTHS, size)))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"stator__slots": 10}, "stator.slots"),
        ({"rotor__poles": 7}, "rotor.poles"),
        ({"stator__slot__depth": 40}, "stator.slot.depth"),
        ({"stator__slot__top_width": 30}, "stator.slot.top_width"),
        (
            {
                "stator__slot__opening_width": 14,
                "stator__slot__opening_depth": 0.3,
                "stator__slot__wedge_depth": 0,
            },
            "stator.slot.opening_depth: .*conductors reach into the bore",
        ),
        ({"stack_length": 0.07}, "stack_length: .*for 0.07 m write 70$"),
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
