"""Machines from DXF and FEMM files, against the same ones by parameters and against xfemm."""

import re
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from drawn_motors import drawn_table, outlines, write_dxf
from hypothesis import given, settings
from hypothesis import strategies as st
from measured_prius import prius_with_drawn_slots
from reference_motors import IN_THE_REFERENCE, as_in_the_reference, assert_is_the_reference
from rig import COARSE, machine_table, run_study, values

from faultflux import InputError
from faultflux.fem import load_machine
from faultflux.fem.machines.drawing import Edge
from faultflux.solve import solve

FAULTS = [{"static_eccentricity": 0.2}, {"demagnetization": 0.3, "poles": [2], "part": 0.5}]


def assert_alike(drawn, by_parameters, faults=FAULTS):
    current = load_machine(by_parameters).rated_phase_current
    points = [[angle, -0.5 * current, current, -0.5 * current] for angle in (-2, 0, 3)]
    ours, wanted = (solve(each, points, faults) for each in (drawn, by_parameters))
    assert ours.flux_linkage == pytest.approx(wanted.flux_linkage, abs=0.01 * wanted.flux_linkage.max())
    assert ours.torque.mean() == pytest.approx(wanted.torque.mean(), rel=0.03)
    assert ours.force == pytest.approx(wanted.force, abs=0.05 * abs(wanted.force).max() + 1e-3)


@pytest.fixture(scope="module")
def edges():
    return list(outlines("ipm-12s10p"))


@settings(max_examples=6)
@given(
    name=st.sampled_from(["ipm-9s8p", "ipm-36s6p", "spm-12s10p", "outer-12s14p"]),
    angle=st.floats(0, 6.28),
    shift=st.sampled_from([0, 210 + 148j]),
    unit=st.sampled_from([(4, 1), (0, 1), (6, 1), (6, 1e-3), (0, 1e-3), (1, 1 / 25.4)]),
    miss=st.sampled_from([0, 1e-4, 0.007]),
)
def test_a_drawing_as_people_save_it_gives_the_machine(tmp_path_factory, name, angle, shift, unit, miss):
    path, (code, scale) = tmp_path_factory.mktemp("drawing") / "motor.DXF", unit
    write_dxf(path, outlines(name), scale * np.exp(1j * angle), scale * shift, code, miss, doubled=0.2)
    assert_alike(drawn_table(name, path), name)


def test_sectors_in_two_files_with_the_magnets_pointed_at(edges, tmp_path):
    """Half a slot pitch, and one pole elsewhere. Neither has lines along its borders."""
    middles = [(complex(edge.at(np.array(0.5))), edge, layer) for edge, layer in edges]
    stator = [(edge, "0") for at, edge, _ in middles if abs(at) > 37.4 and 0 < np.angle(at) < np.pi / 12]
    rotor = [(edge, "0") for at, edge, _ in middles if abs(at) < 37.4 and abs(np.angle(at)) < np.pi / 10]
    table = drawn_table("ipm-12s10p", "")
    table["stator"]["drawing"] = write_dxf(tmp_path / "stator.dxf", stator, 1j).name
    table["rotor"]["drawing"] = write_dxf(tmp_path / "rotor.dxf", rotor, -1).name
    (machine := tmp_path / "mine.toml").write_text(tomli_w.dumps(table))
    with pytest.raises(InputError, match=r"magnet\.points") as refusal:
        load_machine(machine)
    offered = re.search(r"Look at \[(\S+), (\S+)\].* in (\S+)$", str(refusal.value))
    assert Path(offered[3]).read_bytes().startswith(b"\x89PNG")
    table["magnet"]["points"] = [[float(offered[1]), float(offered[2])]]
    machine.write_text(tomli_w.dumps(table))
    assert_alike(machine, "ipm-12s10p")
    with pytest.raises(InputError, match="is also the input"):
        solve(machine, [0, 0, 0, 0], save=tmp_path / "rotor.dxf", force=True)


def test_a_lopsided_pole_repeats_exactly_and_a_bolt_hole_is_left_out(edges, tmp_path):
    def hole(centre, radius):
        return [(Edge(centre + side * radius, centre - side * radius, np.pi), "0") for side in (1, -1)]

    beside = [
        each for turn in np.exp(0.2j * np.pi * np.arange(10)) for each in hole((35.5 + 4j) * turn, 0.85)
    ]
    path = write_dxf(tmp_path / "motor.dxf", [*edges, *beside, *hole(17 + 0j, 1)])
    machine = load_machine(drawn_table("ipm-12s10p", path))
    path.unlink()
    assert load_machine(machine.model_dump(mode="json", exclude_none=True)) == machine
    torque = solve(machine, [[angle, 0, 0, 0] for angle in (1, 7, 31, -1)]).torque
    assert torque[1:3] == pytest.approx(torque[0], abs=1e-9)
    assert abs(torque[0] + torque[3]) > 0.01  # a symmetric pole's cogging is odd


