"""A high-resistance joint against Ohm's and Kirchhoff's laws and the conservation of energy."""

import numpy as np
import pytest
from rig import COARSE, machine_table, orders, run_study, values

from faultflux import InputError
from faultflux.export import export
from faultflux.fem import load_machine
from faultflux.report.fault_lines import terminal_orders
from faultflux.solve import solve

JOINT = {"joint_resistance": 0.6, "phase": "b"}


@pytest.mark.parametrize("ohm", [0.6, 8.0])
def test_at_standstill_the_drive_supplies_the_joints_drop(ohm):
    keys = {"speed": 0, "mode": "torque", "solver": COARSE, "record": "neutral_voltage"}
    run = run_study([JOINT | {"joint_resistance": ohm}], **keys)
    across = (values(run, "voltage") - values(run, "neutral_voltage"))[-1]
    np.testing.assert_allclose(across, values(run)[-1] * (0.155 + np.array([0, ohm, 0])), rtol=0.002)
    assert abs(values(run)[-1, 1]) > 5


def test_a_slow_motor_needs_a_negative_sequence_of_a_third_of_the_drop():
    """With balanced currents I, a resistance R in one phase takes R·I/3 in each sequence."""
    keys = {"speed": 30, "mode": "torque", "duration": 2.01, "solver": COARSE}
    faulty, healthy = run_study([JOINT], **keys), run_study(**keys)
    extra = orders(faulty, [4, -4], "voltage") - orders(healthy, [4, -4], "voltage")
    np.testing.assert_allclose(abs(extra), 0.6 * abs(orders(healthy, [4])[0]) / 3, rtol=0.02)
    assert -4 in terminal_orders(load_machine("ipm-9s8p"), faulty.attrs, 20)


@pytest.mark.parametrize("connection", ["star", "delta"])
def test_the_joint_carries_all_of_a_phases_branches(connection):
    machine = machine_table("ipm-12s10p", winding__connection=connection, winding__parallel_branches=2)

    def unexplained_power(faults):
        run = run_study(faults, machine=machine, speed=600, load=2, mode="torque", solver=COARSE)
        branches, electrical = (
            values(run, "branch_current"),
            (values(run, "voltage") * values(run)).sum(axis=1),
        )
        in_coils = 2 * machine["winding"]["resistance"] * (branches**2).sum(axis=1)
        return np.mean(electrical - values(run, "torque") * 20 * np.pi - in_coils), branches

    (faulty, branches), (healthy, _) = unexplained_power([JOINT]), unexplained_power([])
    assert faulty - healthy == pytest.approx(0.6 * np.mean(branches[:, 2:4].sum(axis=1) ** 2), rel=0.02)


def test_its_position_is_drawn_and_stored():
    runs = [
        run_study([{"joint_resistance": 0.1}], variation="typical", seed=seed, duration=0.001, solver=COARSE)
        for seed in range(8)
    ]
    assert {run.attrs["joint_resistance_phase"] for run in runs} == set("abc")
    assert {run.attrs["severity"] for run in runs} == {0.1}


def test_what_cannot_show_a_joint_refuses_it(tmp_path):
    with pytest.raises(InputError, match="joint_resistance: changes the motor's lead resistance"):
        solve("ipm-9s8p", [0, 1, -1, 0], [JOINT])
    with pytest.raises(InputError, match="joint_resistance: .* cannot hold"):
        export("ipm-9s8p", tmp_path / "map.csv", fault=[JOINT])
