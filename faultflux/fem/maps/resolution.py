"""How fine a machine's maps must be, found by probing its field with exact solves.

Wide slot openings over a narrow gap, and bridges that go in and out of saturation, make the flux linkage
rough in the angle and in the currents. A fault's signature is rougher still, and in many windings very small.
So the probe takes the signatures of an offset rotor and a short, and refines the lattice until it has them.
The result depends on the machine alone, so all classes of a study still have one lattice.
"""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from faultflux.cache import Arrays, cached, digest, entry_path
from faultflux.code_digest import code_digest
from faultflux.fem.backends import field_model
from faultflux.fem.field.model import SLOPES, TORQUE, VALUE, FieldPoint, Numerics, Sources
from faultflux.fem.machines.geometry import strip_count
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.maps.offsets import along_diameter, rings_for
from faultflux.fem.maps.symmetry import ampere_turns
from faultflux.hermite import cell_corners

CURRENT_STEP = 0.2  # of the rated current, for a machine with a smooth field
MOST_REFINEMENT = 4
CURRENTS = (0.15j, -0.35 + 0.9j, -0.7 + 0.3j)  # over the rated one: light load, full load, a weakened field
OFFSET = 0.2 + 0.06j  # of the gap
CLOSER = 4  # the probe's angles over the usual ones
MOST_ANGLES = 2.5  # over the usual ones

FOLDED_FLUX = 2.5e-4  # rms of the healthy orders that may fold, over the flux linkage of the rated current
FOLDED_RIPPLE = 1.2e-4  # the same, in the part of a map that is solved for the healthy machine alone
ORDER_ERROR = 0.02  # of the signature's third largest order
LEAST_ERROR = 0.5e-4  # of the current; an error below this is always allowed
IN_MID_CELL = 1.6  # times those two, since a run's currents do not stay where the error is largest
TOO_ROUGH = 2 * IN_MID_CELL  # likewise, from which the finest lattice is given up
FOLDS_FROM = 0.7  # of the angles; orders from here on fold down to where signatures lie
FELT_TORQUE = 0.006  # of the rated torque; the mesh's own ripple is about this large

_TO_VECTOR = 2 / 3 * np.exp(2j * math.pi / 3 * np.arange(3))


class Resolution(NamedTuple):
    angles: int  # in a revolution
    ripple_angles: int  # for the healthy machine alone; at least as many
    refinement: int  # nodes in each usual step of the currents
    torque_order: int  # the highest of the torque's ripple that a simulation must resolve
    rough_in_offset: bool = False  # whether it needs `offsets.ROUGH_RING`
    too_rough: bool = False  # whether even the finest lattice loses a signature


def least_angles(machine: Machine) -> int:
    """In a revolution. Symmetry needs a map's angles to be a multiple of this."""
    return math.lcm(machine.stator.slots, 3 * machine.rotor.poles)


def usual_angles(machine: Machine) -> int:
    """Enough for a machine with a smooth field."""
    least = least_angles(machine)
    return least * math.ceil(max(6 * machine.stator.slots, 24 * machine.rotor.poles) / least)


def usual_resolution(machine: Machine) -> Resolution:
    """Without a probe. Faults give the torque orders up to about twice the slots."""
    angles = usual_angles(machine)
    return Resolution(angles, angles, 1, 2 * machine.stator.slots + machine.rotor.poles)


@lru_cache(maxsize=8)
def resolution(machine: Machine, numerics: Numerics) -> Resolution:
    """The lattice that this machine needs. It is probed once, and kept in the cache."""
    if numerics.is_coarse:
        return usual_resolution(machine)
    kept = cached(_entry(machine, numerics), lambda: _Probe(machine, numerics.mesh_size).resolve())
    return Resolution(**{key: value.item() for key, value in kept.items()})


def without_probing(machine: Machine, numerics: Numerics) -> Numerics:
    """For counts that must solve nothing. If the machine was never probed, these give its usual lattice."""
    if numerics.is_coarse or entry_path(_entry(machine, numerics)).exists():
        return numerics
    return unrefined(numerics)


def unrefined(numerics: Numerics) -> Numerics:
    """The usual lattice, whatever the machine."""
    return numerics.model_copy(update={"refine": False})


def _entry(machine: Machine, numerics: Numerics) -> str:
    rated = machine.rated_phase_current, machine.rating.torque, machine.winding.end_inductance
    return "resolutions/" + digest(code_digest("fem"), machine.field_inputs(), rated, numerics.mesh_size)


class _Sweep(NamedTuple):
    """At even angles over a pole pitch. Flux linkages are space vectors in rotor axes."""

    flux: np.ndarray  # Wb
    by_d: np.ndarray  # H, its slope with i_d
    by_q: np.ndarray
    torque: np.ndarray  # N·m
    coil_flux: np.ndarray  # Wb, that the first coil links; this and the next are right only with an offset
    by_coil: np.ndarray  # H, the slope of `flux` with that coil's current

    def every(self, step: int) -> _Sweep:
        return _Sweep._make(each[::step] for each in self)