def test_a_femm_file_of_our_own_comes_back_with_its_materials(tmp_path):
    solve("ipm-9s8p", [11, 0, 0, 0], save=tmp_path / "motor.fem")
    table = drawn_table("ipm-9s8p", tmp_path / "motor.fem")
    table = {key: table[key] for key in ("drawing", "stator", "rotor", "winding", "rating")}
    assert_alike(table, "ipm-9s8p")
    solve(table, [5, 0, 0, 0], save=tmp_path / "again.fem")
    assert_alike(table | {"drawing": tmp_path / "again.fem"}, "ipm-9s8p", FAULTS[:1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"stator__slots": 15}, "has 12 slots round the circle, but stator.slots is 15"),
        ({"rotor__poles": 8}, "has 20 magnets round the circle, but rotor.poles is 8"),
        ({"rotor__poles": 4}, "rotor.poles"),
        ({"rotor__poles": 20}, "rotor.poles"),
        ({"magnet__points": [[0, 1]]}, "lies in no closed face"),
    ],
)
def test_a_table_that_contradicts_its_drawing_is_refused(edges, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_machine(drawn_table("ipm-12s10p", write_dxf(tmp_path / "motor.dxf", edges), **changes))


def test_a_missing_line_is_named_by_its_place(edges, tmp_path):
    outermost = max(edges, key=lambda each: abs(each[0].start))
    path = write_dxf(tmp_path / "motor.dxf", [each for each in edges if each is not outermost])
    with pytest.raises(InputError, match=r"no closed outline.*Look at \[") as refusal:
        load_machine(drawn_table("ipm-12s10p", path))
    assert f"[{outermost[0].start.real:z.5g}," in str(refusal.value)


def test_an_open_barrier_is_not_taken_for_steel(edges, tmp_path):
    closed = [(edge, layer) for edge, layer in edges if not (edge.sweep and 35 < abs(edge.start) < 36.5)]
    assert len(edges) - len(closed) == 20
    with pytest.raises(InputError, match="outline in the steel is not closed"):
        load_machine(drawn_table("ipm-12s10p", write_dxf(tmp_path / "motor.dxf", closed)))


@pytest.mark.parametrize("name", ["motor.dxf", "motor.fem", "motor.step"])
@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00 not a drawing\n" * 9, b"0\nSECTION\n2\nENTITIES\n0\nLINE\n10\n"]
)
def test_a_file_that_is_no_drawing_is_refused_by_its_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        load_machine(drawn_table("ipm-9s8p", tmp_path / name))


@pytest.mark.parametrize("name", IN_THE_REFERENCE)
def test_the_reference_drawings(name, shared):
    table = as_in_the_reference(name, shared) | {
        "drawing": shared / f"reference/drawings/{name}.dxf",
        "magnet": {},
    }
    parts = {"stator": {"slots": table["stator"]["slots"]}, "rotor": {"poles": table["rotor"]["poles"]}}
    assert_is_the_reference(table | parts, name, shared)


@pytest.mark.parametrize(("name", "slots", "poles"), [("THOR", 36, 4), ("syreDefaultMotor", 54, 6)])
def test_syr_es_files(name, slots, poles, shared):
    table = {
        "stator": {"slots": slots},
        "rotor": {"poles": poles},
        "rating": machine_table("prius-2004")["rating"],
    }
    table |= {
        "drawing": shared / f"reference/drawings/{name}.fem",
        "winding": {"turns": 1, "resistance": 0.01},
    }
    assert_is_the_reference(table, name, shared)


def test_pyleecans_files_give_the_prius_with_their_narrower_slots(shared):
    table = drawn_table("prius-2004", "", magnet__points=[[8, 68.5]])
    for part in ("stator", "rotor"):
        table[part]["drawing"] = shared / f"data/drawings/prius/prius_{part}_pyleecan.dxf"
    assert_alike(table, prius_with_drawn_slots())
    table["stator"]["drawing"] = shared / "data/drawings/prius/prius_slot_pyleecan.dxf"
    with pytest.raises(InputError, match=r"ends are loose\. Look at \[-6\.25"):
        load_machine(table)


@pytest.mark.parametrize(
    ("name", "slots", "poles", "point", "radii"),
    [
        ("IPM-130-4", 12, 4, [16.9, 16.9], (65, 35, 33.5, 5)),
        ("ipm4", 36, 4, [24.2, 24.2], (79, 47.45, 45.95, 22.25)),
        ("vmag", 48, 8, [60.9, 35.6], (134.62, 80.96, 80.21, 55.32)),
    ],
)
def test_femagtools_files(name, slots, poles, point, radii, shared):
    changes = {
        "stator__slots": slots,
        "rotor__poles": poles,
        "magnet__points": [point],
        "winding__coil_pitch": None,
    }
    machine = load_machine(
        drawn_table("ipm-9s8p", shared / f"data/drawings/femagtools/{name}.dxf", **changes)
    )
    stator, rotor = machine.stator, machine.rotor
    found = stator.outer_radius, stator.bore_radius, stator.bore_radius - rotor.air_gap, rotor.inner_radius
    assert found == pytest.approx(radii, abs=0.01)
    flux = solve(machine, [0, 0, 0, 0]).flux_linkage[0]
    assert flux[0] > 0 and flux[1] == pytest.approx(flux[2], rel=0.01)


def test_a_drawn_and_skewed_outer_rotor_gives_the_torque_that_its_drive_asks(tmp_path):
    machine = drawn_table("outer-12s14p", write_dxf(tmp_path / "motor.dxf", outlines("outer-12s14p")))
    machine["rotor"] |= {"skew": 360 / 84, "skew_steps": 2}
    run = run_study(machine=machine, mode="torque", load=1.5, duration=0.02, solver=COARSE)
    assert values(run, "torque").mean() == pytest.approx(1.5, rel=0.02)
