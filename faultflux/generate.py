"""A study in, a labelled dataset out: solve the maps, run every motor in every class, write the file."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from faultflux.control.tuning import Margins
from faultflux.errors import InputError
from faultflux.jobs.estimate import Estimate, estimate
from faultflux.jobs.journal import Journal
from faultflux.jobs.output import Output
from faultflux.jobs.planning import MapBlock, expected_blocks, has_shorts, solve_block, unsolved
from faultflux.jobs.workers import Processes, Workers
from faultflux.store.dataset import open_dataset, runs_as_image
from faultflux.studies import Study, load_study
from faultflux.studies.commissioning import commission, nominal_blocks, refuse_unstable
from faultflux.studies.runs import Batch, Bench

StudyLike = str | Path | Mapping[str, Any] | Study


class Generated(NamedTuple):
    path: Path
    runs: int
    failed: dict[str, str]  # each run that was left out, with the reason
    solves: int  # field solves made ahead for the maps; 0 with a full cache
    margins: Margins
    reused: int  # runs that the output or an unfinished job had already


def generate(
    study: StudyLike = "default",
    output: str | Path = "data.h5",
    jobs: int | None = None,
    force: bool = False,
    progress: bool = True,
    scheduler: Any = None,
    **changes: Any,
) -> Generated:
    """Simulate a study (a built-in name, a TOML file or a table) on `jobs` cores, by default all.

    `scheduler` is a Dask scheduler's address or file, or a Dask client, to run on instead. `changes` replace
    top-level keys: `generate("default", "small.h5", motors=2)`. The same call goes on with an unfinished job.
    """
    study = load_study(study, **changes)
    refuse_unstable(study)
    target = Output(Path(output), study, force)
    with _workers(jobs, scheduler) as workers, target.claimed() as to_run, threadpool_limits(1):
        workers.prepare(__name__, len(to_run))
        solves = _solve_maps(workers, nominal_blocks(study), "healthy map", progress)
        margins = commission(study)[1]
        solves += _solve_maps(workers, expected_blocks(study, to_run), "fault maps", progress)
        reused = target.runs - sum(len(batch.points) for batch in to_run)
        bar = tqdm(total=target.runs, initial=reused, desc="runs", unit="run", disable=not progress)
        if solves and has_shorts(to_run):
            bar.set_postfix_str("a short's first runs also solve its map")
        with bar, target.writing(margins._asdict()):
            journal = target.journal if scheduler is None else None
            for number, image in workers.spread(_run_batch, [(study, batch, journal) for batch in to_run]):
                target.add(to_run[number], image)
                bar.update(len(to_run[number].points))
    with open_dataset(output) as file:
        failed = {name: run.attrs["reason"] for name, run in file["failed"].items()}
        return Generated(Path(output), len(file["runs"]), failed, solves, margins, reused)


def dry_run(
    study: StudyLike = "default",
    output: str | Path = "data.h5",
    jobs: int | None = None,
    force: bool = False,
    **changes: Any,
) -> Estimate:
    """What `generate` would have to do. Nothing is solved or written."""
    study = load_study(study, **changes)
    refuse_unstable(study)
    target = Output(Path(output), study, force)
    return estimate(study, target.batches, target.survey(), Processes(jobs).count)


def _solve_maps(workers: Workers, needs: list[MapBlock], name: str, progress: bool) -> int:
    missing = unsolved(needs)
    solves = [shared.solves(block) for shared, block in missing]
    tasks = [((shared.machine, shared.numerics, shared.contents), block) for shared, block in missing]
    with tqdm(total=sum(solves), desc=name, unit="solve", disable=not (progress and missing)) as bar:
        for number, _ in workers.spread(solve_block, tasks):
            bar.update(solves[number])
    return sum(solves)


def _run_batch(study: Study, batch: Batch, journal: Journal | None) -> bytes | None:
    """A worker on this machine keeps its runs in the journal itself. One on a cluster sends them."""
    image = runs_as_image(Bench(study, batch).runs())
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
