"""Datasets: the HDF5 store, importers, windows and splits."""

from faultflux.datasets.store import Run, Signal, create_dataset, open_dataset, read_run
from faultflux.datasets.summary import info

__all__ = ["Run", "Signal", "create_dataset", "info", "open_dataset", "read_run"]
