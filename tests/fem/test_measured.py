"""The Prius motor stays as far from its measurements as docs/validation.md says."""

import numpy as np
import pytest
from measured_prius import back_emf, load_test, locked_rotor

from faultflux.characteristics.sheet import sheet_of
from faultflux.fem import load_machine


@pytest.fixture
def folder(shared):
    return shared / "data/prius_measured"


@pytest.mark.parametrize("current", [50, 125, 250])
def test_locked_rotor_torque(folder, current):
    ours, theirs = locked_rotor("prius-2004", folder, current)
    assert 0.95 < ours.max() / theirs.max() < 1.09
    assert np.sqrt(np.mean((ours - theirs) ** 2)) < 0.12 * theirs.max()


def test_back_emf_and_current_at_half_load(folder):
    machine = load_machine("prius-2004")
    assert np.divide(*back_emf(sheet_of(machine), folder)) == pytest.approx(1.19, abs=0.01)
    ((_, ours, theirs),) = load_test(machine, folder, [8])
    assert ours == pytest.approx(theirs, rel=0.03)
