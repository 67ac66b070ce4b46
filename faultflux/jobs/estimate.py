"""What a job will cost, from counts alone. docs/performance.md compares the estimates with real jobs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultflux.control.drive import LARGEST_TURN
from faultflux.control.tuning import SETTLING, SPEED_ZERO
from faultflux.faults import TurnShort, fault_kind
from faultflux.fem.machines.geometry import draw
from faultflux.fem.machines.winding import lay_out
from faultflux.fem.maps.flux_map import Block, FluxMap
from faultflux.fem.maps.motor_map import coarse_corners
from faultflux.fem.state import short_fraction
from faultflux.jobs.planning import MapBlock, expected_blocks, sample, unsolved
from faultflux.studies.commissioning import nominal_blocks
from faultflux.studies.coupling import circuit_of, map_for, probes_for, short_axes
from faultflux.studies.runs import Batch, Bench
from faultflux.studies.study import Study
from faultflux.units import RPM

UNPLANNED = 1.45  # all solves over those that are planned; transients reach further nodes
RUN_BYTES = 6000  # of attributes and headers

# Seconds on one core of about 2021.
START = 3.0
SOLVE, SOLVE_COLUMN = 1.1e-6, 0.03e-6  # for each node of the mesh; and more for each slope
FEMM_SOLVE = 4.0
RUN, STEP, STEP_LOOPS, RIPPLE_SAMPLE = 3e-3, 0.8e-6, 0.03e-6, 0.6e-6
VIBRATION_FACTOR = 1.8


class Estimate(NamedTuple):
    runs: int
    new_runs: int  # that neither the output nor an unfinished job has
    solves: int  # of the field, that the cache lacks
    size: float  # bytes of the dataset
    seconds: float  # on `jobs` cores
    jobs: int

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
        )


def estimate(study: Study, batches: Sequence[Batch], to_run: Sequence[Batch], jobs: int) -> Estimate:
    from faultflux.fem.field.mesh import build_mesh

    benches = [Bench(study, batch) for batch in sample(to_run)]
    new_runs = sum(len(batch.points) for batch in to_run)
    scale = new_runs / max(1, sum(len(bench.batch.points) for bench in benches))
    needs = nominal_blocks(study) + expected_blocks(study, to_run) if to_run else []
    if study.keys.coupling == "mapped":
        needs += [need for bench in benches for need in _short_blocks(bench)]
    solves = [
        (shared, round(UNPLANNED * shared.solves(block))) for shared, block in unsolved(dict.fromkeys(needs))
    ]
    nodes = len(build_mesh(draw(study.machine), study.keys.solver.mesh_size).points)
    seconds = sum(count * _solve_time(shared, nodes) for shared, count in solves)
    seconds += scale * sum(_batch_time(bench) for bench in benches)
    count = sum(count for _, count in solves)
    if study.keys.coupling == "direct" and benches:
        steps = round(scale * sum(map(_steps, benches)))
        shared = map_for(study.machine, study.keys.solver, benches[0].motor, [], ())
        count, seconds = count + steps, seconds + steps * _solve_time(shared, nodes) / 2
    runs = sum(len(batch.points) for batch in batches)
    return Estimate(runs, new_runs, count, stored_bytes(study, batches), START + seconds / jobs, jobs)


def stored_bytes(study: Study, batches: Sequence[Batch]) -> float:
    keys, layout = study.keys, lay_out(study.machine)
    channels: float = (
        9 + 2 * ("force" in keys.record) + (len(keys.vibration.sensors) if keys.vibration else 0)
    )
    channels += sum(len(probe.channels) for probe in probes_for(study.machine, keys.record))
    channels += layout.branches * (layout.branches > 3 or study.machine.winding.connection == "delta")
    sampled = sample(batches)
    shorts = sum(fault_kind(table) is TurnShort for batch in sampled for table in batch.variant.tables)
    channels += shorts / max(1, len(sampled))
    return sum(len(batch.points) for batch in batches) * (4 * channels * study.samples + RUN_BYTES)


def _solve_time(shared: FluxMap, nodes: int) -> float:
    sources = shared.sources
    if shared.numerics.backend == "femm":
        return FEMM_SOLVE * (1 + len(sources.ports) + len(sources.pieces))
    columns = len(sources.ports) + (len(sources.pieces) + 10) * bool(sources.tooth_loads)
    return nodes * (SOLVE + SOLVE_COLUMN * columns)


def _steps(bench: Bench) -> float:
    """Of the drive, in all the batch's runs."""
    study, drive = bench.study, bench.study.keys.drive
    assert drive.speed_bandwidth
    periods = drive.pwm_frequency * (
        study.keys.duration + SETTLING / (12 * SPEED_ZERO * drive.speed_bandwidth)
    )
    speeds = [max(map(abs, bench.points[place].speed.values)) * RPM for place in bench.batch.points]
    turns = [study.machine.pole_pairs * speed / drive.pwm_frequency / LARGEST_TURN for speed in speeds]
    return periods * sum(max(math.ceil(turn), 1) for turn in turns)


def _batch_time(bench: Bench) -> float:
    study, keys, runs = bench.study, bench.study.keys, len(bench.batch.points)
    loops = lay_out(study.machine).branches - 1 + 2 * sum(isinstance(f, TurnShort) for f in bench.faults)
    ripple = runs * keys.duration * keys.drive.pwm_frequency * (study.oversampling - 1)
    stepping = _steps(bench) * (STEP + STEP_LOOPS * loops**2) + RIPPLE_SAMPLE * ripple
    return (RUN * runs + stepping) * (VIBRATION_FACTOR if keys.vibration else 1)


def _short_blocks(bench: Bench) -> list[MapBlock]:
    """Roughly. A short's current is its share of the phase voltage, over the impedance of its own loop."""
    study, keys = bench.study, bench.study.keys
    machine, rating = study.machine, study.machine.rating
    shorts = [f for f in bench.faults if isinstance(f, TurnShort) and short_fraction(machine, f) > 0]
    if not shorts:
        return []
    shared = map_for(machine, keys.solver, bench.motor, bench.faults, keys.record)
    circuit = circuit_of(machine, bench.motor, shorts)
    axes, slow = short_axes(shared, circuit), circuit.winding_loops
    speed = max(max(map(abs, bench.points[place].speed.values)) for place in bench.batch.points)
    voltage = 0.4 * rating.dc_link * min(1.2, speed / rating.speed)  # V peak, of a phase
    whole_phase = 0.1 * voltage / machine.rated_phase_current  # ohm of reactance that no other turns cancel
    shares = np.array([short_fraction(machine, short) for short in shorts])
    impedance = np.hypot(np.diag(circuit.resistance)[slow:], whole_phase * shares)
    reach = np.ceil(shares * voltage / impedance / np.diag(axes.currents[:, slow:])).astype(int)
    nodes = {block.node for _, block in expected_blocks(study, [bench.batch])}
    if reach.max() > 1:  # a heavy short makes i_d and i_q swing
        nodes = {(d + more_d, q + more_q) for d, q in nodes for more_d in (-1, 0) for more_q in (0, 1, 2)}
    corners = {corner for node in nodes for corner, _ in coarse_corners(node, axes.stride)}
    healthy = (1.0,) * (draw(machine).strips * machine.rotor.poles)
    further = [step * axis for axis, far in zip(axes.solved, reach) for step in range(1, far + 1)]
    forms = [(), *(shared.standard(healthy, tuple(each.tolist()))[1] for each in further)]
    return [(shared, Block(healthy, corner, 0, form)) for corner in corners for form in forms]
