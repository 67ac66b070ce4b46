"""A machine's flux map as look-up tables in rotor axes.

Currents and flux linkages are peak values of a phase, amplitude-invariant, with the magnets on d and q
leading. They are what the terminals see: with the end windings, and for a delta its equivalent star's.
"""

import cmath
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.linalg import null_space

from faultflux.control.circuit import Circuit
from faultflux.control.mapped_plant import UPSAMPLING
from faultflux.control.plant import TORQUE, Tangent
from faultflux.export.mat_file import write_variables
from faultflux.export.table_files import column, write_table
from faultflux.faults import Fault, apply_faults, nominal_state
from faultflux.faults.state import ROTOR_PARTS
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.parameters import Machine
from faultflux.progress import ProgressBar
from faultflux.simulation.coupling import couple, map_for

CURRENTS = 41  # along each axis; odd, so that 0 is one of them
UNITS = {"id": "A", "iq": "A", "angle": "deg", "flux_d": "Wb", "flux_q": "Wb", "torque": "N·m"}


class FluxTables(NamedTuple):
    machine: Machine
    resistance: float  # ohm, of a phase
    currents: np.ndarray  # A, along both i_d and i_q
    angles: np.ndarray  # mechanical degrees over one period, with both its ends
    values: np.ndarray  # (3, i_d, i_q, angles): flux linkage in d and in q (Wb), and torque (N·m)


def tabulate(machine: Machine, faults: Sequence[Fault], numerics: Numerics, progress: bool) -> FluxTables:
    """Up to the drive's current limit, over an electrical period, or with faults over a revolution."""
    because = "which tables over i_d and i_q cannot hold"
    state = apply_faults(machine, nominal_state(machine), faults, ROTOR_PARTS, because)
    circuit, plant = couple(machine, numerics, state)
    periods = 1 if faults else machine.pole_pairs
    count = UPSAMPLING * map_for(machine, numerics, state).angles // periods
    angles = np.linspace(0, 360 / periods, count + 1)
    limit = machine.rating.overload * machine.rating.current * math.sqrt(2)
    currents = limit * np.arange(-(CURRENTS // 2), CURRENTS // 2 + 1) / (CURRENTS // 2)
    vectors = np.stack(np.meshgrid(currents, currents, indexing="ij"), axis=-1).reshape(-1, 2)
    values = np.empty((3, len(vectors), count + 1))
    for place, angle in enumerate(np.radians(angles[:-1])):
        d_axis = cmath.exp(1j * machine.pole_pairs * angle) / circuit.line_ratio
        axes = np.real(np.outer([d_axis, 1j * d_axis], circuit.from_vector))  # the loop currents of 1 A
        rotor_angle = angle - cmath.phase(circuit.line_ratio) / machine.pole_pairs
        points = carried = vectors @ axes
        if progress and not place:  # the first angle solves the field, for all the others too
            points = ProgressBar("flux map", "point", progress, carried, delay=1)
        flux, torque = _with_circulation(
            [plant.tangent(rotor_angle, each) for each in points], carried, circuit
        )
        values[:, :, place] = *(axes @ flux.T / 1.5), torque
    values[..., -1] = values[..., 0]
    resistance = machine.winding.resistance / abs(circuit.line_ratio) ** 2
    return FluxTables(machine, resistance, currents, angles, values.reshape(3, CURRENTS, CURRENTS, -1))


def _with_circulation(
    tangents: Sequence[Tangent], carried: np.ndarray, circuit: Circuit
) -> tuple[np.ndarray, np.ndarray]:
    """The loops' flux linkages (points, loops) and the torque, at the currents `carried` and those that
    circulate at speed: round a delta and between branches, until they cancel those paths' flux linkage.
    """
    paths = null_space(circuit.terminals)
    flux = np.array([each.flux for each in tangents]) + carried @ circuit.leakage
    inductance = np.array([each.inductance for each in tangents]) + circuit.leakage
    circulating = paths @ np.linalg.solve(paths.T @ inductance @ paths, -(flux @ paths)[..., None])
    torque = np.array([each.outputs[TORQUE] for each in tangents])
    torque += np.vecdot([each.output_slopes[TORQUE] for each in tangents], circulating[..., 0])
    return flux + (inductance @ circulating)[..., 0], torque


def write_mat(path: Path, tables: FluxTables) -> None:
    """Plain variables for Simulink, and the part of SyR-e's `motorModel` that motulator imports."""
    means = tables.values[..., :-1].mean(axis=-1)
    variables: dict[str, Any] = dict(
        zip(UNITS, (tables.currents, tables.currents, tables.angles, *tables.values))
    )
    variables |= {f"mean_{name}": mean for name, mean in zip(list(UNITS)[3:], means)}
    # SyR-e puts the magnets on its negative q axis, and keeps the half with positive torque.
    half = np.s_[..., ::-1, CURRENTS // 2 :]
    i_d, i_q = np.array(np.meshgrid(tables.currents, tables.currents, indexing="ij"))[half]
    flux_d, flux_q, torque = means[half]
    variables |= {
        "motorModel": {"FluxMap_dq": {"Id": i_q, "Iq": -i_d, "Fd": flux_q, "Fq": -flux_d, "T": torque}},
        "machine_name": tables.machine.name,
        "pole_pairs": tables.machine.pole_pairs,
        "resistance": tables.resistance,
        "inertia": tables.machine.rating.inertia,
    }
    write_variables(path, variables.items())


def write_rows(path: Path, tables: FluxTables) -> None:
    """A row for each point, with the angle changing fastest."""
    points = np.meshgrid(tables.currents, tables.currents, tables.angles, indexing="ij")
    schema = pa.schema([column(name, pa.float64(), units) for name, units in UNITS.items()])
    write_table(path, schema, [pa.table([x.ravel() for x in (*points, *tables.values)], schema=schema)])
