"""The signals that a run stores, with their units and channels."""

from collections.abc import Sequence
from typing import NamedTuple

from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import circulating_loops
from faultflux.simulation.probes import PROBES, probes_for
from faultflux.vibration.keys import Vibration

EXTRA_SIGNALS = (*PROBES, "force", "vibration")  # recorded on request


class SignalLayout(NamedTuple):
    units: str
    channels: tuple[str, ...]
    measurable: bool = True  # False marks ground truth


def signal_layouts(
    machine: Machine, extra_signals: Sequence[str], vibration: Vibration | None, shorts: int
) -> dict[str, SignalLayout]:
    """By name, for a motor with so many shorts."""
    layouts = {
        "current": SignalLayout("A", ("a", "b", "c")),
        "voltage": SignalLayout("V", ("a", "b", "c")),
        "speed": SignalLayout("rpm", ("speed",)),
        "angle": SignalLayout("rad", ("angle",)),
        "torque": SignalLayout("N·m", ("torque",), measurable=False),
    }
    if circulating_loops(machine).size:
        branches = range(1, machine.winding.parallel_branches + 1)
        names = tuple(f"{phase}{branch}" for phase in "abc" for branch in branches)
        layouts["branch_current"] = SignalLayout("A", names, measurable=False)
    if shorts:
        names = tuple(f"short {number + 1}" for number in range(shorts))
        layouts["fault_current"] = SignalLayout("A", names, measurable=False)
    layouts |= {probe.name: SignalLayout("V", probe.channels) for probe in probes_for(machine, extra_signals)}
    if "force" in extra_signals:
        layouts["force"] = SignalLayout("N", ("x", "y"), measurable=False)
    if vibration:
        layouts["vibration"] = SignalLayout("m/s²", tuple(sensor.name for sensor in vibration.sensors))
    return layouts
