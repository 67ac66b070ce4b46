"""What a job will cost, from counts alone. docs/performance.md compares the estimates with real jobs."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from faultflux.control.drive import steps_per_period
from faultflux.control.tuning import SETTLING, SPEED_ZERO
from faultflux.fem.field.model import Numerics
from faultflux.fem.machines.geometry import draw, strip_count
from faultflux.fem.machines.parameters import Machine
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.maps.flux_map import Block, FluxMap, MapBlock
from faultflux.fem.maps.motor_map import coarse_corners
from faultflux.fem.maps.offsets import CENTRE
from faultflux.fem.maps.resolution import without_probing
from faultflux.jobs.planning import draw_sample, expected_blocks, unsolved
from faultflux.simulation.circulation import is_always_corrected, may_depart
from faultflux.simulation.commissioning import is_commissioned, nominal_blocks
from faultflux.simulation.coupling import circuit_of, map_for
from faultflux.simulation.defects import defect_angles, spells
from faultflux.simulation.drive import steps_for_ripple
from faultflux.simulation.lattice import short_axes
from faultflux.simulation.signals import signal_layouts
from faultflux.simulation.timing import timeline
from faultflux.studies import Study
from faultflux.studies.runs import Batch, DrawnBatch
from faultflux.units import RPM

UNPLANNED = 1.45  # all solves over those that are planned; transients reach further nodes
CORRECTIONS = 1.3  # of a run that needs any
RUN_BYTES = 6000  # of attributes and headers

# Seconds on one core of about 2021.
START = 3.0
SOLVE, SOLVE_COLUMN = 1.1e-6, 0.03e-6  # for each node of the mesh; and more for each slope
ROUGH_SOLVE = 0.7  # one within a run, over one in a map
FEMM_SOLVE = 4.0
RUN, STEP, STEP_LOOPS, RIPPLE_SAMPLE = 3e-3, 0.8e-6, 0.03e-6, 0.6e-6
VIBRATION_FACTOR = 1.8


class Estimate(NamedTuple):
    """What `dry_run` returns."""

    runs: int
    """In the whole study."""
    new_runs: int
    """That neither the output nor an unfinished job has."""
    solves: int
    """Of the field, that the cache lacks."""
    size: float
    """Bytes of the dataset."""
    seconds: float
    """Expected on `jobs` cores."""
    jobs: int
    """Worker processes."""
    least: bool = False
    """The machine has not been probed yet, and may need a finer map, with several times the solves."""

    def __str__(self) -> str:
        new = f", of which {self.new_runs:,} are still to do" * (self.new_runs < self.runs)
        size = f"{self.size / 1e9:,.1f} GB" if self.size > 1e9 else f"{self.size / 1e6:.1f} MB"
        unit, length = next(
            (unit, length)
            for unit, length in (("h", 3600), ("min", 60), ("s", 1))
            if self.seconds > 2 * length
        )
        return (
            f"runs           {self.runs:,}{new}\n"
            f"field solves   about {self.solves:,}\n"
            f"file size      {size}; the job needs twice that on the disk\n"
            f"expected time  about {self.seconds / length:,.0f} {unit} with --jobs {self.jobs}"
        ) + "\nThis machine is new. If its field is rough, it needs several times the solves." * self.least


def estimate(study: Study, batches: Sequence[Batch], to_run: Sequence[Batch], jobs: int) -> Estimate:
    """The cost of running `to_run`, of a study's `batches`, on so many cores."""
    sample, new_runs = draw_sample(study, to_run), sum(len(batch.points) for batch in to_run)
    solver, sampled = study.keys.solver, max(1, sum(len(batch.points) for batch in sample))
    count, seconds, least = 0, 0.0, False
    for machine in dict.fromkeys(batch.setup.machine for batch in sample):
        numerics = without_probing(machine, solver)
        own = [
            batch._replace(setup=batch.setup._replace(numerics=numerics))
            for batch in sample
            if batch.setup.machine == machine
        ]
        solves, time = _cost(machine, solver, own, new_runs / sampled)
        count, seconds, least = count + solves, seconds + time, least or numerics != solver
    runs = sum(len(batch.points) for batch in batches)
    return Estimate(runs, new_runs, count, stored_bytes(study, batches), START + seconds / jobs, jobs, least)


def _cost(
    machine: Machine, solver: Numerics, sample: Sequence[DrawnBatch], scale: float
) -> tuple[int, float]:
    """The solves and the seconds of one core, for `scale` times these batches of one machine."""
    from faultflux.fem.field.mesh import build_mesh

    blocks = nominal_blocks(machine, solver) + expected_blocks(sample)
    blocks += [block for batch in sample if not batch.setup.direct for block in _short_blocks(batch)]
    solves = [(each.flux_map, round(UNPLANNED * each.solves)) for each in unsolved(dict.fromkeys(blocks))]
    nodes = len(build_mesh(draw(machine), solver.mesh_size).points)
    seconds = sum(count * _solve_time(flux_map, nodes) for flux_map, count in solves)
    seconds += scale * sum(map(_batch_time, sample))
    in_runs = round(scale * sum(_solves_in_runs(solver, batch) for batch in sample))
    solve_time = _solve_time(map_for(machine, sample[0].setup.numerics, sample[0].setup.healthy), nodes)
    return sum(count for _, count in solves) + in_runs, seconds + in_runs * solve_time * ROUGH_SOLVE


