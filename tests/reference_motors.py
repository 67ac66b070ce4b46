"""The motors that xfemm solved for the shared reference, and the comparison with those solves."""

import csv

import numpy as np
import pytest
from rig import machine_table

from faultflux.fem import load_machine
from faultflux.solve import solve

SPOKES = {
    "rotor": {"poles": 8, "air_gap": 0.8, "inner_radius": 20},
    "magnet": {"shape": "spoke", "length": 12, "thickness": 4, "depth": 1.2},
}
IN_THE_REFERENCE = ["spm-12s10p", "outer-12s14p", "spoke-12s8p", "doublev-48s8p"]


def shaped(name, **changes):
    if name == "spoke-12s8p":
        return machine_table("spm-12s10p", **SPOKES | changes)
    return machine_table(name, **changes)


def as_in_the_reference(name, shared):
    h, b = np.loadtxt(shared / "reference/prius2004_bh.csv", delimiter=",", skiprows=1, unpack=True)
    table = shaped(name, stacking_factor=1, steel={"h": h.tolist(), "b": b.tolist()})
    table["magnet"] = {key: value for key, value in table["magnet"].items() if key != "grade"}
    table["magnet"] |= {"remanence": 1.2, "permeability": 1.05}
    table["winding"]["parallel_branches"] = 1
    return table


def reference_rows(shared, file, name):
    with (shared / "reference/drawings" / file).open() as text:
        rows = [row for row in csv.DictReader(text) if row.pop("machine") == name]
    return [{key: float(value) for key, value in row.items()} for row in rows]


def means(machine, current, angles):
    """The dq flux linkage and the torque, over these electrical angles in degrees."""
    turns = np.exp(1j * np.radians(angles[:, None] - [0, 120, 240]))
    points = np.column_stack([angles / load_machine(machine).pole_pairs, (current * turns).real])
    solved = solve(machine, points)
    return 2 / 3 * (solved.flux_linkage / turns).sum(axis=1).mean(), solved.torque.mean()


def assert_is_the_reference(machine, name, shared):
    rows = reference_rows(shared, "reference.csv", name)
    assert len(rows) == 3
    for row in rows:
        flux, torque = means(machine, complex(row["id"], row["iq"]), np.arange(8) * 7.5)
        assert flux == pytest.approx(complex(row["psi_d"], row["psi_q"]), rel=0.01)
        assert torque == pytest.approx(row["torque"], rel=0.02, abs=0.01)
    for row in reference_rows(shared, "eccentric.csv", name):
        force = solve(machine, [0, 0, 0, 0], [{"static_eccentricity": 0.3}]).force[0]
        assert complex(*force) == pytest.approx(complex(row["force_x"], row["force_y"]), rel=0.03)
