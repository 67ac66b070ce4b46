"""The controller of a study, set up once on the nominal healthy machine and kept in the cache."""

import itertools
import math
from functools import lru_cache

import numpy as np

from faultflux.cache import Arrays, cached, digest, entry_path
from faultflux.code_digest import code_digest
from faultflux.config import blaming
from faultflux.control.circuit import build_circuit
from faultflux.control.controller import Controller
from faultflux.control.references import References, find_references
from faultflux.control.tuning import Gains, Margins, tune
from faultflux.errors import InputError
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.maps.flux_map import CURRENT_STEP, FIRST_NODE, Block, FluxMap
from faultflux.fem.maps.motor_map import blocks_for
from faultflux.studies.coupling import coils_of, couple, map_for, rotor_of
from faultflux.studies.fleet import IDEAL_SENSORS, NO_VARIATION, Motor, SensorErrors, Variation, draw_motor
from faultflux.studies.study import DriveSettings, Study


def nominal_motor(machine: Machine) -> Motor:
    exact = Variation.model_validate(NO_VARIATION), SensorErrors.model_validate(IDEAL_SENSORS)
    return draw_motor(machine, *exact, dead_time=0.0, seed=0, number=0)


def _coarse(numerics: Numerics) -> Numerics:
    """Means over the angle are smooth in the currents, and need only a coarse lattice."""
    return numerics.model_copy(update={"current_step": max(numerics.current_step, 0.5 / CURRENT_STEP)})


def nominal_blocks(study: Study) -> list[tuple[FluxMap, Block]]:
    """The healthy map up to the current limit, which the references are found from."""
    machine, motor = study.machine, nominal_motor(study.machine)
    shared = map_for(machine, _coarse(study.keys.solver), motor, [], ())
    reach = machine.rating.overload * machine.rated_phase_current / shared.current_step
    low, high = complex(-reach, 0) - FIRST_NODE, complex(0, reach) - FIRST_NODE
    d, q = (
        range(math.floor(a), math.floor(b) + 2) for a, b in ((low.real, high.real), (low.imag, high.imag))
    )
    return [
        (shared, block) for block in blocks_for(shared, rotor_of(motor, []), list(itertools.product(d, q)))
    ]


def is_commissioned(study: Study) -> bool:
    return entry_path(_entry(study.machine, study.keys.solver, study.keys.drive)).exists()


def refuse_unstable(study: Study) -> None:
    """Stop before any map is solved, if no winding could be controlled with these bandwidths."""
    if not is_commissioned(study):
        _tune(study.source, study.keys.drive, winding_rate=0.0, inertia=1.0)


def commission(study: Study) -> tuple[Controller, Margins]:
    return _commission(study.source, study.machine, study.keys.solver, study.keys.drive)


def _entry(machine: Machine, numerics: Numerics, drive: DriveSettings) -> str:
    return "controllers/" + digest(code_digest("fem", "control", "studies"), machine, numerics, drive)


def _tune(source: str, drive: DriveSettings, winding_rate: float, inertia: float) -> tuple[Gains, Margins]:
    assert drive.current_bandwidth and drive.speed_bandwidth
    with blaming(f"{source}: drive"):
        return tune(
            1 / drive.pwm_frequency, drive.current_bandwidth, drive.speed_bandwidth, winding_rate, inertia
        )


@lru_cache(maxsize=4)
def _commission(
    source: str, machine: Machine, numerics: Numerics, drive: DriveSettings
) -> tuple[Controller, Margins]:
    resistance = machine.winding.resistance

    def design() -> Arrays:
        circuit, plant = couple(machine, _coarse(numerics), nominal_motor(machine), [], (), direct=False)
        limit = machine.rating.overload * machine.rated_phase_current
        try:
            references = find_references(plant, circuit, machine.pole_pairs, limit, drive.strategy == "mtpa")
        except ArithmeticError as error:
            raise InputError(f"{source}: machine: up to rating.current × overload, {error}") from None
        inductance = references.values[-1, 0, 2]
        gains, margins = _tune(
            source, drive, resistance / max(inductance.real, inductance.imag), machine.rating.inertia
        )
        return references._asdict() | {"gains": np.array(gains), "margins": np.array(margins)}

    kept = cached(_entry(machine, numerics, drive), design)
    references = References(float(kept["flux_step"]), kept["largest_torque"], kept["values"])
    line_ratio = build_circuit(coils_of(machine, np.ones(3))).line_ratio
    controller = Controller(
        Gains(*kept["gains"].tolist()), references, machine.pole_pairs, resistance, line_ratio
    )
    return controller, Margins(*kept["margins"].tolist())
