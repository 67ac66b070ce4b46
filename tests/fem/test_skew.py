"""Skew, against the closed forms of its factors."""

import numpy as np
import pytest
from rig import machine_table

from faultflux import InputError
from faultflux.characteristics.sweeps import over_a_sixth, sweep
from faultflux.fem import load_machine
from faultflux.solve import solve

ANGLES = 24


def spectra(**changes):
    """Without current: the flux linkage by its electrical order, and the torque by its mechanical one."""
    machine = load_machine(machine_table("ipm-36s6p", **changes))
    found, sixths = sweep(machine, 0j, over_a_sixth(machine, ANGLES)), np.fft.fftfreq(ANGLES, 1 / ANGLES)
    return dict(zip(1 + 6 * sixths, np.fft.fft(found.flux))), dict(zip(18 * sixths, np.fft.fft(found.torque)))


@pytest.fixture(scope="module")
def straight():
    return spectra()


@pytest.mark.parametrize(
    ("part", "skew", "steps"), [("rotor", 10, None), ("stator", -7, None), ("rotor", 10, 2), ("stator", 6, 3)]
)
def test_the_skew_factors_of_back_emf_and_cogging(straight, part, skew, steps):
    def factor(order):
        cycles = order * skew / 360
        return np.sinc(cycles) / (np.sinc(cycles / steps) if steps else 1)

    flux, torque = spectra(**{f"{part}__skew": skew, f"{part}__skew_steps": steps})
    assert flux[1] / straight[0][1] == pytest.approx(factor(3), abs=1e-3)
    assert flux[-11] / straight[0][-11] == pytest.approx(factor(33), abs=0.03)
    assert torque[36] / straight[1][36] == pytest.approx(factor(36), abs=0.03)


def test_either_parts_skew_leaves_the_pull_along_the_offset():
    offset = [{"static_eccentricity": 0.3}]
    straight = solve("spm-12s10p", [0, 0, 0, 0], offset).force[0]
    for part in ("stator", "rotor"):
        skewed = solve(
            machine_table("spm-12s10p", **{f"{part}__skew": 30, f"{part}__skew_steps": 2}), [0] * 4, offset
        )
        assert skewed.force[0] == pytest.approx(straight, abs=0.03 * straight[0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rotor__skew_steps": 3}, "rotor.skew_steps: needs rotor.skew"),
        ({"rotor__skew": 5, "stator__skew": 5}, "either the stator or the rotor"),
        ({"stator__skew": 90}, "stator.skew: is more than the pole pitch"),
    ],
)
def test_a_skew_that_cannot_be_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        load_machine(machine_table("ipm-36s6p", **changes))
