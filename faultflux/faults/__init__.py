"""The faults. Each is one file in `kinds`, which says how it changes a `MotorState`."""

from faultflux.faults.catalogue import KINDS, FaultLike, fault_kind, parse_fault, parse_faults
from faultflux.faults.fault import Fault, apply_faults
from faultflux.faults.state import MotorState, nominal_state

__all__ = [
    "KINDS",
    "Fault",
    "FaultLike",
    "MotorState",
    "apply_faults",
    "fault_kind",
    "nominal_state",
    "parse_fault",
    "parse_faults",
]
