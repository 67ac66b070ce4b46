"""Which runs a map cannot serve: those of too rough a machine, and those whose circulating currents stray.

A map is solved with the currents that circulate at a very high speed, where the paths' resistance does not
count. It carries any others by its inductances, which holds only while the steel's saturation hardly changes.
"""

import math
from functools import lru_cache

import numpy as np

from faultflux.control.circuit import Circuit
from faultflux.control.drive import Stage, Trace
from faultflux.control.plant import Plant
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import circulating_loops
from faultflux.fem.maps.resolution import resolution, unrefined
from faultflux.simulation.commissioning import commissioning_plant
from faultflux.simulation.setup import NominalDrive

# How far the circulating currents may be from the map's, as an rms over the branches' rated one.
HEALTHY_DEPARTURE = 0.01
FAULTY_DEPARTURE = 0.06
BRANCH_LAG = 0.2  # rad, of a current between branches at the supply frequency
SAMPLES = 48  # at which a run is looked at


def is_correctable(drive: NominalDrive) -> bool:
    """FEMM is too slow for corrections, and a coarse map is to be quick."""
    return not (drive.numerics.is_coarse or drive.numerics.backend == "femm")


def may_depart(drive: NominalDrive) -> bool:
    """Whether circulating currents can make a run need correcting."""
    return is_correctable(drive) and bool(circulating_loops(drive.machine).size)


def is_always_corrected(drive: NominalDrive, speed: float) -> bool:
    """Whether every run at this speed (rad/s) is to be corrected, whatever its class."""
    return is_too_slow(drive, speed) or (
        is_correctable(drive) and resolution(drive.machine, drive.numerics).too_rough
    )


def is_too_slow(drive: NominalDrive, speed: float) -> bool:
    """Whether the paths' resistance counts at this speed (rad/s)."""
    if not may_depart(drive):
        return False
    between_branches, round_delta, in_delta = _nominal_circulation(drive.machine, drive.numerics)
    supply = drive.machine.pole_pairs * abs(speed)
    lag = math.atan2(between_branches, supply)
    return lag > BRANCH_LAG or in_delta * math.sin(math.atan2(round_delta, 3 * supply)) > HEALTHY_DEPARTURE


def numerics_at(drive: NominalDrive, speed: float) -> Numerics:
    """Of the map for runs at this speed (rad/s). One that will be corrected anyway need not be refined."""
    return unrefined(drive.numerics) if is_too_slow(drive, speed) else drive.numerics


def has_departed(machine: Machine, stage: Stage, trace: Trace, first_period: int) -> bool:
    """Whether a fault took this run too far from the map, from that PWM period on."""
    at = np.random.default_rng(0).integers(first_period * trace.steps, len(trace.log.angles), SAMPLES)
    paths, currents = _paths(machine, stage.circuit), trace.log.currents[at, : stage.circuit.loops]
    return (
        _departure(machine, stage.circuit, stage.plant, paths, trace.log.angles[at], currents)
        > FAULTY_DEPARTURE
    )


@lru_cache(maxsize=32)
def _nominal_circulation(machine: Machine, numerics: Numerics) -> tuple[float, float, float]:
    """R/L (1/s) between branches and round a delta, and the healthy machine's current round it."""
    circuit, plant = commissioning_plant(machine, numerics)
    angles = np.arange(SAMPLES) / SAMPLES * 2 * math.pi / (3 * machine.pole_pairs)
    currents = np.outer(
        1j * machine.rated_phase_current * np.exp(1j * machine.pole_pairs * angles), circuit.from_vector
    ).real
    inductance = (
        np.mean([plant.tangent(*point).inductance for point in zip(angles, currents)], axis=0)
        + circuit.leakage
    )

    def decay_rate(paths: np.ndarray) -> float:
        rates = np.linalg.eigvals(
            np.linalg.solve(paths.T @ inductance @ paths, paths.T @ circuit.resistance @ paths)
        )
        return float(rates.real.max(initial=0))

    between, delta = np.hsplit(_paths(machine, circuit), [3 * machine.winding.parallel_branches - 3])
    in_delta = _departure(machine, circuit, plant, delta, angles, currents) if delta.size else 0.0
    return decay_rate(between), decay_rate(delta), in_delta


def _paths(machine: Machine, circuit: Circuit) -> np.ndarray:
    """(loops, paths): the loop currents of each circulating one."""
    return np.eye(circuit.loops, circuit.winding_loops) @ circulating_loops(machine)[: circuit.winding_loops]


def _departure(
    machine: Machine,
    circuit: Circuit,
    plant: Plant,
    paths: np.ndarray,
    angles: np.ndarray,
    currents: np.ndarray,
) -> float:
    """In a map's own state the paths link no flux, so what they do link measures the way from it."""
    tangents = [plant.tangent(*point) for point in zip(angles, currents)]
    away = [np.linalg.solve(paths.T @ each.inductance @ paths, paths.T @ each.flux) for each in tangents]
    in_branches = circuit.branch_currents @ paths @ np.transpose(away)
    rated = machine.rated_phase_current / machine.winding.parallel_branches / math.sqrt(2)
    return float(np.sqrt(np.mean(in_branches**2)) / rated)
