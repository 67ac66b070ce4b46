"""A job's dataset, which appears at its path only when it is whole, and is the same however it got there."""

import collections
import contextlib
import json
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from faultflux.errors import InputError
from faultflux.jobs.estimate import stored_bytes
from faultflux.jobs.extending import ExistingRuns, already_held
from faultflux.jobs.journal import Journal
from faultflux.store.dataset import copy_runs, start_dataset
from faultflux.studies.runs import Batch, batches
from faultflux.studies.study import Study, simulation_digest

FLUSH_INTERVAL = 0.5  # s


class Output:
    """Finished batches go to the journal at once, and from there to a draft in the study's order."""

    def __init__(self, path: Path, study: Study, force: bool) -> None:
        self.path, self._study, self._force = path, study, force
        self.batches = list(batches(study))
        self.runs = sum(len(batch.points) for batch in self.batches)
        self.journal = Journal(path, study)

    def survey(self) -> list[Batch]:
        """The batches that neither the output nor an unfinished job has."""
        self._found = self._state()
        self._held = already_held(self.path, self._study, self._force)
        self._lacking = [batch for batch in self.batches if not self._held.has(batch)]
        to_run = [batch for batch in self._lacking if not self.journal.has(batch)]
        self._awaited, self._uncopied = set(map(id, to_run)), collections.deque(self._lacking)
        return to_run

    @contextlib.contextmanager
    def claimed(self) -> Iterator[list[Batch]]:
        """Keep other jobs away, and yield the batches to run."""
        already_held(self.path, self._study, self._force)  # before anything is written
        with self.journal.locked():
            to_run = self.survey()
            if self._lacking:
                self._require_room(
                    stored_bytes(self._study, to_run) + stored_bytes(self._study, self.batches)
                )
            finished = False
            try:
                yield to_run
                finished = True
            finally:
                if finished or self._study.controller:  # no later job could use a user's controller's runs
                    self.journal.forget(self.batches)

    @contextlib.contextmanager
    def writing(self, attrs: Mapping[str, Any]) -> Iterator[None]:
        """The block is to `add` every batch that was to run."""
        if not self._lacking:
            yield
            return
        draft = self.journal.draft
        with self.journal.naming_the_output():
            if self._held != ExistingRuns():
                shutil.copyfile(self.path, draft)
            self._file = start_dataset(draft, locking=False)
        try:
            study = json.dumps(self._study.resolved())
            self._file.attrs.update(attrs, study=study, simulation=simulation_digest())
            with _flushing(draft):
                yield
                self._copy_ready()
        except BaseException:
            with contextlib.suppress(OSError, RuntimeError):  # the first error is the cause
                self._file.close()
            raise
        with self.journal.naming_the_output():
            self._file.close()
            _flush(draft)  # the parts may go only once this is safe
        if not self._force and self._state() != self._found:
            raise InputError(f"{self.path}: another program has written it meanwhile; move it, and repeat")
        draft.replace(self.path)

    def add(self, batch: Batch, image: bytes | None) -> None:
        """Without an image, the batch is in the journal already."""
        if image:
            self.journal.keep(batch, image)
        self._awaited.remove(id(batch))
        self._copy_ready(most=4)  # a resumed job catches up without leaving its workers idle

    def _copy_ready(self, most: float = float("inf")) -> None:
        while self._uncopied and id(self._uncopied[0]) not in self._awaited and (most := most - 1) >= 0:
            with self.journal.naming_the_output():
                copy_runs(self.journal.path(self._uncopied.popleft()), self._file)

    def _state(self) -> tuple[int, int] | None:
        return (self.path.stat().st_size, self.path.stat().st_mtime_ns) if self.path.exists() else None

    def _require_room(self, needed: float) -> None:
        if needed > (free := shutil.disk_usage(self.journal.folder).free):
            raise InputError(
                f"{self.path}: the job needs {needed / 1e9:,.2f} GB, for its runs and then the dataset, but "
                f"only {free / 1e9:,.2f} GB are free"
            )


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextlib.contextmanager
def _flushing(path: Path) -> Iterator[None]:
    """Put a file on the disk as it grows, so that little is left to wait for at the end."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(FLUSH_INTERVAL):
            _flush(path)

    with ThreadPoolExecutor(1) as background:
        flushes = background.submit(repeat)
        try:
            yield
        finally:
            done.set()
    flushes.result()