class _Probe:
    def __init__(self, machine: Machine, mesh_size: float) -> None:
        self._machine, self._model = machine, field_model(machine, Numerics(mesh_size=mesh_size))
        layout, self._magnets = lay_out(machine), np.ones(strip_count(machine))
        ports = np.vstack([layout.phase_share.T @ layout.conductors, layout.conductors[:1]])
        self._sources = Sources(ports, np.empty((0, len(self._magnets))))
        self._usual = usual_angles(machine) // machine.rotor.poles  # in a pole pitch

    def resolve(self) -> Arrays:
        machine, count = self._machine, CLOSER * self._usual
        orders = machine.rotor.poles * abs(np.fft.fftfreq(count, 1 / count))
        angles, ripple_angles, refinement, torque_order, rough_in_offset, too_rough = usual_resolution(
            machine
        )
        for current in machine.rated_phase_current * np.array(CURRENTS):
            healthy, offset = (self._sweep(current, each, count) for each in (0j, OFFSET))
            inductance = (healthy.by_d.real + healthy.by_q.imag).mean() / 2 + machine.winding.end_inductance
            ripple = _amplitudes(healthy.flux) / (inductance * machine.rated_phase_current)
            signature = offset.flux - healthy.flux
            third_largest = np.sort(_amplitudes(signature))[-3]
            allowed = max(ORDER_ERROR * third_largest, LEAST_ERROR * abs(current) * inductance)
            while angles < MOST_ANGLES * usual_angles(machine) and (
                np.linalg.norm(ripple[2 * orders >= angles]) > FOLDED_FLUX
                or _amplitudes(signature)[orders >= FOLDS_FROM * angles].max(initial=0) > allowed
            ):
                angles += least_angles(machine)
            while np.linalg.norm(ripple[2 * orders >= ripple_angles]) > FOLDED_RIPPLE and (
                ripple_angles < CLOSER * usual_angles(machine)
            ):
                ripple_angles += least_angles(machine)
            error = partial(
                self._mid_cell_error, current, healthy.every(CLOSER), offset.every(CLOSER), allowed
            )
            while refinement < MOST_REFINEMENT and error(CURRENT_STEP / refinement) > IN_MID_CELL:
                refinement *= 2
            if refinement == MOST_REFINEMENT and not too_rough:
                too_rough = bool(error(CURRENT_STEP / refinement) > TOO_ROUGH)
            rough_in_offset = rough_in_offset or (
                self._offset_error(current, healthy.flux[::CLOSER], signature[::CLOSER]) > allowed
            )
            felt = 2 * _amplitudes(healthy.torque) > FELT_TORQUE * machine.rating.torque
            torque_order = max(torque_order, round(orders[felt & (2 * orders < angles)].max(initial=0)))
        # So rough a field also has high orders at currents between those that were probed.
        while refinement == MOST_REFINEMENT and angles < MOST_ANGLES * usual_angles(machine):
            angles += least_angles(machine)
        is_smooth = (angles, refinement) == (usual_angles(machine), 1)
        ripple_angles = angles if is_smooth else max(angles, ripple_angles)
        found = Resolution(angles, ripple_angles, refinement, torque_order, bool(rough_in_offset), too_rough)
        return {key: np.array(x) for key, x in found._asdict().items()}

    def _mid_cell_error(
        self, current: complex, healthy: _Sweep, offset: _Sweep, allowed: float, step: float
    ) -> float:
        """Of the worse signature in the middle of a cell, over its limit. An offset's is `allowed` (Wb).

        A slight short acts through a slope, which is only linear between the nodes.
        """
        size, of_offset, by_coil = step * self._machine.rated_phase_current, healthy.flux - offset.flux, 0.0
        for corner in cell_corners(np.array([0.5, 0.5])):
            at = current + size * (complex(*corner.node) - 0.5 - 0.5j)
            for sign, place in (-1, 0j), (1, OFFSET):
                solved = self._sweep(at, place, len(offset.flux))
                carried = size * corner.linear * (corner.reach @ [solved.by_d, solved.by_q])
                of_offset = of_offset + sign * (corner.value_weight * solved.flux + carried)
            by_coil = by_coil + corner.linear * solved.by_coil
        in_short = np.diff(offset.coil_flux, append=-offset.coil_flux[0])  # follows the coil's voltage
        of_short, error = (_amplitudes(in_short * x) for x in (offset.by_coil, by_coil - offset.by_coil))
        relative = (error / of_short)[np.argsort(of_short)[-3:]].max()
        return max(_amplitudes(of_offset).max() / allowed, relative / ORDER_ERROR)

    def _offset_error(self, current: complex, healthy: np.ndarray, exact: np.ndarray) -> float:
        """The largest order in the error of the signature, as the usual rings give it (Wb)."""
        radii, error = tuple(ring.radius for ring in rings_for(abs(OFFSET), rough=False)[1:]), -exact
        even, odd = (along_diameter(radii, parity)(np.array(abs(OFFSET))) for parity in (0, 1))
        for side in (1, -1):
            for radius, weight in zip(radii, (even + side * odd) / 2):
                solved = self._sweep(current, side * radius * OFFSET / abs(OFFSET), len(exact))
                error = error + weight * (solved.flux - healthy)
        return float(_amplitudes(error).max())

    def _sweep(self, current: complex, offset: complex, count: int) -> _Sweep:
        """At this i_d + j i_q. A centred rotor repeats three times in a pole pitch, so a third is solved."""
        machine, repeats, potential, rows = self._machine, 1 if offset else 3, None, []
        for angle in 2 * math.pi / machine.rotor.poles * np.arange(count // repeats) / count:
            point = FieldPoint(angle, offset, ampere_turns(machine, angle, current), self._magnets)
            table, potential = self._model.linearise(point, self._sources, potential)
            to_rotor = _TO_VECTOR * np.exp(-1j * machine.pole_pairs * angle)
            *phases, coil = table[self._sources.flux_rows]
            flux = to_rotor @ phases
            *by_phase, by_coil = flux[SLOPES]
            by_d, by_q = (1.5 * (axis * to_rotor.conj()).real @ by_phase for axis in (1, 1j))
            rows.append((flux[VALUE], by_d, by_q, table[TORQUE, VALUE], coil[VALUE], by_coil))
        return _Sweep(*np.tile(np.transpose(rows), repeats))


def _amplitudes(values: np.ndarray) -> np.ndarray:
    return abs(np.fft.fft(values)) / len(values)
