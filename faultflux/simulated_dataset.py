"""A PyTorch dataset that simulates fresh motors as it is read."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.utils.data import Dataset

from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError, suggest
from faultflux.store.dataset import Run
from faultflux.studies import Study, load_study
from faultflux.studies.draws import stream
from faultflux.studies.runs import Batch, run_batch
from faultflux.train.options import require_whole

_MOST_TRIES = 20  # motors in a row that may fail their operating point


class SimulatedDataset(Dataset[tuple[Tensor, int]]):
    """Windows of a study's runs, which are simulated when they are asked for. No dataset is written.

    An item is a float32 tensor (channels, length) and its class's index in ``classes``. It depends only on
    the study, the epoch and its index, so any number of workers give the same batches.

    Items come in groups: one motor at one operating point, in every class. Their order is drawn already, so
    leave the loader's ``shuffle`` off, which would simulate a run for every window. A point that a motor
    cannot reach in some class gives way to another motor's.

    Parameters
    ----------
    study : str, Path, mapping or Study
        As for ``generate``. An epoch has its number of ``motors``, and epoch 0 the very same.
    length : int
        The samples in a window.
    windows_per_run : int
        Drawn from each run, after any fault's onset.
    signal : str
        A measurable one.
    transform : callable, optional
        Takes a batch (n, channels, length), as the functions of :mod:`faultflux.train.encoders` do.
    **changes
        Replace top-level keys of the study, as in ``seed=2``.

    Attributes
    ----------
    classes : tuple of str
        The labels, in alphabetical order.
    """

    @checked_arguments
    def __init__(
        self,
        study: str | Path | Mapping[str, Any] | Study = "default",
        length: int = 500,
        windows_per_run: int = 4,
        signal: str = "current",
        transform: Callable[[Tensor], Tensor] | None = None,
        **changes: Any,
    ) -> None:
        self.study, self.signal, self.transform = load_study(study, **changes), signal, transform
        self.classes = tuple(sorted(self.study.keys.classes))
        self._first = int(
            np.ceil(max(0, *(each.latest_onset for each in self.study.variants)) * self.study.sample_rate)
        )
        self.length = require_whole("length", length, 2, self.study.samples - self._first)
        self.windows_per_run = require_whole("windows_per_run", windows_per_run, 1, 10_000)
        self._group_size = len(self.study.variants) * windows_per_run
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # so that it reaches running workers
        self._runs: dict[tuple[int, int], list[np.ndarray]] = {}

    def set_epoch(self, epoch: int) -> None:
        """Each epoch has motors of its own. Call this before going through the loader."""
        self._epoch.fill_(require_whole("epoch", epoch, 0))

    def __len__(self) -> int:
        return self.study.keys.motors * self.study.points * self._group_size

    def __repr__(self) -> str:
        return f"<SimulatedDataset: {len(self):,} windows of {self.length} samples from {self.study!r}>"

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        study, motors = self.study, self.study.keys.motors
        group, place = divmod(range(len(self))[index], self._group_size)
        turn, number = divmod(group, motors)
        motor = int(self._epoch) * motors + number
        point = (turn + motor) % study.points
        random = stream(study.keys.seed, motor, "windows", point)
        variant = random.permutation(self._group_size)[place] % len(study.variants)
        start = random.integers(self._first, study.samples - self.length + 1, self._group_size)[place]
        if (motor, point) not in self._runs:
            self._runs = {(motor, point): self._simulated(motor, point)}
        window = torch.tensor(
            self._runs[motor, point][variant][start : start + self.length].T, dtype=torch.float32
        )
        label = self.classes.index(study.variants[variant].label)
        return self.transform(window[None])[0] if self.transform else window, label

    def _simulated(self, motor: int, point: int) -> list[np.ndarray]:
        """(samples, channels) of each class. A gap in one class alone would give that class away."""
        spare = stream(self.study.keys.seed, motor, "spare motors", point).integers(
            1 << 30, 1 << 31, _MOST_TRIES
        )
        with _thread_pools().limit(limits=1):
            for number in (motor, *spare.tolist()):
                runs = [
                    run_batch(self.study, Batch(each, number, range(point, point + 1)))[0]
                    for each in self.study.variants
                ]
                if not (failed := [run for run in runs if not run.signals]):
                    return [self._values(run) for run in runs]
        run = failed[0].attrs
        raise InputError(
            f"{self.study.source}: no motor can run at {run['operating_point']}: {run['reason']}"
        )

    def _values(self, run: Run) -> np.ndarray:
        measurable = [name for name, signal in run.signals.items() if signal.measurable]
        if self.signal not in measurable:
            raise InputError(
                f"signal: the study measures no '{self.signal}'; {suggest(self.signal, measurable)}"
            )
        return np.column_stack([run.signals[self.signal].values])


_thread_pools = functools.cache(ThreadpoolController)
