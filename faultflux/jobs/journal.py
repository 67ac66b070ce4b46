"""A job's finished runs, kept beside its output until the whole dataset is there.

An HDF5 file that is cut off while it is written is lost. So each batch is a small dataset of its own, with a
checksum, and the output is copied together from those.
"""

import contextlib
import re
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py

from faultflux.cache import digest
from faultflux.files import locked_folder, written_whole
from faultflux.studies.runs import Batch
from faultflux.studies.study import Study

CHECKSUM = 4  # bytes


class Journal:
    """A part's name depends on all that its runs do, so studies can take turns at one output."""

    def __init__(self, output: Path, study: Study) -> None:
        self.folder = output.absolute().with_name(f"{output.name}.unfinished")
        self.draft = self.folder / "dataset.draft"
        self._output, self._study = output, digest(study.common())

    def path(self, batch: Batch) -> Path:
        return self.folder / f"{self._study[:8]}-{digest(self._study, batch)}.part"

    def keep(self, batch: Batch, image: bytes) -> None:
        with self.naming_the_output(), written_whole(self.path(batch)) as draft, draft.open("wb") as file:
            file.write(image)
            file.write(zlib.crc32(image).to_bytes(CHECKSUM))

    def has(self, batch: Batch) -> bool:
        """False for a part that a crash has damaged, or that was bad when it was written."""
        path = self.path(batch)
        content = memoryview(path.read_bytes() if path.exists() else b"")
        whole = zlib.crc32(content[:-CHECKSUM]).to_bytes(CHECKSUM) == content[-CHECKSUM:]
        return len(content) > CHECKSUM and whole and _opens(path)

    def forget(self, batches: list[Batch]) -> None:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(_remove, [map(self.path, batches[first::4]) for first in range(4)]))

    @contextlib.contextmanager
    def naming_the_output(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError) as error:  # h5py raises either
            raise OSError(
                f"{self._output}: could not be written ({_cause(error)}). The finished runs are kept, and "
                "the same command goes on from them"
            ) from error

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other jobs from this output. The folder stays only while it holds parts."""
        with locked_folder(self.folder, f"{self._output}: another job is writing it"):
            try:
                self._remove_drafts()
                yield
            finally:
                self._remove_drafts()

    def _remove_drafts(self) -> None:
        _remove(self.folder.glob("*.draft*"))


def _opens(part: Path) -> bool:
    """HDF5 does not mind the checksum after a part's end."""
    try:
        h5py.File(part, "r", locking=False).close()
    except OSError:
        return False
    return True


def _cause(error: Exception) -> str:
    """The system's own words, which HDF5 buries in a dump of its state."""
    if buried := re.search(r"error message = '([^']+)'", str(error)):
        return buried[1]
    return str(error)


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
