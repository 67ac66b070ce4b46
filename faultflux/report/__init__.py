"""The HTML pages of `faultflux report`."""

from faultflux.report.pages import report

__all__ = ["report"]
