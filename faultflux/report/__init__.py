"""The HTML pages of `faultflux report`, and the plot of a run."""

import importlib
from typing import TYPE_CHECKING, Any

from faultflux.report.pages import report, report_diagnosis

if TYPE_CHECKING:
    from faultflux.report.run_plot import plot_run

__all__ = ["plot_run", "report", "report_diagnosis"]


def __getattr__(name: str) -> Any:
    """matplotlib loads on first use, so that `evaluate` without a page does not wait for it."""
    if name == "plot_run":
        return importlib.import_module("faultflux.report.run_plot").plot_run
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
