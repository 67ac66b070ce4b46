"""The HTML pages of `faultflux report`, and the plot of a run."""

from faultflux.report.pages import report, report_diagnosis
from faultflux.report.run_plot import plot_run

__all__ = ["plot_run", "report", "report_diagnosis"]
