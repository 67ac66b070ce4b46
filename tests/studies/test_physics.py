"""Whole runs against conservation of energy, theory, and the direct coupling."""

import numpy as np
import pytest
from rig import COARSE, IDEAL, machine_table, orders, run_study, space_vector, values

SHORT = {"turn_short": 0.1, "resistance": 0.5}
QUICK = {"dead_time": 0, "speed_bandwidth": 100}  # settles in 14 ms


def powers(run, resistance):
    """Mean electrical power, and mechanical power plus copper loss."""
    current, speed = values(run), values(run, "speed") * np.pi / 30
    carried = values(run, "branch_current") if "branch_current" in run.signals else current
    copper = resistance * carried.shape[1] / 3 * (carried**2).sum(axis=1).mean()
    return (values(run, "voltage") * current).sum(axis=1).mean(), (
        values(run, "torque") * speed
    ).mean() + copper


@pytest.mark.parametrize(
    ("speed", "load"), [(3000, 5), (3000, -5), (-3000, 5), (-3000, -5), (0, 5), (5400, 3)]
)
def test_power_balances_in_every_quadrant(speed, load):
    run = run_study(speed=speed, load=load)
    electrical, spent = powers(run, 0.155)
    assert electrical == pytest.approx(spent, rel=0.01)
    assert values(run, "speed").mean() == pytest.approx(speed, abs=1)
    assert values(run, "torque").mean() == pytest.approx(load + 2e-4 * speed * np.pi / 30, abs=0.02)
    turning = np.diff(np.unwrap(np.angle(space_vector(values(run))))).mean() * 1e4
    assert turning == pytest.approx(4 * speed * np.pi / 30, abs=3)


def test_parallel_branches_carry_an_eccentricity_that_the_lines_hide():
    keys = {"machine": "ipm-36s6p", "solver": COARSE | {"angle_step": 1}}
    healthy, faulty = run_study(**keys), run_study([{"static_eccentricity": 0.1}], **keys)
    assert powers(faulty, 0.24)[0] == pytest.approx(powers(faulty, 0.24)[1], rel=0.01)
    branches = values(faulty, "branch_current")
    np.testing.assert_allclose(branches.reshape(-1, 3, 3).sum(axis=2), values(faulty), atol=1e-5)
    assert np.ptp(values(healthy, "branch_current")[:, :3], axis=1).max() < 1e-3
    assert np.ptp(branches[:, :3], axis=1).max() > 20 * abs(values(faulty) - values(healthy)).max()


def test_a_delta_winding_balances_power_with_root_three_times_the_current():
    table = machine_table(
        "ipm-9s8p", winding__connection="delta", rating__current=12.5 * 3**0.5, rating__dc_link=185
    )
    star, delta = (run_study(machine=machine) for machine in ("ipm-9s8p", table))
    assert abs(orders(delta, [4]) / orders(star, [4])) == pytest.approx(3**0.5, rel=0.01)
    assert powers(delta, 0.155)[0] == pytest.approx(powers(delta, 0.155)[1], rel=0.01)


def test_power_balances_with_two_shorts():
    shorts = [SHORT, SHORT | {"phase": "c", "coil": 2, "resistance": 1.0}]
    run = run_study(shorts, speed=1500, sample_rate=200_000, solver=COARSE)
    electrical, spent = powers(run, 0.155)
    in_short, lines = values(run, "fault_current"), values(run)[:, [0, 2]]
    in_contacts = (in_short**2 @ [0.5, 1.0]).mean()
    in_turns = 0.155 * run.attrs["turn_short"] * ((lines - in_short) ** 2 - lines**2).sum(axis=1).mean()
    # Part of the contacts' loss comes from the switching ripple, which the commanded voltage leaves out.
    slow = run_study(shorts, speed=1500, solver=COARSE)
    in_ripple = in_contacts - (values(slow, "fault_current") ** 2 @ [0.5, 1.0]).mean()
    assert in_contacts > 0.05 * electrical
    assert electrical + in_ripple == pytest.approx(spent + in_contacts + in_turns, rel=0.01)


