"""The model of the 2004 Prius motor beside Oak Ridge National Laboratory's measurements, without fitting."""

import numpy as np
from rig import machine_table
from scipy.optimize import root

from faultflux.characteristics.sweeps import over_a_sixth, sweep
from faultflux.solve import solve

LOCKED_CURRENTS = 50, 75, 100, 125, 150, 200, 250  # A


def prius_with_drawn_slots():
    """With the slots of the lamination's drawing, of 145 mm² where the built-in model has 216."""
    slot = {"top_width": 3.15, "bottom_width": 5.64, "depth": 32.5}
    return machine_table("prius-2004", **{f"stator__slot__{key}": value for key, value in slot.items()})


def measured(folder, name):
    return np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)


def locked_rotor(machine, folder, current):
    """The model's and the measured torque, at each measured angle of the direct currents from the d axis."""
    table = measured(folder, f"locked{current}")
    points = [[-angle / 4, current, -current / 2, -current / 2] for angle in table["x"]]
    return solve(machine, points).torque, table["y"]


def back_emf(sheet, folder):
    """V rms between lines at 1000 rpm: the model's fundamental, and the slope of the measured line."""
    table = measured(folder, "back_emf_vs_speed")
    return sheet.back_emf, 1000 * table["speed_rpm"] @ table["v_rms_V"] / (
        table["speed_rpm"] @ table["speed_rpm"]
    )


def load_test(machine, folder, rows=slice(1, None)):
    """For each load, its torque, and the model's and the measured current (A rms) at the measured voltage."""
    for load in measured(folder, "load_test_900rpm_35C")[rows]:

        def misses(parts, load=load):
            current = complex(*parts)
            found = sweep(machine, current, over_a_sixth(machine, 5))
            voltage = machine.winding.resistance * current + 4j * 30 * np.pi * found.flux.mean()
            return [found.torque.mean() / load["torque_Nm"] - 1, abs(voltage) * 1.5**0.5 / load["v_ll_V"] - 1]

        solved = root(misses, np.array([-0.8, 1.0]) * load["i_a_A"], options={"xtol": 1e-3, "eps": 1e-5})
        assert solved.success
        yield load["torque_Nm"], np.hypot(*solved.x) / 2**0.5, load["i_a_A"]
