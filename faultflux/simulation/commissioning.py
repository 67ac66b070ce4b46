"""A drive's controller, set up once on the nominal healthy machine and kept in the cache."""

import itertools
import math
from functools import lru_cache

import numpy as np

from faultflux.cache import Arrays, cached, digest, entry_path
from faultflux.code_digest import code_digest
from faultflux.config import blaming
from faultflux.control.circuit import Circuit
from faultflux.control.controller import Controller
from faultflux.control.plant import Plant
from faultflux.control.references import INDUCTANCE, References, find_references
from faultflux.control.tuning import Gains, Margins, tune
from faultflux.errors import InputError
from faultflux.faults import nominal_state
from faultflux.fem.field.model import Numerics
from faultflux.fem.maps.flux_map import FIRST_NODE, MapBlock
from faultflux.fem.maps.motor_map import blocks_for
from faultflux.simulation.coupling import circuit_of, couple, map_for
from faultflux.simulation.setup import ControlSettings, NominalDrive

COARSE_STEP = 2.5  # times the usual step of the currents


def nominal_blocks(drive: NominalDrive) -> list[MapBlock]:
    """The healthy map up to the current limit, which the references are found from."""
    machine, state = drive.machine, nominal_state(drive.machine)
    flux_map = map_for(machine, _coarse(drive.numerics), state)
    reach = machine.rating.overload * machine.rated_phase_current / flux_map.current_step
    low, high = complex(-reach, 0) - FIRST_NODE, complex(0, reach) - FIRST_NODE
    d, q = (
        range(math.floor(a), math.floor(b) + 2) for a, b in ((low.real, high.real), (low.imag, high.imag))
    )
    return blocks_for(flux_map, state.rotor, list(itertools.product(d, q)))


def is_commissioned(drive: NominalDrive) -> bool:
    return entry_path(_entry(drive)).exists()


def refuse_unstable(drive: NominalDrive) -> None:
    """Stop before any map is solved, if no winding could be controlled with these bandwidths."""
    if not is_commissioned(drive):
        _tune(drive.control, winding_rate=0.0, inertia=1.0)


@lru_cache(maxsize=4)
def commission(drive: NominalDrive) -> tuple[Controller, Margins]:
    """The controller for a drive, and its loops' stability margins."""
    machine, kept = drive.machine, cached(_entry(drive), lambda: _design(drive))
    controller = Controller(
        Gains(*kept["gains"].tolist()),
        References(float(kept["flux_step"]), kept["largest_torque"], kept["values"]),
        machine.pole_pairs,
        machine.winding.resistance,
        circuit_of(machine, nominal_state(machine)).line_ratio,
    )
    return controller, Margins(*kept["margins"].tolist())


def commissioning_plant(drive: NominalDrive) -> tuple[Circuit, Plant]:
    """The nominal machine, on the coarse map that its controller is designed on."""
    return couple(drive.machine, _coarse(drive.numerics), nominal_state(drive.machine))


def _design(drive: NominalDrive) -> Arrays:
    machine, _, control = drive
    circuit, plant = commissioning_plant(drive)
    limit = machine.rating.overload * machine.rated_phase_current
    try:
        references = find_references(plant, circuit, machine.pole_pairs, limit, control.strategy == "mtpa")
    except ArithmeticError as error:
        raise InputError(f"machine: up to rating.current × overload, {error}") from None
    unloaded = references.values[-1, 0, INDUCTANCE]
    winding_rate = machine.winding.resistance / max(unloaded.real, unloaded.imag)
    gains, margins = _tune(control, winding_rate, machine.rating.inertia)
    return references._asdict() | {"gains": np.array(gains), "margins": np.array(margins)}


def _coarse(numerics: Numerics) -> Numerics:
    """Means over the angle are smooth in the currents, and need only a coarse lattice."""
    return numerics.model_copy(update={"current_step": max(numerics.current_step, COARSE_STEP)})


def _entry(drive: NominalDrive) -> str:
    return "controllers/" + digest(code_digest("simulation"), drive)


def _tune(control: ControlSettings, winding_rate: float, inertia: float) -> tuple[Gains, Margins]:
    bandwidths = control.current_bandwidth, control.speed_bandwidth
    with blaming("drive"):
        return tune(1 / control.pwm_frequency, *bandwidths, winding_rate, inertia)