def test_the_null_test():
    healthy = np.fft.rfft(values(run_study()), axis=0)
    slight = [{kind: 1e-6} for kind in ("static_eccentricity", "dynamic_eccentricity", "demagnetization")]
    for fault in [*slight, {"shorted_turns": 1, "resistance": 1e4}]:
        faulty = np.fft.rfft(values(run_study([fault])), axis=0)
        assert 0 < abs(faulty - healthy).max() < 1e-5 * abs(healthy).max(), fault


def test_one_turn_is_stable_from_a_milliohm_to_a_kilohm():
    healthy = run_study(drive={})
    runs = [run_study([{"shorted_turns": 1, "resistance": ohm}], drive={}) for ohm in (1e-3, 0.1, 10.0, 1e3)]
    change = [abs(values(run) - values(healthy)).max() for run in runs]
    assert change == sorted(change, reverse=True)
    assert change[0] > 0.5
    assert change[-1] < 1e-3
    turn_voltage = values(healthy, "voltage").std() / 78
    assert values(runs[-1], "fault_current").std() == pytest.approx(turn_voltage / 1e3, rel=0.15)


def test_a_fault_sets_in_during_a_run():
    faults = [
        {"static_eccentricity": 0.1, "onset": 0.05},
        {"shorted_turns": 1, "resistance": 0.1, "onset": 0.1},
    ]
    keys = {"duration": 0.4, "mode": "torque"}
    run, healthy = run_study(faults, **keys), run_study(**keys)
    always = run_study([{key: fault[key] for key in fault if key != "onset"} for fault in faults], **keys)
    np.testing.assert_allclose(values(run)[:501], values(healthy)[:501], atol=1e-4)
    assert not values(run, "fault_current")[:1000].any()
    assert abs(values(run) - values(healthy))[520:1000].max() > 0.1
    np.testing.assert_allclose(values(run)[-500:], values(always)[-500:], atol=1e-3)
    assert run.attrs["onset"] == 0.1


def test_probes_obey_kirchhoff_and_see_the_fault():
    keys = {
        "machine": "ipm-12s10p",
        "record": ["neutral_voltage", "group_voltage", "search_coil_voltage"],
        "solver": COARSE,
    }
    healthy, faulty = run_study(**keys), run_study([{"static_eccentricity": 0.1}], **keys)
    groups = values(faulty, "group_voltage").reshape(-1, 3, 2)
    across = values(faulty, "voltage") - values(faulty, "neutral_voltage")
    np.testing.assert_allclose(groups.sum(axis=2), across, atol=1e-3)
    assert np.ptp(values(healthy, "group_voltage")[:, :2], axis=1).max() < 1e-3
    assert np.ptp(groups, axis=2).max() > 1
    assert values(healthy, "search_coil_voltage").std() == pytest.approx(groups.std() / 46, rel=0.15)


@pytest.mark.parametrize(
    ("faults", "lines"),
    [
        ([{"static_eccentricity": 0.1}], {-5, 15}),
        ([{"dynamic_eccentricity": 0.1}], {-7, 17}),
        ([{"demagnetization": 0.25, "poles": [1, 2]}], {-7, -1}),
        ([{"static_eccentricity": 0.05}, {"dynamic_eccentricity": 0.05}], {4, 6, -6}),
    ],
)
def test_the_lines_of_12_slots_and_10_poles(faults, lines):
    keys = {
        "machine": "ipm-12s10p",
        "mode": "torque",
        "solver": COARSE | {"angle_step": 2},
        "duration": 0.101,
    }
    wanted = np.arange(-20, 21)
    healthy, faulty = (abs(orders(run_study(each, **keys), wanted)) for each in ([], faults))
    new = wanted[(faulty > 1e-5 * faulty.max()) & (faulty > 30 * healthy)]
    assert lines <= set(new)
    assert len(faults) > 1 or all(new % 2)


