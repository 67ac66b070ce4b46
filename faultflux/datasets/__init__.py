"""Using a dataset: its summary, its windows and splits, and what its signals show.

The names that users need of `faultflux.store` and `faultflux.importing` are offered here too.
"""

import importlib
from typing import TYPE_CHECKING, Any

from faultflux.datasets.recipe import study_text
from faultflux.datasets.run_table import run_table
from faultflux.datasets.summary import info
from faultflux.store.dataset import Run, Signal, create_dataset, open_dataset, read_run

if TYPE_CHECKING:
    from faultflux.importing import Recording, import_recordings, read_recording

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
    "run_table",
    "study_text",
]


def __getattr__(name: str) -> Any:
    """The importers load on first use, so that `faultflux info` starts at once."""
    if name in __all__:
        return getattr(importlib.import_module("faultflux.importing"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
