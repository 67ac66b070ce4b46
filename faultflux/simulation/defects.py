"""Correcting a map along one run, by exact solves at that run's own angles and currents (defect correction).

The currents nearly repeat with each revolution, and so does the map's error. So it is measured over a few
revolutions, and the run is simulated again with that error taken off.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.correction import Correction, defect
from faultflux.control.drive import Stage, Trace, simulate
from faultflux.control.loop import Demand
from faultflux.control.mapped_plant import periodic_spline
from faultflux.control.plant import Plant
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.maps.flux_map import MapContents, map_angles
from faultflux.simulation.operating_point import OperatingPoint
from faultflux.simulation.setup import NominalDrive
from faultflux.simulation.timing import Timeline

CLOSER = 1.5  # a correction's angles over a map's, so that it also has the orders that the map folds
SPEED_CHANGE = 0.4  # of its logarithm, between two measured revolutions of a ramp
LOAD_CHANGE = 0.15  # of the rated torque, likewise
SETTLED_CHANGE = 0.005  # of the currents by a correction; what is then left of the error is far smaller
MOST_CORRECTIONS = 2  # currents that need more do not repeat with the revolution


class Spell(NamedTuple):
    """A part of a run in which speed and load are steady, or change at one rate. Times are in PWM periods."""

    start: int
    end: int
    revolutions: int  # to be measured, evenly spread


def corrected_run(
    drive: NominalDrive,
    demand: Demand,
    stages: Sequence[Stage],
    exact: Sequence[Stage],
    trace: Trace,
    parts: Sequence[Spell],
) -> tuple[Trace, str]:
    """Run again with the map's error taken off, or directly coupled if that cannot be measured.

    Parameters
    ----------
    stages, exact
        The same stages, mapped and directly coupled.
    trace
        The run on the map alone.
    parts
        Its spells.

    Returns
    -------
    The new run, and "corrected" or "direct".
    """
    angle = trace.log.angles[0]
    for _ in range(MOST_CORRECTIONS):
        if (corrections := _measure(stages, exact, trace, parts, defect_angles(drive))) is None:
            break
        corrected = [stage._replace(correction=each) for stage, each in zip(stages, corrections)]
        before, trace = trace.log.currents, simulate(demand, corrected, angle)
        if np.linalg.norm(trace.log.currents - before) < SETTLED_CHANGE * np.linalg.norm(before):
            return trace, "corrected"
    return simulate(demand, exact, angle), "direct"


def defect_angles(drive: NominalDrive) -> int:
    """Solves in each measured revolution."""
    usual, of_ripple = (
        map_angles(drive.machine, drive.numerics, MapContents(ripple=x)) for x in (False, True)
    )
    return 2 * round(max(CLOSER * usual, of_ripple) / 2)


def spells(
    machine: Machine, point: OperatingPoint, time: Timeline, stage_starts: Sequence[int]
) -> list[Spell]:
    """A run is cut at each corner or step of its profiles, and at each fault's onset."""
    shares = [np.linspace(0, 1, len(each.values) + each.stepped)[1:-1] for each in point.profiles]
    corners = time.settled + np.ceil(np.concatenate(shares) * time.recorded).astype(int)
    steady = all(len(each.values) == 1 or each.stepped for each in point.profiles)
    ends = {time.settled // 2 if steady else time.settled, *corners.tolist(), *stage_starts[1:], time.periods}
    found = []
    for start, end in itertools.pairwise(sorted(ends)):
        speeds, loads = (each.at(time.shares(np.array([start, end - 1]))) for each in point.profiles)
        in_speed = np.ptp(np.log(np.maximum(abs(speeds), 0.02 * machine.rating.speed))) / SPEED_CHANGE
        in_load = np.ptp(loads) / (LOAD_CHANGE * machine.rating.torque)
        found.append(Spell(start, end, 1 + math.ceil(max(in_speed, in_load))))
    return found


def _revolutions(spell: Spell, trace: Trace) -> list[slice]:
    """The steps of each revolution to measure, or none if the rotor makes no whole one in one direction."""
    first = spell.start * trace.steps
    angles = trace.log.angles[first : spell.end * trace.steps + 1]
    turned = (angles - angles[0]) * np.sign(angles[-1] - angles[0])
    if turned[-1] < 2 * math.pi or (np.diff(turned) <= 0).any():
        return []
    count = min(spell.revolutions, math.floor(turned[-1] / (2 * math.pi)) + 1)
    starts = np.linspace(turned[-1] - 2 * math.pi, 0, count)[::-1]
    lows = first + np.searchsorted(turned, starts, "right") - 1
    highs = first + np.minimum(np.searchsorted(turned, starts + 2 * math.pi), len(turned) - 1)
    return [slice(low, high + 1) for low, high in zip(lows.tolist(), highs.tolist())]


def _measure(
    stages: Sequence[Stage], exact: Sequence[Stage], trace: Trace, parts: Sequence[Spell], angles: int
) -> list[Correction] | None:
    """For each mapped stage, from so many of its `exact` twin's solves in a revolution.

    None if a part of the run is too short or too slow to hold a whole revolution.
    """
    revolutions = {spell: _revolutions(spell, trace) for spell in parts}
    ends = [stage.first_period for stage in stages[1:]] + [len(trace.log.samples)]
    by_stage = [
        {spell: found for spell, found in revolutions.items() if stage.first_period <= spell.start < end}
        for stage, end in zip(stages, ends)
    ]
    if not all([*by_stage, *revolutions.values()]):
        return None
    return [
        _correction(stage, twin.plant, trace, measured, angles)
        for stage, twin, measured in zip(stages, exact, by_stage)
    ]


def _correction(
    stage: Stage, exact: Plant, trace: Trace, measured: dict[Spell, list[slice]], angles: int
) -> Correction:
    splines: list[np.ndarray] = []
    knots: list[tuple[int, int]] = []  # a step, and the spline that holds there
    for spell, revolutions in measured.items():
        middles = [(each.start + each.stop) // 2 for each in revolutions]
        first, last = len(splines), len(splines) + len(revolutions) - 1
        knots += [
            (spell.start * trace.steps, first),
            *zip(middles, itertools.count(first)),
            (spell.end * trace.steps, last),
        ]
        splines += [periodic_spline(_defects(stage, exact, trace, each, angles)) for each in revolutions]
    steps, which = np.array(knots, np.int64).T.copy()
    return Correction(steps, which, np.array(splines), np.empty(splines[0].shape[1]))


def _defects(stage: Stage, exact: Plant, trace: Trace, steps: slice, count: int) -> np.ndarray:
    """Exact less mapped, at even angles from 0 and the currents of one revolution."""
    path, currents = trace.log.angles[steps], trace.log.currents[steps, : stage.circuit.loops]
    if path[0] > path[-1]:
        path, currents = path[::-1], currents[::-1]
    first = math.ceil(path[0] * count / (2 * math.pi))
    angles = 2 * math.pi / count * np.arange(first, first + count)
    along = np.column_stack([np.interp(angles, path, loop) for loop in currents.T])
    found = [defect(i, exact.tangent(at, i), stage.plant.tangent(at, i)) for at, i in zip(angles, along)]
    return np.roll(found, first, axis=0)
