"""Whatever a fault changes in a motor's state is felt by a run, or refused."""

import numpy as np
import pytest
from rig import COARSE, IDEAL, state_with

from faultflux.control.sensors import Sensors
from faultflux.faults import KINDS, MotorState, parse_fault
from faultflux.faults.attributes import fault_attributes, stored_faults
from faultflux.fem import load_machine
from faultflux.simulation import Simulator
from faultflux.studies import load_study
from faultflux.studies.runs import batches, draw_batch

MACHINE = load_machine("ipm-9s8p")
FAULTY = state_with(MACHINE, "static_eccentricity=0.1", "demagnetization=0.25", "turn_short=0.05")
CHANGES = {
    "remanence": (0.95,) * 64,
    "phase_resistance": (0.5, 0.155, 0.155),
    "dc_link": 112.0,
    "mechanics": FAULTY.mechanics._replace(friction=0.01),
    "dead_time": 3e-6,
    "device_drop": 3.0,
    "sensors": Sensors(offset=(0.5, 0.0, 0.0)),
    "eccentricity": FAULTY.eccentricity,
    "magnet_losses": FAULTY.magnet_losses,
    "lead_resistance": (0.0, 0.4, 0.0),
    "shorts": FAULTY.shorts,
}


class Change:
    """Stands in for a kind of fault that replaces one part of the state."""

    kind, onset = "change", 0.02

    def __init__(self, part):
        self.part = part

    def apply(self, machine, state):
        return state._replace(**{self.part: CHANGES[self.part]})


def currents(*faults, mode="speed"):
    keys = {"duration": 0.04, "sample_rate": 20_000, "solver": COARSE, "classes": {"x": []}}
    study = load_study(IDEAL | keys | {"operation": {"speed": 1500, "load": 5, "mode": mode}})
    setup, points, _ = draw_batch(study, next(batches(study)))
    return (
        Simulator(setup._replace(faults=faults))
        .run(points[0], np.random.default_rng(0))
        .signals["current"]
        .values
    )


@pytest.mark.parametrize("part", sorted(set(MotorState._fields) - {"added_offset"}))
def test_a_run_feels_each_part_from_its_onset_on(part):
    change = abs(currents(Change(part)) - currents())
    assert change[:360].max() < 0.01 < 0.03 < change[400:].max()


def test_a_change_that_a_run_would_not_feel_is_refused():
    with pytest.raises(ValueError, match="change: changes the motor's mechanics, .* imposed speed"):
        currents(Change("mechanics"), mode="torque")


@pytest.mark.parametrize("kind", sorted({kind.kind for kind in KINDS.values()}))
def test_every_kind_is_stored_and_read_back(kind):
    faults = [
        parse_fault({kind: severity, "onset": 0.5}).placed(MACHINE, lambda _: (0.4, 0.7), earlier)
        for earlier, severity in enumerate((0.1, 0.2))
    ]
    attrs = fault_attributes(MACHINE, faults, graded=1)
    assert attrs["severity"] == attrs[f"{kind}_2"] == pytest.approx(0.2, abs=0.01)
    assert fault_attributes(MACHINE, stored_faults(attrs), graded=1) == attrs
