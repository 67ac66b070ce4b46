"""The HTML pages of `faultflux report`."""

from faultflux.report.pages import report, report_diagnosis

__all__ = ["report", "report_diagnosis"]
