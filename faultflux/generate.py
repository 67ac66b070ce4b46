"""A study in, a labelled dataset out: solve the maps, run every motor in every class, write the file."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import LokyBackend
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from faultflux.cache import entry_path
from faultflux.config import blaming
from faultflux.control.tuning import Margins
from faultflux.datasets.store import Run, create_dataset, write_run
from faultflux.errors import InputError
from faultflux.fem.fluxmap import Block, FluxMap, flux_map
from faultflux.studies import Study, load_study
from faultflux.studies.commissioning import commission, nominal_blocks, refuse_unstable
from faultflux.studies.runs import Batch, Bench, batches

WAVE = 64  # tasks for each worker between two waits for the writer, which bounds memory


class Generated(NamedTuple):
    path: Path
    runs: int
    failed: dict[str, str]  # each run that was left out, with the reason
    solves: int  # field solves made ahead for the maps; 0 with a full cache
    margins: Margins


def generate(
    study: str | Path | Mapping[str, Any] | Study = "default",
    output: str | Path = "data.h5",
    jobs: int | None = None,
    force: bool = False,
    progress: bool = True,
    **changes: Any,
) -> Generated:
    """Simulate a study (a built-in name, a TOML file or a table) on `jobs` cores, by default all.

    `changes` replace top-level keys: `generate("default", "small.h5", motors=2)`.
    """
    study = load_study(study, **changes)
    if jobs is not None and not (jobs == -1 or 1 <= jobs <= 1024):
        raise InputError(f"jobs: {jobs} is not between 1 and 1024")
    workers = cpu_count() if jobs in (None, -1) else jobs
    failed: dict[str, str] = {}
    total = len(study.variants()) * study.keys.motors * study.points

    with create_dataset(output, study.resolved(), force) as file, threadpool_limits(1):
        refuse_unstable(study)
        solves = _solve_maps([nominal_blocks(study)], workers, "healthy map", progress)
        margins = commission(study)[1]
        file.attrs.update(margins._asdict())
        if study.keys.coupling == "mapped":
            needs = (need for batch in batches(study) for need in Bench(study, batch).expected_blocks())
            solves += _solve_maps(needs, workers, "fault maps", progress)
        with tqdm(total=total, desc="runs", unit="run", disable=not progress) as bar:
            for runs in _spread(_run_batch, ((study, batch) for batch in batches(study)), workers):
                for run in runs:
                    write_run(file, run)
                failed |= {run.name: run.attrs["reason"] for run in runs if not run.signals}
                bar.update(len(runs))
    return Generated(Path(output), total - len(failed), failed, solves, margins)


def _solve_maps(needs: Iterable[tuple[FluxMap, list[Block]]], workers: int, name: str, progress: bool) -> int:
    wanted = dict.fromkeys((shared, block) for shared, blocks in needs for block in blocks)
    missing = [(shared, block) for shared, block in wanted if not entry_path(shared.entry(block)).exists()]
    missing.sort(key=lambda need: -need[0].solves(need[1]))
    total = sum(shared.solves(block) for shared, block in missing)
    tasks = (((shared.machine, shared.numerics, shared.detail), block) for shared, block in missing)
    with tqdm(total=total, desc=name, unit="solve", disable=not (progress and total)) as bar:
        for solves in _spread(_solve_block, tasks, workers):
            bar.update(solves)
    return total


def _solve_block(which_map: tuple, block: Block) -> int:
    shared = flux_map(*which_map)
    with (
        blaming(shared.machine.name),
        contextlib.suppress(ArithmeticError),
    ):  # the runs that need it will say so
        shared.build([block])
    return shared.solves(block)


def _run_batch(study: Study, batch: Batch) -> list[Run]:
    return Bench(study, batch).runs()


def _spread(task: Callable, arguments: Iterator[tuple], workers: int) -> Iterator:
    """The results in order. Linear algebra keeps to one thread, so that they do not depend on `workers`."""
    while wave := list(itertools.islice(arguments, WAVE * workers)):
        parallel = Parallel(
            workers if len(wave) > 1 else 1,
            backend=LokyBackend(inner_max_num_threads=1),
            return_as="generator",
            batch_size=1,
        )
        yield from parallel(delayed(task)(*each) for each in wave)
