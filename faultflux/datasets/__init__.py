"""Datasets: the HDF5 store, importers, windows and splits."""

from faultflux.datasets.importing import Recording, import_recordings, read_recording
from faultflux.datasets.store import Run, Signal, create_dataset, open_dataset, read_run
from faultflux.datasets.summary import info

__all__ = [
    "Recording",
    "Run",
    "Signal",
    "create_dataset",
    "import_recordings",
    "info",
    "open_dataset",
    "read_recording",
    "read_run",
]
