"""Voltages that can be measured inside a machine, beside those at its terminals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out

PROBES = ("neutral_voltage", "group_voltage", "search_coil_voltage")


class Probe(NamedTuple):
    """Voltages that are sums of those across the coils, round the teeth and along the phases' leads."""

    name: str
    channels: tuple[str, ...]
    coils: np.ndarray  # (channels, coils)
    teeth: np.ndarray  # (channels, teeth): turns round each
    leads: np.ndarray  # (channels, 3)


def probes_for(machine: Machine, signals: Sequence[str]) -> list[Probe]:
    """Those of these signals that are probes."""
    layout, slots = lay_out(machine), machine.stator.slots

    def probe(name: str, *channels: str, coils: object = 0, teeth: object = 0, leads: object = 0) -> Probe:
        widths = zip((coils, teeth, leads), (layout.coils, slots, 3))
        return Probe(name, channels, *(np.full((len(channels), width), x, float) for x, width in widths))

    groups = [f"{phase}{number + 1}" for phase in "abc" for number in range(len(layout.in_group) // 3)]
    known = [  # the star point is taken against the mean of the three terminals
        probe("neutral_voltage", "neutral", coils=-1 / layout.branches, leads=-1 / 3),
        probe("group_voltage", *groups, coils=layout.in_group),
        probe("search_coil_voltage", "tooth 1", teeth=np.arange(slots) == 0),
    ]
    return [each for each in known if each.name in signals]
