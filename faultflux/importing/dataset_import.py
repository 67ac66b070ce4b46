"""Importing many files into one dataset."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from faultflux.argument_types import checked_arguments
from faultflux.errors import InputError
from faultflux.files import refuse_existing
from faultflux.importing.chosen_channels import ChosenChannels
from faultflux.importing.conditions import run_conditions
from faultflux.importing.inputs import find_files, printable, run_names
from faultflux.importing.names import sensor_name
from faultflux.importing.recording import check_options, naming, open_recording
from faultflux.store.channels import columns_by_name
from faultflux.store.dataset import Run, create_dataset, write_blocks, write_run


@dataclass(frozen=True)
class ImportedFile:
    """What became of one file.

    Attributes
    ----------
    file : Path
        The file.
    run, label : str
        Its run's name and class.
    channels : tuple of str
        The names of those that were taken.
    units : str
        One unit, or one for each channel.
    samples : int
        In each channel.
    sample_rate : float
        In Hz.
    rate_origin : str
        Where the rate came from, in words.
    reason : str
        Why the file was left out; empty if it was not.
    """

    file: Path
    run: str
    label: str
    channels: tuple[str, ...] = ()
    units: str = ""
    samples: int = 0
    sample_rate: float = 0.0
    rate_origin: str = ""
    reason: str = ""


@checked_arguments
def import_recordings(
    files: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    labels: str | Path | None = None,
    label: str | None = None,
    signal: str = "vibration",
    channels: Sequence[str | int] | None = None,
    sample_rate: float | None = None,
    ignore_clock: bool = False,
    skip_bad: bool = False,
    force: bool = False,
) -> list[ImportedFile]:
    """Write measured files to a new dataset, one run for each.

    Parameters
    ----------
    files : str, Path or iterable of them
        Files, patterns, or folders to search at every depth.
    output : str or Path
        The dataset to write.
    labels : str or Path, optional
        A CSV file or workbook with the columns `file` and `label`. Other columns become attributes of the
        runs.
    label : str, optional
        For files that `labels` does not list. Without either, a file's label is its folder's name.
    signal : {"vibration", "current"}
        What was measured. Accelerations are converted to m/s², and currents to A.
    channels : sequence of str or int, optional
        Names, groups, patterns, or positions from 1. By default, all signals.
    sample_rate : float, optional
        In Hz, for a file that states none. It must agree within 0.5 % with one that does.
    ignore_clock : bool
        Take the given rate whatever the file's header and time column say.
    skip_bad : bool
        Leave out damaged or ambiguous files, and list them in the dataset.
    force : bool
        Replace `output` if it exists.

    Returns
    -------
    list of ImportedFile
        For each file its `run`, `label`, `channels`, `units`, `samples` and `sample_rate`, or the `reason`
        why it was left out.

    Raises
    ------
    InputError
        At the first bad file, unless `skip_bad` is set. Nothing is written then.
    """
    check_options(signal, sample_rate)
    refuse_existing(Path(output), force)
    table = None if labels is None else Path(labels)
    paths = find_files([files] if isinstance(files, str | Path) else files, Path(output), table)
    conditions = run_conditions(paths, table, label)
    results: list[ImportedFile] = []

    def add_run(dataset: h5py.File, path: Path, name: str, attrs: dict[str, Any]) -> ImportedFile:
        """A function of its own, so that one recording is freed before the next is read."""
        recording = open_recording(
            path, signal, channels or (), attrs.get("sample_rate", sample_rate), ignore_clock
        )
        if first := next((result for result in results if not result.reason), None):
            _align_channels(recording, first, channels or ())
        rate = float(recording.sample_rate)
        write_blocks(dataset, name, attrs | {"sample_rate": rate}, signal, recording)
        found = recording.names, recording.units, recording.shape[0], rate, recording.rate_origin
        return ImportedFile(path, name, attrs["label"], *found)

    with create_dataset(output, force=force) as dataset:
        for path, name, attrs in zip(paths, run_names(paths), conditions):
            try:
                with naming(path):
                    results.append(add_run(dataset, path, name, attrs))
            except InputError as error:
                if not skip_bad:
                    raise
                reason = printable(str(error)).replace("\0", "")
                write_run(dataset, Run(name, attrs | {"reason": reason}, {}))
                results.append(ImportedFile(path, name, attrs["label"], reason=reason))
        if all(result.reason for result in results):
            raise InputError(results[0].reason)
    return results


def _align_channels(recording: ChosenChannels, first: ImportedFile, choices: Sequence[str | int]) -> None:
    """Keep each sensor in the column that it has in the first run, unless positions were asked for."""
    if any(str(choice).isdigit() for choice in choices) or len(recording.names) != len(first.channels):
        return
    wanted, names = list(map(sensor_name, first.channels)), list(map(sensor_name, recording.names))
    if columns := columns_by_name(wanted, names):
        recording.channels = [recording.channels[column] for column in columns]
    elif any(name != other and name in wanted for name, other in zip(names, wanted)):
        raise InputError(
            f"has the channels {', '.join(recording.names)}, but {first.file} has "
            f"{', '.join(first.channels)}; choose matching ones with --channels"
        )