def signature_error(fast, exact):
    """Of the three largest orders of faulty minus healthy, for two pairs of runs."""
    wanted = np.arange(-40, 41)
    fast, exact = (orders(faulty, wanted) - orders(healthy, wanted) for faulty, healthy in (fast, exact))
    largest = np.argsort(abs(exact))[-3:]
    return (abs(fast - exact) / abs(exact))[largest].max()


@pytest.mark.parametrize(
    ("faults", "limit"),
    [([{"static_eccentricity": 0.2}, {"dynamic_eccentricity": 0.07}], 0.05), ([SHORT], 0.1)],
    ids=["mixed", "short"],
)
def test_mapped_agrees_with_direct(faults, limit):
    keys = {"mode": "torque", "duration": 0.042, "drive": QUICK, "speed": {"ramp": [2950, 3050]}}
    mapped, direct = (
        [run_study(each, coupling=c, **keys) for each in (faults, [])] for c in ("mapped", "direct")
    )
    assert np.linalg.norm(values(mapped[0]) - values(direct[0])) < 0.01 * np.linalg.norm(values(direct[0]))
    assert signature_error(mapped, direct) < limit


def test_halving_the_mesh_and_the_angle_step_keeps_the_signature():
    machine = machine_table("ipm-9s8p", rating__overload=1.1)  # a smaller map for the controller
    keys = {"machine": machine, "mode": "torque", "load": 10, "duration": 0.042, "drive": QUICK}
    usual, fine = (
        [run_study(faults, solver=solver, **keys) for faults in ([{"static_eccentricity": 0.1}], [])]
        for solver in ({}, {"mesh_size": 0.5, "angle_step": 0.5})
    )
    assert signature_error(usual, fine) < 0.1


def test_faster_rates_show_the_ripple_and_slower_ones_do_not_alias():
    def spectrum(rate):
        current = space_vector(values(run_study(mode="torque", sample_rate=rate)))
        return dict(zip(np.fft.fftfreq(len(current), 1 / rate).round(), np.fft.fft(current) / len(current)))

    synchronous, fast, odd, slow = map(spectrum, (10_000, 100_000, 25_600, 1500))
    for other in (fast, odd, slow):
        assert other[200] == pytest.approx(synchronous[200], rel=0.01)
    assert abs(fast[20_200]) + abs(fast[-19_800]) > 0.05
    assert abs(synchronous[-1000]) > 0.1
    assert abs(slow[500]) < 1e-3 * abs(synchronous[-1000])  # where it would alias to


def test_steps_and_ramps_are_followed():
    run = run_study(speed={"ramp": [1000, 1500, 1000]}, load={"steps": [5, -5]}, duration=0.8, solver=COARSE)
    speed, torque, accelerating = values(run, "speed"), values(run, "torque"), 0.005 * 1250 * np.pi / 30
    np.testing.assert_allclose(speed[[2000, 3990, 6000, 7990]], [1250, 1499, 1250, 1001], atol=4)
    assert torque[2000:3900].mean() == pytest.approx(5 + accelerating, abs=0.05)
    assert torque[6000:].mean() == pytest.approx(-5 - accelerating, abs=0.05)


def test_id0_puts_the_current_on_the_q_axis():
    run = run_study(mode="torque", drive=IDEAL["drive"] | {"strategy": "id0"}, solver=COARSE)
    assert np.angle(orders(run, [4])) == pytest.approx(np.pi / 2, abs=2e-3)
    assert values(run, "torque").mean() == pytest.approx(5, rel=0.01)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"load": 40}, "limits allow"),
        ({"speed": 30_000}, "limits allow"),
        ({"speed": {"ramp": [100, 3000]}, "duration": 0.02}, "limits allow"),
        ({"speed": {"steps": [500, 3000]}, "duration": 0.08}, "torque limit"),
        ({"speed": 6000, "drive": {"strategy": "id0"}}, "limit"),
        ({"faults": [{"demagnetization": 1.0}], "load": 10}, "limit|ran away"),
    ],
)
def test_a_point_out_of_reach_is_never_stored(keys, reason):
    run = run_study(solver=COARSE, **keys)
    assert not run.signals
    assert any(word in run.attrs["reason"] for word in reason.split("|"))