def stored_bytes(study: Study, batches: Sequence[Batch]) -> float:
    """Of these batches' runs in a dataset."""

    @cache
    def of_a_run(shorts: int) -> float:
        layouts = [
            signal_layouts(each, study.keys.record, study.keys.vibration, shorts) for each in study.machines
        ]
        channels = sum(len(layout.channels) for own in layouts for layout in own.values()) / len(layouts)
        return 4 * study.samples * channels + RUN_BYTES

    return sum(len(batch.points) * of_a_run(batch.variant.shorts) for batch in batches)


def _solve_time(flux_map: FluxMap, nodes: int) -> float:
    sources = flux_map.sources
    if flux_map.numerics.backend == "femm":
        return FEMM_SOLVE * sources.columns
    columns = len(sources.ports) + (len(sources.pieces) + 10) * bool(sources.tooth_loads)
    return nodes * (SOLVE + SOLVE_COLUMN * columns)


def _steps(batch: DrawnBatch) -> float:
    """Of the drive, in all the batch's runs."""
    setup, pwm = batch.setup, batch.setup.control.pwm_frequency
    periods = pwm * (setup.recording.duration + SETTLING / (12 * SPEED_ZERO * setup.control.speed_bandwidth))
    return periods * sum(
        max(
            steps_per_period(1 / pwm, setup.machine.pole_pairs * point.top_speed),
            steps_for_ripple(setup.nominal, point.top_speed, setup.recording.sample_rate),
        )
        for point in batch.points.values()
    )


def _solves_in_runs(solver: Numerics, batch: DrawnBatch) -> float:
    """At each step of a direct run, or to correct a map. Without a controller yet, any run may need that."""
    setup, drive = batch.setup, batch.setup.nominal._replace(numerics=solver)
    if setup.direct:
        return _steps(batch)
    known, time = is_commissioned(setup.machine, solver), timeline(setup, settling_time=0.0)
    points = [
        point
        for point in batch.points.values()
        if (is_always_corrected(drive, point.lowest_speed) if known else may_depart(drive))
    ]
    if not points:
        return 0
    revolutions = sum(
        spell.revolutions for point in points for spell in spells(setup.machine, point, time, [0])
    )
    return CORRECTIONS * revolutions * defect_angles(setup.nominal)


def _batch_time(batch: DrawnBatch) -> float:
    setup, runs = batch.setup, len(batch.points)
    loops = lay_out(setup.machine).branches - 1 + 2 * len(setup.state_at(math.inf).shorts)
    ripple = runs * setup.recording.duration * setup.control.pwm_frequency * (setup.oversampling - 1)
    stepping = _steps(batch) * (STEP + STEP_LOOPS * loops**2) + RIPPLE_SAMPLE * ripple
    return (RUN * runs + stepping) * (VIBRATION_FACTOR if setup.recording.vibration else 1)


def _short_blocks(batch: DrawnBatch) -> list[MapBlock]:
    """Roughly. A short's current is its share of the phase voltage, over the impedance of its own loop."""
    setup, machine, rating = batch.setup, batch.setup.machine, batch.setup.machine.rating
    circuit = circuit_of(machine, state := setup.state_at(math.inf))
    layout = lay_out(machine)
    shares = -circuit.coil_currents[:, circuit.shorts].sum(axis=0) * layout.branches / layout.coils
    if not shares.size:
        return []
    flux_map = map_for(machine, setup.numerics, state, setup.recording.extra_signals)
    axes, speed = short_axes(flux_map, circuit), max(point.top_speed for point in batch.points.values())
    voltage = 0.4 * setup.control.dc_link * min(1.2, speed / RPM / rating.speed)  # V peak, of a phase
    whole_phase = 0.1 * voltage / machine.rated_phase_current  # ohm of reactance that no other turns cancel
    impedance = np.hypot(np.diag(circuit.resistance)[circuit.shorts], whole_phase * shares)
    reach = np.ceil(shares * voltage / impedance / np.diag(axes.currents[:, circuit.shorts])).astype(int)
    nodes = {each.block.node for each in expected_blocks([batch])}
    if reach.max() > 1:  # a heavy short makes i_d and i_q swing
        nodes = {(d + more_d, q + more_q) for d, q in nodes for more_d in (-1, 0) for more_q in (0, 1, 2)}
    corners = {corner for node in nodes for corner in coarse_corners(node, axes.stride)}
    healthy = (1.0,) * strip_count(machine)
    currents = [step * axis for axis, far in zip(axes.solved, reach) for step in range(1, far + 1)]
    forms = [(), *(flux_map.standard(healthy, tuple(each.tolist())).short_currents for each in currents)]
    return [MapBlock(flux_map, Block(healthy, corner, CENTRE, form)) for corner in corners for form in forms]
