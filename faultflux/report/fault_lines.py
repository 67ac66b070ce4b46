"""The orders of the rotation at which theory expects a stored run's faults."""

from collections.abc import Mapping
from typing import Any

from faultflux.faults.attributes import stored_faults
from faultflux.faults.lines import GapWaves, Lines
from faultflux.fem.machines.parameters import Machine


def terminal_orders(machine: Machine, attrs: Mapping[str, Any], highest: int) -> list[int]:
    """Signed orders of the current's and voltage's space vector, for a run's attributes."""
    return sorted(_lines(machine, attrs, highest).terminal)


def vibration_orders(machine: Machine, attrs: Mapping[str, Any], highest: int) -> list[int]:
    return sorted(_lines(machine, attrs, highest).vibration)


def _lines(machine: Machine, attrs: Mapping[str, Any], highest: int) -> Lines:
    waves = GapWaves(machine, highest)
    return waves.together([fault.lines(waves) for fault in stored_faults(attrs)])
