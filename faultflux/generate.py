"""A study in, a labelled dataset out: solve the maps, run every motor in every class, write the file."""

import contextlib
import dataclasses
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from faultflux.argument_types import checked_arguments
from faultflux.config import blaming
from faultflux.control.control_law import OwnController
from faultflux.control.tuning import Margins
from faultflux.errors import InputError
from faultflux.fem.maps.flux_map import MapBlock
from faultflux.jobs.estimate import Estimate, estimate
from faultflux.jobs.journal import Journal
from faultflux.jobs.output import Output
from faultflux.jobs.planning import draw_sample, expected_blocks, sample_drives, solve_block, unsolved
from faultflux.jobs.workers import Processes, Workers
from faultflux.progress import ProgressBar
from faultflux.simulation.commissioning import least_margins, nominal_blocks, refuse_unstable
from faultflux.store.dataset import open_dataset, runs_as_image
from faultflux.studies.fleet import hardest_drives
from faultflux.studies.runs import Batch, run_batch
from faultflux.studies.study import Study, StudyLike, load_study


class Generated(NamedTuple):
    """What `generate` returns."""

    path: Path
    """The dataset."""
    runs: int
    """Runs in it."""
    failed: dict[str, str]
    """Each run that was left out, with the reason."""
    solves: int
    """Field solves made ahead for the maps; 0 with a full cache."""
    margins: Margins
    """The fleet's worst gain and phase margins of the current and speed loops, and settling time."""
    reused: int
    """Runs that the output or an unfinished job had already."""


@checked_arguments
def generate(
    study: StudyLike = "default",
    output: str | Path = "data.h5",
    jobs: int | None = None,
    force: bool = False,
    progress: bool = True,
    scheduler: Any = None,
    controller: Callable[[], Any] | None = None,
    **changes: Any,
) -> Generated:
    """Simulate every motor of a study in every class, and write a labelled dataset.

    The same call goes on with an unfinished job, or adds further motors and classes to a finished one.

    Parameters
    ----------
    study
        A built-in name, a TOML file, or the same table as a dict.
    output
        The HDF5 file. It appears only when it is whole.
    jobs
        Worker processes; by default, one for each core.
    force
        Replace the output if it exists, and reuse none of its runs.
    progress
        Show progress bars.
    scheduler
        A Dask scheduler's address or file, or a Dask client, to run on in place of this machine.
    controller
        Your own control law. It is called once for each run, and returns a function that takes a
        :class:`~faultflux.control.control_law.Sample` each PWM period and returns the three phase
        voltages (V) for the next. No run of an earlier job is then reused.
    **changes
        Replace top-level keys of the study, as in ``motors=2``.

    Raises
    ------
    InputError
        If the study cannot be run, or the output would replace something else.
    """
    study = _stable_study(study, changes)
    if controller:
        study = dataclasses.replace(study, controller=OwnController(controller, uuid.uuid4().hex))
    target = Output(Path(output), study, force)
    with _workers(jobs, scheduler) as workers, target.claimed() as to_run, threadpool_limits(1):
        workers.prepare(__name__, len(to_run))
        healthy = [
            block for machine in study.machines for block in nominal_blocks(machine, study.keys.solver)
        ]
        solves = _solve_maps(workers, healthy, "healthy map", progress)
        with blaming(study.source):
            margins = least_margins(sample_drives(study))
            blocks = expected_blocks(draw_sample(study, to_run))  # which probes a new machine
        solves += _solve_maps(workers, blocks, "fault maps", progress)
        reused = target.runs - sum(len(batch.points) for batch in to_run)
        bar = ProgressBar("runs", "run", progress, total=target.runs, initial=reused)
        if solves and any(batch.variant.shorts for batch in to_run):
            bar.set_postfix_str("a short's first runs also solve its map")
        with bar, target.writing(margins._asdict()):
            journal = target.journal if scheduler is None else None
            for number, image in workers.spread(
                _simulate_batch, [(study, batch, journal) for batch in to_run]
            ):
                target.add(to_run[number], image)
                bar.update(len(to_run[number].points))
    with open_dataset(output) as file:
        failed = {name: run.attrs["reason"] for name, run in file["failed"].items()}
        return Generated(Path(output), len(file["runs"]), failed, solves, margins, reused)


@checked_arguments
def dry_run(
    study: StudyLike = "default",
    output: str | Path = "data.h5",
    jobs: int | None = None,
    force: bool = False,
    **changes: Any,
) -> Estimate:
    """What `generate` would have to do with the same arguments. Nothing is solved or written.

    Returns
    -------
    Estimate
        The runs, the field solves that the cache lacks, the dataset's size and the expected time.
    """
    study = _stable_study(study, changes, keep=False)
    target = Output(Path(output), study, force)
    return estimate(study, target.batches, target.survey(), Processes(jobs).count)


def _stable_study(study: StudyLike, changes: dict[str, Any], keep: bool = True) -> Study:
    loaded = load_study(study, **changes)
    with blaming(loaded.source):
        for control in hardest_drives(loaded):
            refuse_unstable(control, keep)
    return loaded


def _solve_maps(workers: Workers, blocks: list[MapBlock], name: str, progress: bool) -> int:
    missing = unsolved(blocks)
    solves = [each.solves for each in missing]
    tasks = [(flux_map.machine, flux_map.numerics, flux_map.contents, block) for flux_map, block in missing]
    with ProgressBar(name, "solve", progress and bool(missing), total=sum(solves)) as bar:
        for number, _ in workers.spread(solve_block, tasks):
            bar.update(solves[number])
    return sum(solves)


def _simulate_batch(study: Study, batch: Batch, journal: Journal | None) -> bytes | None:
    """A worker on this machine keeps its runs in the journal itself. One on a cluster sends them."""
    image = runs_as_image(run_batch(study, batch))
    if journal is None:
        return image
    journal.keep(batch, image)
    return None


@contextlib.contextmanager
def _workers(jobs: int | None, scheduler: Any) -> Iterator[Workers]:
    local = Processes(jobs)
    if scheduler is None:
        yield local
        return
    try:
        from faultflux.jobs.cluster import connect
    except ModuleNotFoundError:
        raise InputError(
            "scheduler: a cluster needs Dask: pip install '.[cluster]' in faultflux's folder"
        ) from None
    with connect(scheduler) as cluster:
        yield cluster
