"""A drive's controller, set up once on the nominal healthy machine and kept in the cache."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from faultflux.cache import Arrays, cached, digest, entry_path
from faultflux.code_digest import code_digest
from faultflux.config import blaming
from faultflux.control.circuit import Circuit
from faultflux.control.controller import LINEAR, OVERMODULATION, Controller
from faultflux.control.plant import Plant
from faultflux.control.references import INDUCTANCE, References, find_references
from faultflux.control.tuning import Gains, Margins, Tuning, margins, tune
from faultflux.errors import InputError
from faultflux.faults import nominal_state
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.maps.flux_map import FIRST_NODE, MapBlock
from faultflux.fem.maps.motor_map import blocks_for
from faultflux.simulation.coupling import circuit_of, couple, map_for
from faultflux.simulation.setup import ControlSettings, NominalDrive

COARSE_STEP = 2.5  # times the usual step of the currents


class Commissioned(NamedTuple):
    controller: Controller
    settling_time: float  # s


def nominal_blocks(machine: Machine, numerics: Numerics) -> list[MapBlock]:
    """The healthy map up to the current limit, which the references are found from."""
    state = nominal_state(machine)
    flux_map = map_for(machine, _coarse(numerics), state)
    reach = machine.rating.overload * machine.rated_phase_current / flux_map.current_step
    low, high = complex(-reach, 0) - FIRST_NODE, complex(0, reach) - FIRST_NODE
    d, q = (
        range(math.floor(a), math.floor(b) + 2) for a, b in ((low.real, high.real), (low.imag, high.imag))
    )
    return blocks_for(flux_map, state.rotor, list(itertools.product(d, q)))


def is_commissioned(machine: Machine, numerics: Numerics) -> bool:
    return entry_path(_references_entry(machine, numerics, "mtpa")).exists()


def refuse_unstable(control: ControlSettings, keep: bool) -> None:
    """Stop before any map is solved, if no winding could be controlled with these bandwidths.

    With `keep` the answer goes into the cache.
    """
    if keep:
        _gains(_tuning(control, winding_rate=0.0))
        return
    with blaming("drive"):
        tune(_tuning(control, winding_rate=0.0))


@lru_cache(maxsize=4)
def commission(drive: NominalDrive) -> Commissioned:
    """The controller for a drive."""
    machine, numerics, control = drive
    references = references_of(machine, numerics, control.strategy)
    gains, settling_time = _gains(_tuning(control, _winding_rate(machine, numerics)))
    controller = Controller(
        gains,
        references.mistaken(control.flux_error, control.inductance_error),
        machine.pole_pairs,
        machine.winding.resistance * (1 + control.resistance_error),
        circuit_of(machine, nominal_state(machine)).line_ratio,
        control.decoupling,
        OVERMODULATION if control.overmodulation else LINEAR,
        2 * math.pi * control.observer_bandwidth * control.sensorless,
        control.complex_integral,
    )
    return Commissioned(controller, settling_time)


def least_margins(drives: Sequence[NominalDrive]) -> Margins:
    """The stability margins of those drives whose two loops are the fastest, and the longest settling."""
    found = [
        _margins(_tuning(drive.control, _winding_rate(drive.machine, drive.numerics)))
        for drive in {
            max(drives, key=lambda drive: drive.control.current_bandwidth / drive.control.pwm_frequency),
            max(drives, key=lambda drive: drive.control.speed_bandwidth / drive.control.current_bandwidth),
            min(drives, key=lambda drive: drive.control.speed_bandwidth),
        }
    ]
    return Margins._make([*np.min(found, axis=0)[:-1].tolist(), max(each.settling_time for each in found)])


def commissioning_plant(machine: Machine, numerics: Numerics) -> tuple[Circuit, Plant]:
    """The nominal machine, on the coarse map that its controller is designed on."""
    return couple(machine, _coarse(numerics), nominal_state(machine))


@lru_cache(maxsize=32)
def references_of(machine: Machine, numerics: Numerics, strategy: str) -> References:
    def find() -> Arrays:
        circuit, plant = commissioning_plant(machine, numerics)
        limit = machine.rating.overload * machine.rated_phase_current
        try:
            return find_references(plant, circuit, machine.pole_pairs, limit, strategy)._asdict()
        except ArithmeticError as error:
            raise InputError(f"machine: up to rating.current × overload, {error}") from None

    kept = cached(_references_entry(machine, numerics, strategy), find)
    return References(float(kept["flux_step"]), kept["largest_torque"], kept["values"])


def _winding_rate(machine: Machine, numerics: Numerics) -> float:
    unloaded = references_of(machine, numerics, "mtpa").values[-1, 0, INDUCTANCE]
    return float(machine.winding.resistance / max(unloaded.real, unloaded.imag))


def _coarse(numerics: Numerics) -> Numerics:
    """Means over the angle are smooth in the currents, and need only a coarse lattice."""
    return numerics.model_copy(update={"current_step": max(numerics.current_step, COARSE_STEP)})


def _references_entry(machine: Machine, numerics: Numerics, strategy: str) -> str:
    return "controllers/" + digest(code_digest("simulation"), machine, numerics, strategy)


def _tuning(control: ControlSettings, winding_rate: float) -> Tuning:
    bandwidths = control.current_bandwidth, control.speed_bandwidth
    return Tuning(1 / control.pwm_frequency, *bandwidths, winding_rate, control.inertia, control.current_zero)


def _gains(tuning: Tuning) -> tuple[Gains, float]:
    with blaming("drive"):
        *gains, settling_time = _designed("gains", tuning, lambda: np.append(*tune(tuning)))
    return Gains(*gains), settling_time


def _margins(tuning: Tuning) -> Margins:
    with blaming("drive"):
        return Margins(*_designed("margins", tuning, lambda: np.array(margins(tuning))))


def _designed(what: str, tuning: Tuning, design: Callable[[], np.ndarray]) -> list[float]:
    """Through the cache, since python-control takes over a second to import."""
    name = "controllers/" + digest(code_digest("control"), what, tuning)
    return cached(name, lambda: {what: design()})[what].tolist()
